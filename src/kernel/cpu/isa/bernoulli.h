/* Activation of Bernoulli units: draws, means and log normalisers of a slice of rows. */
#pragma once
#include "kernel/cpu/isa/noise.h"
#include "kernel/formulas/bernoulli.h"

/* What is wanted. Constants here compile to loops without the rest. */
struct outputs {
    bool draws, fractions, reals, normaliser, rise;
};

HM_INLINE void activate_bernoulli_for(const hm_activation *activation, struct outputs wanted) {
    const hm_layer_update *update = activation->update;
    const hm_task task = activation->task;
    const uint64_t live = UINT64_MAX >> (TILE - hm_live_columns(update->bias->columns, task.panel));
    const hm_partial gaps = activation->gap;
    const lanes *base = (const lanes *)activation->base;
    const lanes beta = splat(update->beta), beta_step = splat((float)update->tally.factor);
    const double factor = wanted.rise ? 1 : update->tally.factor;
    const hm_totals *totals = update->tally.totals;
    double *total = totals ? totals->data + task.panel * totals->capacity + task.first : NULL;
    uint64_t *draws = hm_at(update->draws, task.panel, task.first);
    void *means = hm_at(update->means, task.panel, task.first);
    lanes uniform[SLICE_ROWS][VECTORS], exists[VECTORS];
    if (wanted.draws) uniforms(update->noise, task, (float *)uniform);
    for (int v = 0; v < VECTORS; v++) exists[v] = where_set(live >> v * LANES, splat(1));

    for (int r = 0; r < task.rows; r++) {
        lanes mean[VECTORS], sum[SUM_VECTORS] = {0};
        uint64_t word = 0;
        HM_UNROLL
        for (int v = 0; v < VECTORS; v++) {
            const lanes gap = finish(gaps, r, v), field = fused(beta, gap, base[v]),
                        inverse = bernoulli_inverse_mean(field);
            if (wanted.draws) word |= less_bits(uniform[r][v] * inverse, splat(1)) << v * LANES;
            mean[v] = exists[v] / inverse;
            if (wanted.reals) ((lanes *)means)[r * VECTORS + v] = mean[v];
            if (wanted.normaliser) sum[v % SUM_VECTORS] += exists[v] * bernoulli_log_normaliser(field);
            if (wanted.rise) sum[v % SUM_VECTORS] += bernoulli_rise(field, mean[v], beta_step * gap);
            if (wanted.fractions && v % 2)
                ((short_lanes *)means)[r * SHORT_VECTORS + v / 2] =
                    round_to_shorts(mean[v - 1] * (float)HM_ONE, mean[v] * (float)HM_ONE);
        }
        if (wanted.draws) draws[r] = word & live;
        if (total && (wanted.normaliser || wanted.rise)) total[r] += factor * add_16(sum);
    }
}

static void activate_bernoulli(const hm_activation *activation) {
    const hm_layer_update *update = activation->update;
    const struct outputs wanted = {
        .draws = update->draws,
        .fractions = update->means && update->means->form == HM_FRACTIONS,
        .reals = update->means && update->means->form == HM_REALS,
        .normaliser = update->tally.totals && update->tally.kind == HM_NORMALISER,
        .rise = update->tally.totals && update->tally.kind == HM_RISE,
    };
    static const struct outputs GIBBS = {.draws = true}, LAST_SWEEP = {.draws = true, .fractions = true},
                                DATA = {.fractions = true}, ANNEALING = {.draws = true, .rise = true},
                                SUMMING_OUT = {.normaliser = true};
    if (memcmp(&wanted, &GIBBS, sizeof wanted) == 0)
        activate_bernoulli_for(activation, GIBBS);
    else if (memcmp(&wanted, &LAST_SWEEP, sizeof wanted) == 0)
        activate_bernoulli_for(activation, LAST_SWEEP);
    else if (memcmp(&wanted, &DATA, sizeof wanted) == 0)
        activate_bernoulli_for(activation, DATA);
    else if (memcmp(&wanted, &ANNEALING, sizeof wanted) == 0)
        activate_bernoulli_for(activation, ANNEALING);
    else if (memcmp(&wanted, &SUMMING_OUT, sizeof wanted) == 0)
        activate_bernoulli_for(activation, SUMMING_OUT);
    else
        activate_bernoulli_for(activation, wanted);
}
