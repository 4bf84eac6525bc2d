/* A sum of terms for a task's rows. The last integer term is left for its reader to add, which saves a pass. */
#pragma once
#include "kernel/cpu/routines.h"

typedef struct {
    _Alignas(64) float rows[CHUNK_ROWS * TILE];
    _Alignas(64) int32_t scratch[CHUNK_ROWS * TILE]; /* for an integer term */
    hm_partial partial;                              /* the sum so far */
} hm_running;

/* Moves the sum so far into `rows`, and returns them for more to be added. */
static inline float *hm_running_settle(hm_running *self, hm_task task) {
    if (self->partial.sums || self->partial.start != self->rows) hm_cpu->add_up(self->rows, self->partial, task.rows);
    self->partial = (hm_partial){.start = self->rows, .start_stride = TILE};
    return self->rows;
}

/* Adds factor * sums. They are not read until the next call, so the caller may fill them after this one. */
static inline void hm_running_add(hm_running *self, hm_task task, const int32_t *sums, float factor) {
    if (self->partial.sums) hm_running_settle(self, task);
    self->partial.sums = sums;
    self->partial.factor = factor;
}
