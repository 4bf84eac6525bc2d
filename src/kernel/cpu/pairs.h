/* lower' upper is one more sum of rows: for each lower unit, of the upper means in the batch's rows that have it on. */
#pragma once
#include "kernel/cpu/running.h"

/* The rows of one or two phases, each in whole tiles. Phases of one form share a stack, and so are summed together. */
typedef struct {
    hm_phase phases[2];
    int phase_count;
    int16_t first_sign; /* a second phase is always subtracted */
    hm_buffer by_unit;  /* the lower states, transposed */
    hm_table means;     /* the upper states, with their signs, times `scale` */
    hm_buffer reals;    /* the upper states, with their signs, if the plan is by reals */
    float scale;
    hm_plan plan;
} hm_stack;

struct hm_pairs {
    hm_form form;
    hm_stack stacks[2];
    int stack_count;
};

/* Adds factor * the result, for a task over lower units x upper units. */
void hm_pairs_add(const hm_pairs *pairs, hm_task task, float factor, hm_running *sum);
