/* Activation of binomial units. */
#pragma once
#include "kernel/cpu/isa/bernoulli.h"
#include "kernel/formulas/binomial.h"

HM_INLINE void add_binomial_draws(lanes counts[VECTORS], const lanes fields[VECTORS], const lanes uniform[VECTORS],
                                  int trials, const float *ratios) {
    enum { TOGETHER = 4 }; /* searches that hide each other's latency */
    for (int first = 0; first < VECTORS; first += TOGETHER) {
        binomial_search searches[TOGETHER];
        HM_UNROLL
        for (int v = 0; v < TOGETHER; v++) searches[v] = binomial_begin(fields[first + v], trials);
        for (int k = 0; k < trials; k++) {
            lanes rises = {0};
            HM_UNROLL
            for (int v = 0; v < TOGETHER; v++) rises += binomial_advance(&searches[v], uniform[first + v], ratios[k]);
            if (!less_bits(splat(0), rises)) break;
        }
        HM_UNROLL
        for (int v = 0; v < TOGETHER; v++) counts[first + v] += binomial_result(searches[v], fields[first + v], trials);
    }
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
        float ratios[BINOMIAL_MOST_AT_ONCE];
        for (int k = 0; k < trials; k++) ratios[k] = (float)(trials - k) / (float)(k + 1);
        more_uniforms(update->noise, task, done / BINOMIAL_MOST_AT_ONCE, (float *)uniform);
        for (int r = 0; r < task.rows; r++) {
            for (int v = 0; v < VECTORS; v++) fields[v] = field_at(activation, beta_of(activation, r), r, v);
            add_binomial_draws(counts[r], fields, uniform[r], trials, ratios);
        }
    }
    short_lanes *draws = hm_at(update->draws, task.panel, task.first);
    for (int r = 0; r < task.rows; r++)
        for (int v = 0; v < VECTORS; v += 2)
            *draws++ = round_to_shorts(counts[r][v] * exists[v], counts[r][v + 1] * exists[v + 1]);
}
