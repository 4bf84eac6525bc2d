/* This rank's share of the training rows, a slab at a time, as often as it is asked for. */
#pragma once
#include "base/error.h"
#include "base/shape.h"

typedef struct hm_supply {
    int64_t columns, most_rows; /* of a slab */
    /* Local. Slab number `index`, asked for in order from 0; no rows past the last. It lasts until the next call. */
    hm_status (*slab)(struct hm_supply *self, int64_t index, const float **values, int64_t *rows, hm_error *error);
} hm_supply;
