/* lower' upper is one more sum of rows: for each lower unit, of the upper means in the batch's rows that have it on. */
#pragma once
#include "kernel/cpu/plan.h"
#include "kernel/cpu/tasks.h"

/* The rows of one or two phases, each in whole tiles. Phases of one form share a stack, and so are summed together. */
typedef struct {
    hm_phase phases[2];
    int phase_count;
    int16_t first_sign; /* a second phase is always subtracted */
    hm_buffer by_unit;  /* the lower states, transposed */
    hm_table means;     /* the upper states, with their signs */
    hm_plan plan;
} hm_stack;

/* Where either side is reals, the sum is one of outer products of floats, a phase at a time. */
typedef struct {
    hm_phase phase;
    float sign;
    /* As reals, but for lower bits, and the upper ones with their sign; the phase's own where that is the same. */
    hm_buffer lower, upper;
} hm_real_phase;

struct hm_pairs {
    hm_stack stacks[2];
    hm_real_phase reals[2];
    int stack_count, real_count;
};

/* sums[row][TILE], for a task over lower units x upper units. */
void hm_pairs_sum(const hm_pairs *pairs, hm_task task, int32_t *sums);
/* The same for reals, which it adds to `sums`. */
void hm_pairs_add_reals(const hm_pairs *pairs, hm_task task, float *sums);
