/* Units whose states are reals: their activation, their own energy and its statistics. The formula is a constant in
 * each loop, so each compiles to its own. */
#pragma once
#include "kernel/cpu/isa/activation.h"
#include "kernel/formulas/gaussian.h"

HM_INLINE lanes feature_of(hm_formula formula, lanes x, int term) {
    return formula == HM_FORMULA_GAUSSIAN ? gaussian_feature(x, term) : x;
}

/* The terms after the field, which are the same in every row. A unit that does not exist gets proper ones. */
HM_INLINE void blend_terms(const hm_activation *activation, float beta, const lanes exists[VECTORS],
                           lanes terms[VECTORS][HM_MOST_TERMS]) {
    const hm_layer_update *update = activation->update;
    for (int k = 1; k < hm_formula_terms(update->formula); k++) {
        const lanes *own = hm_at(&update->own[k], activation->task.panel, 0);
        const lanes *base = update->base ? hm_at(&update->base[k], activation->task.panel, 0) : own;
        for (int v = 0; v < VECTORS; v++)
            terms[v][k] = fused(splat(beta), own[v] - base[v], base[v]) + (1.0F - exists[v]);
    }
}

/* Adds factor * A(beta) to each row's total. */
static void add_gaussian_normalisers(const hm_activation *activation, float beta, double factor) {
    const lanes *base = (const lanes *)activation->base;
    double *totals = totals_of(activation);
    lanes exists[VECTORS], terms[VECTORS][HM_MOST_TERMS] = {0}, row[VECTORS];
    live_units(activation, exists);
    blend_terms(activation, beta, exists, terms);
    for (int r = 0; r < activation->task.rows; r++) {
        HM_UNROLL
        for (int v = 0; v < VECTORS; v++) {
            terms[v][0] = fused(splat(beta), finish(activation->gap, r, v), base[v]);
            row[v] = gaussian_log_normaliser(terms[v]) * exists[v];
        }
        totals[r] += factor * add_precisely(row);
    }
}

static void activate_gaussian(const hm_activation *activation) {
    const hm_layer_update *update = activation->update;
    const hm_task task = activation->task;
    const hm_tally tally = update->tally;
    if (tally.totals) add_gaussian_normalisers(activation, update->beta, tally.kind == HM_RISE ? 1 : tally.factor);
    if (tally.totals && tally.kind == HM_RISE)
        add_gaussian_normalisers(activation, (float)(update->beta - tally.factor), -1);

    const lanes *base = (const lanes *)activation->base;
    lanes *draws = hm_at(update->draws, task.panel, task.first), *means = hm_at(update->means, task.panel, task.first);
    lanes noise[SLICE_ROWS][VECTORS], exists[VECTORS], terms[VECTORS][HM_MOST_TERMS] = {0};
    live_units(activation, exists);
    blend_terms(activation, update->beta, exists, terms);
    if (draws) uniforms(update->noise, task, (float *)noise);
    for (int r = 0; draws && r < task.rows; r++) {
        HM_UNROLL
        for (int v = 0; v < VECTORS / 2; v++) to_normals(&noise[r][v], &noise[r][v + VECTORS / 2]);
    }
    for (int r = 0; (draws || means) && r < task.rows; r++) {
        HM_UNROLL
        for (int v = 0; v < VECTORS; v++) {
            terms[v][0] = fused(splat(update->beta), finish(activation->gap, r, v), base[v]);
            if (means) means[r * VECTORS + v] = gaussian_mean(terms[v]) * exists[v];
            if (draws) draws[r * VECTORS + v] = gaussian_draw(terms[v], noise[r][v]) * exists[v];
        }
    }
}

static void add_real_terms(hm_formula formula, const hm_buffer *states, const hm_buffer *terms, double factor,
                           hm_task task, double *totals) {
    const lanes *values = hm_at(states, task.panel, task.first);
    for (int r = 0; r < task.rows; r++, values += VECTORS) {
        lanes row[VECTORS] = {0};
        for (int k = 0; k < hm_formula_terms(formula); k++) {
            const lanes *term = hm_at(&terms[k], task.panel, 0);
            for (int v = 0; v < VECTORS; v++) row[v] = fused(term[v], feature_of(formula, values[v], k), row[v]);
        }
        totals[r] += factor * add_precisely(row);
    }
}

static void sum_features(hm_formula formula, int term, const hm_buffer *states, int64_t panel, float *sums) {
    const lanes *values = hm_at(states, panel, 0);
    lanes total[VECTORS] = {0};
    for (int64_t first = 0; first < states->rows; first += CHUNK_ROWS) { /* in parts, which lose fewer digits */
        lanes part[VECTORS] = {0};
        for (int64_t r = first, end = hm_min(first + CHUNK_ROWS, states->rows); r < end; r++)
            for (int v = 0; v < VECTORS; v++) part[v] += feature_of(formula, values[r * VECTORS + v], term);
        for (int v = 0; v < VECTORS; v++) total[v] += part[v];
    }
    memcpy(sums, total, sizeof total);
}
