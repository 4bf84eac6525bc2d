/* The table of unit types. */
#pragma once
#include "base/column.h"
#include "base/domain.h"
#include "kernel/kernel.h"

typedef struct {
    const char *name;
    hm_formula formula; /* mean, draw and log normaliser, given the terms */
    hm_form form;       /* of a draw */
    hm_domain domain;   /* of data */
    bool have_deviation;
    float neutral[HM_MOST_TERMS]; /* the terms of a unit that has learnt nothing */
    /* From a column of data to moments that a unit can have, even if the column never varies. */
    hm_column (*smooth)(hm_column column);
    /* The terms with which a unit on its own has these moments, or comes near to them. */
    void (*independent)(float mean, float variance, float *terms);
} hm_unit_type;

/* Ends with NULL. */
extern const hm_unit_type *const hm_unit_types[];
