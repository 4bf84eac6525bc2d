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

struct hm_pairs {
    hm_stack stacks[2];
    int stack_count;
};

/* sums[row][TILE], for a task over lower units x upper units. */
void hm_pairs_sum(const hm_pairs *pairs, hm_task task, int32_t *sums);
