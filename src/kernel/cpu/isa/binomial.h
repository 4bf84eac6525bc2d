/* Activation of binomial units. */
#pragma once
#include "kernel/cpu/isa/bernoulli.h"
#include "kernel/formulas/binomial.h"

enum { BINOMIALS_TOGETHER = 4 }; /* vectors, which hide each other's latency */

/* `ways[k]` is the number of ways to k + 1. */
HM_INLINE void add_binomial_draws(lanes *counts, const lanes *fields, const lanes *uniform, int trials,
                                  const float *ways) {
    binomial_weights weights[BINOMIALS_TOGETHER];
    lanes sums[BINOMIAL_MOST_AT_ONCE][BINOMIALS_TOGETHER], rarer[BINOMIALS_TOGETHER] = {0};
    HM_UNROLL
    for (int v = 0; v < BINOMIALS_TOGETHER; v++) weights[v] = binomial_begin(fields[v]);
    for (int k = 0; k < trials; k++) {
        HM_UNROLL
        for (int v = 0; v < BINOMIALS_TOGETHER; v++) {
            sums[k][v] = weights[v].sum;
            binomial_advance(&weights[v], ways[k]);
        }
    }
    for (int k = 0; k < trials; k++) {
        HM_UNROLL
        for (int v = 0; v < BINOMIALS_TOGETHER; v++)
            rarer[v] += where_less(sums[k][v], uniform[v] * weights[v].sum, splat(1), splat(0));
    }
    HM_UNROLL
    for (int v = 0; v < BINOMIALS_TOGETHER; v++) counts[v] += binomial_result(rarer[v], fields[v], trials);
}

static void activate_binomial(const hm_activation *activation) {
    const hm_layer_update *update = activation->update;
    const hm_task task = activation->task;
    activate_bernoulli(activation);
    if (!update->draws) return;
    lanes uniform[SLICE_ROWS][VECTORS], counts[SLICE_ROWS][VECTORS] = {0}, fields[VECTORS], exists[VECTORS];
    live_units(activation, exists);
    for (int done = 0; done < update->states; done += BINOMIAL_MOST_AT_ONCE) {
        const int trials = (int)hm_min(BINOMIAL_MOST_AT_ONCE, update->states - done);
        float ways[BINOMIAL_MOST_AT_ONCE];
        double exact = 1;
        for (int k = 0; k < trials; k++) ways[k] = (float)(exact *= (double)(trials - k) / (k + 1));
        more_uniforms(update->noise, task, done / BINOMIAL_MOST_AT_ONCE, (float *)uniform);
        for (int r = 0; r < task.rows; r++) {
            for (int v = 0; v < VECTORS; v++) fields[v] = field_at(activation, beta_of(activation, r), r, v);
            for (int v = 0; v < VECTORS; v += BINOMIALS_TOGETHER)
                add_binomial_draws(&counts[r][v], &fields[v], &uniform[r][v], trials, ways);
        }
    }
    short_lanes *draws = hm_at(update->draws, task.panel, task.first);
    for (int r = 0; r < task.rows; r++)
        for (int v = 0; v < VECTORS; v += 2)
            *draws++ = round_to_shorts(counts[r][v] * exists[v], counts[r][v + 1] * exists[v + 1]);
}
