/* Units whose states are reals: their activation, their own energy and its statistics. The formula is a constant in
 * each loop, so each compiles to its own. */
#pragma once
#include "kernel/cpu/isa/activation.h"
#include "kernel/formulas/gaussian.h"
#include "kernel/formulas/rectified.h"

HM_INLINE lanes feature_of(hm_formula formula, lanes x, int term) {
    return formula == HM_FORMULA_DRELU ? double_feature(x, term) : gaussian_feature(x, term);
}

HM_INLINE lanes log_normaliser_of(hm_formula formula, const lanes *terms) {
    if (formula == HM_FORMULA_GAUSSIAN) return gaussian_log_normaliser(terms);
    return formula == HM_FORMULA_RELU ? half_log_normaliser(half_of(terms[0], terms[1]))
                                      : double_of(terms).log_normaliser;
}

/* The compiler drops what is not used of it. */
typedef struct {
    lanes draw, means[HM_MOST_TERMS];
} outcome;

HM_INLINE bool draws_from_normals(hm_formula formula) {
    return formula == HM_FORMULA_GAUSSIAN || formula == HM_FORMULA_NRELU;
}

HM_INLINE outcome outcome_of(hm_formula formula, const lanes *terms, lanes noise, lanes side) {
    if (formula == HM_FORMULA_GAUSSIAN) return (outcome){gaussian_draw(terms, noise), {gaussian_mean(terms)}};
    if (formula == HM_FORMULA_NRELU) return (outcome){noisy_draw(terms[0], noise), {noisy_mean(terms[0])}};
    if (formula == HM_FORMULA_RELU) {
        const half_gaussian half = half_of(terms[0], terms[1]);
        return (outcome){tail_draw(half.tail, noise) * half.deviation, {half_mean(half)}};
    }
    const double_gaussian unit = double_of(terms);
    return (outcome){double_draw(unit, side, noise),
                     {double_mean(unit, 0), double_mean(unit, 1), double_mean(unit, 2), double_mean(unit, 3)}};
}

/* The terms after the field, as a base and a gap. A unit that does not exist gets proper ones. */
typedef struct {
    lanes exists[VECTORS], base[HM_MOST_TERMS][VECTORS], gap[HM_MOST_TERMS][VECTORS];
} panel_terms;

static void find_terms(const hm_activation *activation, panel_terms *panel) {
    const hm_layer_update *update = activation->update;
    live_units(activation, panel->exists);
    for (int k = 1; k < hm_formula_terms(update->formula); k++) {
        const lanes *own = hm_at(&update->own[k], activation->task.panel, 0);
        const lanes *base = update->base ? hm_at(&update->base[k], activation->task.panel, 0) : own;
        for (int v = 0; v < VECTORS; v++) {
            panel->base[k][v] = base[v] + (1.0F - panel->exists[v]);
            panel->gap[k][v] = own[v] - base[v];
        }
    }
}

HM_INLINE void blend_terms(hm_formula formula, const hm_activation *activation, const panel_terms *panel, lanes beta,
                           int r, int v, lanes *terms) {
    terms[0] = field_at(activation, beta, r, v);
    HM_UNROLL
    for (int k = 1; k < hm_formula_terms(formula); k++) terms[k] = fused(beta, panel->gap[k][v], panel->base[k][v]);
}

/* Adds factor * A(beta - less) to each row's total. */
HM_INLINE void add_normalisers(hm_formula formula, const hm_activation *activation, const panel_terms *panel,
                               float less, double factor) {
    double *totals = totals_of(activation);
    for (int r = 0; r < activation->task.rows; r++) {
        lanes terms[HM_MOST_TERMS] = {0}, row[VECTORS];
        for (int v = 0; v < VECTORS; v++) {
            blend_terms(formula, activation, panel, beta_of(activation, r) - less, r, v, terms);
            row[v] = log_normaliser_of(formula, terms) * panel->exists[v];
        }
        totals[r] += factor * add_precisely(row);
    }
}

HM_INLINE void write_outcomes(hm_formula formula, const hm_activation *activation, const panel_terms *panel, bool draws,
                              bool means) {
    const hm_layer_update *update = activation->update;
    const hm_task task = activation->task;
    const int moments = formula == HM_FORMULA_DRELU && update->moments ? HM_MOST_TERMS - 1 : 0;
    lanes noise[SLICE_ROWS][VECTORS], sides[SLICE_ROWS][VECTORS];
    if (draws) uniforms(update->noise, task, (float *)noise);
    if (draws && formula == HM_FORMULA_DRELU) more_uniforms(update->noise, task, 1, (float *)sides);
    for (int i = 0; draws && draws_from_normals(formula) && i < task.rows * VECTORS / 2; i++)
        to_normals(&noise[i / (VECTORS / 2)][i % (VECTORS / 2)],
                   &noise[i / (VECTORS / 2)][i % (VECTORS / 2) + VECTORS / 2]);
    lanes *drawn = hm_at(update->draws, task.panel, task.first), *mean = hm_at(update->means, task.panel, task.first);
    const int vectors = (int)hm_divide_up(hm_live_columns(update->own->columns, task.panel), LANES);
    for (int r = 0; r < task.rows; r++)
        for (int v = 0; v < vectors; v++) {
            lanes terms[HM_MOST_TERMS] = {0};
            blend_terms(formula, activation, panel, beta_of(activation, r), r, v, terms);
            const outcome made = outcome_of(formula, terms, draws ? noise[r][v] : splat(0.5F),
                                            draws && formula == HM_FORMULA_DRELU ? sides[r][v] : splat(0));
            if (draws) drawn[r * VECTORS + v] = made.draw * panel->exists[v];
            if (means) mean[r * VECTORS + v] = made.means[0] * panel->exists[v];
            for (int k = 0; means && k < moments; k++)
                ((lanes *)hm_at(&update->moments[k], task.panel, task.first + r))[v] =
                    made.means[k + 1] * panel->exists[v];
        }
}

HM_INLINE void activate_reals(hm_formula formula, const hm_activation *activation) {
    const hm_layer_update *update = activation->update;
    const hm_tally tally = update->tally;
    panel_terms panel;
    find_terms(activation, &panel);
    for (int pass = 0; formula != HM_FORMULA_NRELU && tally.totals && pass <= (tally.kind == HM_RISE); pass++)
        add_normalisers(formula, activation, &panel, pass ? (float)tally.factor : 0,
                        tally.kind == HM_RISE ? 1 - 2 * pass : tally.factor);
    if (update->draws) write_outcomes(formula, activation, &panel, true, false);
    if (update->means) write_outcomes(formula, activation, &panel, false, true);
}

static void activate_gaussian(const hm_activation *activation) { activate_reals(HM_FORMULA_GAUSSIAN, activation); }
static void activate_relu(const hm_activation *activation) { activate_reals(HM_FORMULA_RELU, activation); }
static void activate_drelu(const hm_activation *activation) { activate_reals(HM_FORMULA_DRELU, activation); }
static void activate_nrelu(const hm_activation *activation) { activate_reals(HM_FORMULA_NRELU, activation); }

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

static void sum_features(const hm_column_sum *asked, int64_t panel, float *sums) {
    const hm_buffer *states = asked->states;
    const lanes *values = hm_at(states, panel, 0);
    lanes total[VECTORS] = {0};
    for (int64_t first = 0; first < states->rows; first += CHUNK_ROWS) { /* in parts, which lose fewer digits */
        lanes part[VECTORS] = {0};
        for (int64_t r = first, end = hm_min(first + CHUNK_ROWS, states->rows); r < end; r++)
            for (int v = 0; v < VECTORS; v++)
                part[v] += feature_of(asked->formula, values[r * VECTORS + v], asked->term) *
                           (asked->lengths ? hm_by_row(asked->lengths)[r] : 1);
        for (int v = 0; v < VECTORS; v++) total[v] += part[v];
    }
    memcpy(sums, total, sizeof total);
}
