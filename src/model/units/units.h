/* The table of unit types. */
#pragma once
#include "base/domain.h"
#include "kernel/kernel.h"

typedef struct {
    const char *name;
    hm_formula formula; /* mean, draw and log normaliser, given a field */
    hm_form form;       /* of a draw */
    hm_domain domain;   /* of data */
    /* The bias at which a unit on its own has this mean. */
    float (*bias_for_mean)(float mean);
    /* Adds factor * (minus the units' own energy under these biases) to each row's total. */
    void (*add_own_term)(hm_totals *totals, const hm_buffer *states, const hm_buffer *bias, double factor);
} hm_unit_type;

/* Ends with NULL. */
extern const hm_unit_type *const hm_unit_types[];
