/* lower' upper is one more sum of rows: for each lower unit, of the upper means in the batch's rows that have it on. */
#pragma once
#include "kernel/cpu/plan.h"

struct hm_pairs {
    hm_phase phases[2];
    int phase_count;
    hm_buffer by_unit; /* the lower states, transposed: lower units x the rows of both phases, each in whole tiles */
    hm_table means;    /* the upper states in those rows, negated in the second phase */
    hm_plan plan;
};
