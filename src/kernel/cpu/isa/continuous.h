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
                                      : double_log_normaliser(double_of(terms));
}

/* What a unit's means and draw share. Only double rectified units fill it all. */
typedef struct {
    lanes terms[HM_MOST_TERMS];
    double_gaussian halves;
} real_unit;

HM_INLINE void find_halves(hm_formula formula, real_unit *unit) {
    if (formula == HM_FORMULA_NRELU) unit->halves.above = noisy_half(unit->terms[0], unit->terms[1]);
    if (formula == HM_FORMULA_RELU) unit->halves.above = half_of(unit->terms[0], unit->terms[1]);
    if (formula == HM_FORMULA_DRELU) unit->halves = double_of(unit->terms);
}

HM_INLINE bool draws_from_normals(hm_formula formula) {
    return formula == HM_FORMULA_GAUSSIAN || formula == HM_FORMULA_NRELU;
}

HM_INLINE lanes mean_of(hm_formula formula, const real_unit *unit, int term) {
    if (formula == HM_FORMULA_GAUSSIAN) return gaussian_mean(unit->terms);
    if (formula == HM_FORMULA_NRELU) return noisy_mean(unit->halves.above);
    return formula == HM_FORMULA_RELU ? half_mean(unit->halves.above) : double_mean(unit->halves, term);
}

HM_INLINE lanes draw_of(hm_formula formula, const real_unit *unit, lanes noise, const lanes *side) {
    const half_gaussian *above = &unit->halves.above;
    if (formula == HM_FORMULA_GAUSSIAN) return gaussian_draw(unit->terms, noise);
    if (formula == HM_FORMULA_NRELU) return noisy_draw(unit->terms[0], *above, noise);
    return formula == HM_FORMULA_RELU ? tail_draw(above->tail, noise) * above->deviation
                                      : double_draw(unit->halves, *side, noise);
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

/* Each stage is a long chain of steps, so it goes over several units, whose chains overlap. */
HM_INLINE void write_outcomes(hm_formula formula, const hm_activation *activation, const panel_terms *panel) {
    const hm_layer_update *update = activation->update;
    const bool draws = update->draws;
    const int features = formula == HM_FORMULA_DRELU ? HM_MOST_TERMS : 1;
    const hm_task task = activation->task;
    lanes noise[SLICE_ROWS][VECTORS], sides[SLICE_ROWS][VECTORS];
    if (draws) uniforms(update->noise, task, (float *)noise);
    if (draws && formula == HM_FORMULA_DRELU) more_uniforms(update->noise, task, 1, (float *)sides);
    for (int i = 0; draws && draws_from_normals(formula) && i < task.rows * VECTORS / 2; i++)
        to_normals(&noise[i / (VECTORS / 2)][i % (VECTORS / 2)],
                   &noise[i / (VECTORS / 2)][i % (VECTORS / 2) + VECTORS / 2]);
    lanes *drawn = hm_at(update->draws, task.panel, task.first);
    const int vectors = (int)hm_divide_up(hm_live_columns(update->own->columns, task.panel), LANES);
    for (int v = 0; v < vectors; v++) {
        real_unit units[SLICE_ROWS];
        for (int r = 0; r < task.rows; r++) {
            blend_terms(formula, activation, panel, beta_of(activation, r), r, v, units[r].terms);
            if (formula == HM_FORMULA_NRELU) units[r].terms[1] = noisy_curvature(units[r].terms[0]);
        }
        for (int r = 0; r < task.rows; r++) find_halves(formula, &units[r]);
        for (int r = 0; draws && r < task.rows; r++)
            drawn[r * VECTORS + v] = draw_of(formula, &units[r], noise[r][v], &sides[r][v]) * panel->exists[v];
        HM_UNROLL
        for (int k = 0; k < features; k++) {
            lanes *means = hm_at(k == 0            ? update->means
                                 : update->moments ? &update->moments[k - 1]
                                                   : NULL,
                                 task.panel, task.first);
            for (int r = 0; update->means && means && r < task.rows; r++)
                means[r * VECTORS + v] = mean_of(formula, &units[r], k) * panel->exists[v];
        }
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
    if (update->draws || update->means) write_outcomes(formula, activation, &panel);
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
