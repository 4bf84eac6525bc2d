/* The lengths at which a model of counts needs log Z. Every call is local. */
#pragma once
#include "data/dataset.h"
#include "model/model.h"

typedef struct {
    int64_t count;
    int32_t *values; /* ascending; the training rows' median alone, if no row has one */
    int64_t *rows;   /* how many have each */
    double *shares;  /* and their share of the rows, by weight */
    int32_t *places; /* by row of the data: its index in those, or -1 if it is left out */
} hm_lengths;

/* `data` may be NULL. Rows that lack their counts are left out, and so are those whose `log_weights`, if given, are
 * NaN. */
HM_MUST_CHECK hm_status hm_lengths_of(hm_arena *arena, const hm_model *model, const hm_dataset *data,
                                      const double *log_weights, hm_lengths *lengths, hm_error *error);
/* The index of a length, or -1. */
int64_t hm_lengths_find(const hm_lengths *lengths, int64_t length);
