/* Drawing one site at a time. A unit's score is its field plus its noise: logistic, so that it is on where that is
 * above 0, or Gumbel's, so that a site takes its highest. All scores are found at once, and only a site that changes
 * costs more: it adds its weights to the scores of the later ones. */
#pragma once
#include "kernel/cpu/isa/activation.h"
#include "kernel/cpu/weights.h"
#include "kernel/formulas/elementary.h"

typedef struct {
    const hm_site_sweep *sweep;
    int64_t row, panels;
    float beta, *scores;
    float step; /* what a unit that turns on multiplies its weights by, as they are read */
    bool rounded;
} lateral_row;

HM_INLINE lateral_row lateral_row_at(const hm_site_sweep *sweep, int64_t row) {
    const hm_layer_update *update = sweep->update;
    const int64_t panels = hm_tiles(update->own->columns);
    const float beta = update->betas ? hm_by_row(update->betas)[row] : update->beta;
    const bool rounded = !update->unrounded && !hm_weights_too_large_to_round(sweep->weights);
    const float step = (update->formula == HM_FORMULA_SPIN ? 2 * beta : beta) / (rounded ? sweep->weights->scale : 1);
    return (lateral_row){sweep, row, panels, beta, (float *)sweep->room->data + row * panels * TILE, step, rounded};
}

HM_INLINE uint64_t *state_word(const lateral_row *self, int64_t panel) {
    return hm_at(self->sweep->update->draws, panel, self->row);
}

HM_INLINE uint64_t movable_units(const lateral_row *self, int64_t panel) {
    if (self->sweep->movable) return *(const uint64_t *)hm_at(self->sweep->movable, panel, self->row);
    return UINT64_MAX >> (TILE - hm_live_columns(self->sweep->update->own->columns, panel));
}

HM_INLINE lanes noise_of(lanes uniform, hm_formula formula) {
    if (formula == HM_FORMULA_SOFTMAX) return -logarithm(lanes_max(-logarithm(uniform), splat(0x1p-25F)));
    return logarithm(uniform / (1 - uniform)) * (formula == HM_FORMULA_SPIN ? 0.5F : 1);
}

/* In a descent, the noise is a lead for the present state that is just more than the fields' rounding. */
static void find_scores(const hm_site_sweep *sweep, hm_task task) {
    const hm_layer_update *update = sweep->update;
    const float lead = sweep->weights->largest * 0x1p-12F;
    const lanes *base = (const lanes *)(update->base ? hm_at(update->base, task.panel, 0) : HM_ZEROS);
    lanes uniform[BAND_ROWS][VECTORS];
    if (!sweep->descends) uniforms(update->noise, task, (float *)uniform);
    for (int r = 0; r < task.rows; r++) {
        const lateral_row row = lateral_row_at(sweep, task.first + r);
        const lanes *gap = hm_at(update->fields, task.panel, row.row);
        for (int v = 0; v < VECTORS; v++) {
            const lanes noise = sweep->descends
                                    ? where_set(*state_word(&row, task.panel) >> v * LANES, splat(2 * lead)) - lead
                                    : noise_of(uniform[r][v], update->formula);
            ((lanes *)row.scores)[task.panel * VECTORS + v] = fused(splat(row.beta), gap[v], base[v]) + noise;
        }
    }
}

/* Turns a unit on or off. Which of the two is a coin toss, so nothing branches on it. */
HM_INLINE void flip(const lateral_row *self, uint64_t unit) {
    const int64_t own = (int64_t)(unit / TILE);
    const uint64_t word = *state_word(self, own) ^= UINT64_C(1) << unit % TILE;
    const lanes factor = splat((float)(2 * (int)(word >> unit % TILE & 1) - 1) * self->step);
    const hm_weights *weights = self->sweep->weights;
    lanes *scores = (lanes *)self->scores + own * VECTORS;
    for (int64_t panel = own; self->rounded && panel < self->panels; panel++, scores += VECTORS) {
        const short_lanes *row =
            (const short_lanes *)(hm_table_tile(&weights->rounded[HM_UPWARD], panel, own) + unit % TILE * TILE);
        HM_UNROLL
        for (int v = 0; v < VECTORS; v++) scores[v] = fused(to_lanes(widen(row[v / 2], v % 2)), factor, scores[v]);
    }
    for (int64_t panel = own; !self->rounded && panel < self->panels; panel++, scores += VECTORS)
        for (int v = 0; v < VECTORS; v++)
            scores[v] = fused(((const lanes *)hm_at(&weights->matrix, panel, (int64_t)unit))[v], factor, scores[v]);
}

static int64_t sweep_bits(const lateral_row *self) {
    int64_t changed = 0;
    for (int64_t panel = 0; panel < self->panels; panel++)
        for (uint64_t ahead = movable_units(self, panel);; changed++) {
            uint64_t on = 0;
            HM_UNROLL
            for (int v = 0; v < VECTORS; v++)
                on |= less_bits(splat(0), ((const lanes *)self->scores)[panel * VECTORS + v]) << v * LANES;
            const uint64_t wrong = (on ^ *state_word(self, panel)) & ahead;
            if (!wrong) break;
            const int first = __builtin_ctzll(wrong);
            flip(self, panel * TILE + first);
            ahead &= UINT64_MAX << first << 1;
        }
    return changed;
}

HM_INLINE bool is_on(const lateral_row *self, int64_t unit) {
    return *state_word(self, unit / TILE) >> unit % TILE & 1;
}

static int64_t sweep_groups(const lateral_row *self) {
    const hm_layer_update *update = self->sweep->update;
    int64_t changed = 0;
    for (int64_t start = 0; start < update->own->columns; start += update->states) {
        if (!(movable_units(self, start / TILE) >> start % TILE & 1)) continue;
        int64_t best = start, old = start;
        float highest = self->scores[start];
        for (int64_t unit = start + 1; unit < start + update->states; unit++) {
            best = self->scores[unit] > highest ? unit : best;
            highest = self->scores[unit] > highest ? self->scores[unit] : highest;
        }
        if (is_on(self, best)) continue;
        while (old < start + update->states && !is_on(self, old)) old++;
        if (old < start + update->states) flip(self, old);
        flip(self, best);
        changed++;
    }
    return changed;
}

static int64_t sweep_sites(const hm_site_sweep *sweep, hm_task task) {
    int64_t changed = 0;
    for (int64_t first = task.first; first < task.first + task.rows; first += BAND_ROWS) {
        const int rows = (int)hm_min(BAND_ROWS, task.first + task.rows - first);
        for (int64_t panel = 0; panel < hm_tiles(sweep->update->own->columns); panel++)
            find_scores(sweep, (hm_task){panel, first, rows});
        for (int r = 0; r < rows; r++) {
            const lateral_row row = lateral_row_at(sweep, first + r);
            changed += sweep->update->formula == HM_FORMULA_SOFTMAX ? sweep_groups(&row) : sweep_bits(&row);
        }
    }
    return changed;
}

static void add_products(const hm_buffer *states, const hm_buffer *fields, double factor, hm_task task,
                         double *totals) {
    for (int r = 0; r < task.rows; r++) {
        lanes products[VECTORS];
        load_reals(states, task.panel, task.first + r, products);
        HM_UNROLL
        for (int v = 0; v < VECTORS; v++) products[v] *= ((const lanes *)hm_at(fields, task.panel, task.first + r))[v];
        totals[r] += factor * add_precisely(products);
    }
}
