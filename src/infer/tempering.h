/* Parallel tempering: ladders whose rungs are one model at several betas. Calls are local, but for the step. */
#pragma once
#include "infer/annealing.h"
#include "infer/ladder.h"

typedef struct {
    hm_ladder *ladder;
    hm_totals *totals;
    hm_buffer *fields; /* by layer */
    hm_buffer betas;   /* by row */
    float *values;     /* room for those, or for one by rung */
    double *own_gaps;  /* by row */
} hm_tempering;

/* Only allocates. */
hm_tempering hm_tempering_new(hm_arena *arena, hm_ladder *ladder);
/* Collective. One round of swaps, and then sweeps on the rungs that it gave. */
void hm_tempering_step(hm_tempering *tempering, const hm_base *base, int64_t sweeps, hm_key key);
/* Moves the betas toward even acceptance, whenever enough swaps have been tried. */
void hm_tempering_adapt(hm_tempering *tempering);

/* Sweeps from kept states to kept states. `fields` are those of the summed layers at the start, or NULL. */
void hm_heated_sweeps(hm_batch *batch, const hm_heat *heat, const hm_buffer *fields, int64_t sweeps, hm_key key);
