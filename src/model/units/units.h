/* The table of unit types. `states` is the number of states of a softmax site, or of trials of a binomial unit. */
#pragma once
#include "base/column.h"
#include "base/domain.h"
#include "kernel/kernel.h"

typedef struct {
    const char *name;
    hm_formula formula; /* mean, draw and log normaliser, given the terms */
    hm_form form;       /* of a draw */
    hm_domain domain;   /* of data, as it reaches the layer */
    /* What to use in its place on one side, where it has no meaning; or NULL. */
    const char *as_input, *as_hidden;
    const char *with_energy;      /* what to use where an energy is needed, if it has none */
    bool have_deviation;          /* its state is its value over a deviation */
    bool have_asymmetry;          /* its two curvatures are exp(+-asymmetry) */
    bool have_ways;               /* a count is weighed by the number of ways to reach it */
    bool have_lengths;            /* a row keeps its total, which multiplies the biases above */
    bool are_grouped;             /* `states` units make a site */
    float neutral[HM_MOST_TERMS]; /* the terms of a unit that has learnt nothing */

    /* For an input: from a column of data to moments that a unit can have, even if the column never varies; and the
     * terms with which a unit on its own has those moments, or comes near to them. */
    hm_column (*smooth)(hm_column column, int states);
    void (*independent)(float mean, float variance, int states, float *terms);
    /* Where a site's states can be listed: how many they are, and the values of its units in one of them. */
    int (*radix)(int states);
    void (*spell)(int digit, int states, float *values);
} hm_unit_type;

/* Ends with NULL. */
extern const hm_unit_type *const hm_unit_types[];
