/* Activation of Bernoulli units: draws, means and log normalisers of a slice of rows. A spin is one with twice the
 * field, whose mean is 2 p - 1 and whose log normaliser is less by the field. A binomial unit is several. */
#pragma once
#include "kernel/cpu/isa/activation.h"
#include "kernel/formulas/bernoulli.h"

HM_INLINE float copies_of(const hm_layer_update *update) {
    return update->formula == HM_FORMULA_BINOMIAL ? (float)update->states : 1;
}

/* The field of a unit that does not exist is 0. */
HM_INLINE void add_bernoulli_normalisers(const hm_activation *activation, bool spins, double *totals) {
    const hm_activation copy = *activation; /* which no store can change */
    const int rows = activation->task.rows;
    lanes exists[VECTORS], logs[SLICE_ROWS / LANES] = {0};
    float *products = (float *)logs, positives[SLICE_ROWS];
    live_units(activation, exists);
    for (int r = 0; r < rows; r++) {
        const lanes beta = beta_of(activation, r);
        lanes positive[SUM_VECTORS] = {0}, product[SUM_VECTORS];
        HM_UNROLL
        for (int v = 0; v < VECTORS; v++) {
            const lanes field = field_at(&copy, beta, r, v);
            const lanes factor = fused(bernoulli_lesser_odds(spins ? field + field : field), exists[v], splat(1));
            positive[v % SUM_VECTORS] += lanes_max(spins ? -field : splat(0), field);
            product[v % SUM_VECTORS] = v < SUM_VECTORS ? factor : product[v % SUM_VECTORS] * factor;
        }
        positives[r] = add_16(positive);
        products[r] = fold_16(product, true);
    }
    for (int v = 0; v * LANES < rows; v++) logs[v] = logarithm(logs[v]);
    const double factor = activation->update->tally.factor * copies_of(activation->update);
    for (int r = 0; r < rows; r++) totals[r] += factor * ((double)positives[r] + products[r]);
}

/* What is wanted. Constants here compile to loops without the rest. */
struct outputs {
    bool draws, fractions, reals, rise;
};

HM_INLINE void activate_bernoulli_for(const hm_activation *activation, bool spins, struct outputs wanted) {
    const hm_layer_update *update = activation->update;
    const hm_task task = activation->task;
    const hm_partial gaps = activation->gap;
    const lanes *base = (const lanes *)activation->base, beta_step = splat((float)update->tally.factor);
    const float copies = copies_of(update), gain = spins ? 2 : 1;
    double *total = totals_of(activation);
    uint64_t *draws = hm_at(update->draws, task.panel, task.first);
    void *means = hm_at(update->means, task.panel, task.first);
    lanes uniform[SLICE_ROWS][VECTORS], exists[VECTORS];
    if (wanted.draws) uniforms(update->noise, task, (float *)uniform);
    const uint64_t live = live_units(activation, exists);

    for (int r = 0; r < task.rows; r++) {
        const lanes beta = beta_of(activation, r);
        lanes mean[VECTORS], sum[SUM_VECTORS] = {0};
        uint64_t word = 0;
        HM_UNROLL
        for (int v = 0; v < VECTORS; v++) {
            const lanes gap = finish(gaps, r, v), field = fused(beta, gap, base[v]) * gain,
                        inverse = bernoulli_inverse_mean(field);
            if (wanted.draws) word |= less_bits(uniform[r][v] * inverse, splat(1)) << v * LANES;
            mean[v] = exists[v] / inverse;
            if (wanted.rise) sum[v % SUM_VECTORS] += bernoulli_rise(field, mean[v], beta_step * gap * gain);
            if (wanted.rise && spins) sum[v % SUM_VECTORS] -= beta_step * gap;
            if (spins) mean[v] = fused(mean[v], splat(2), -exists[v]);
            if (wanted.reals) ((lanes *)means)[r * VECTORS + v] = mean[v] * copies;
            if (wanted.fractions && v % 2)
                ((short_lanes *)means)[r * SHORT_VECTORS + v / 2] =
                    round_to_shorts(mean[v - 1] * (float)HM_ONE, mean[v] * (float)HM_ONE);
        }
        if (wanted.draws) draws[r] = word & live;
        if (total && wanted.rise) total[r] += (double)add_16(sum) * copies;
    }
}

/* Leaves draws that are not bits to the caller. */
HM_INLINE void activate_either(const hm_activation *activation, bool spins) {
    const hm_layer_update *update = activation->update;
    const struct outputs wanted = {
        .draws = update->draws && hm_is_bits(update->draws->form),
        .fractions = update->means && update->means->form == HM_FRACTIONS,
        .reals = update->means && update->means->form == HM_REALS,
        .rise = update->tally.totals && update->tally.kind == HM_RISE,
    };
    static const struct outputs NOTHING, GIBBS = {.draws = true}, LAST_SWEEP = {.draws = true, .fractions = true},
                                         DATA = {.fractions = true}, ANNEALING = {.draws = true, .rise = true};
    double *totals = totals_of(activation);
    if (totals && !wanted.rise) add_bernoulli_normalisers(activation, spins, totals);
    if (memcmp(&wanted, &NOTHING, sizeof wanted) == 0) return;
    if (memcmp(&wanted, &GIBBS, sizeof wanted) == 0)
        activate_bernoulli_for(activation, spins, GIBBS);
    else if (memcmp(&wanted, &LAST_SWEEP, sizeof wanted) == 0)
        activate_bernoulli_for(activation, spins, LAST_SWEEP);
    else if (memcmp(&wanted, &DATA, sizeof wanted) == 0)
        activate_bernoulli_for(activation, spins, DATA);
    else if (memcmp(&wanted, &ANNEALING, sizeof wanted) == 0)
        activate_bernoulli_for(activation, spins, ANNEALING);
    else
        activate_bernoulli_for(activation, spins, wanted);
}

static void activate_bernoulli(const hm_activation *activation) { activate_either(activation, false); }
static void activate_spins(const hm_activation *activation) { activate_either(activation, true); }
