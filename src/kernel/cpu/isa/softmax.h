/* Activation of units in groups: the sites of a softmax layer, or the whole of a replicated one. A group may straddle
 * panels, so the fields are transposed: each vector holds one unit of several rows. */
#pragma once
#include "kernel/cpu/isa/noise.h"
#include "kernel/cpu/isa/tiles.h"
#include "kernel/formulas/elementary.h"

/* LANES rows of the scratch. */
typedef struct {
    const hm_layer_update *update;
    int64_t first, units, group;
    int rows; /* that exist */
    lanes *columns;
    int64_t stride;    /* from one panel to the next */
    const float *base; /* or NULL */
    lanes beta, draws; /* for each row */
} row_band;

HM_INLINE lanes *column(const row_band *self, int64_t unit) {
    return self->columns + (unit >> 6) * self->stride + (unit & 63);
}

HM_INLINE lanes band_field(const row_band *self, lanes beta, int64_t unit) {
    return fused(beta, *column(self, unit), splat(self->base ? self->base[unit] : 0));
}

/* The sum of exp(field - largest) over a group. With `replaces`, those take the place of its gaps. */
HM_INLINE lanes exponentiate(const row_band *self, int64_t start, lanes beta, bool replaces, lanes *largest) {
    lanes most = band_field(self, beta, start), sum = {0};
    for (int64_t unit = start + 1; unit < start + self->group; unit++)
        most = lanes_max(most, band_field(self, beta, unit));
    for (int64_t unit = start; unit < start + self->group; unit++) {
        const lanes weight = exp_of_minus_magnitude(band_field(self, beta, unit) - most);
        if (replaces) *column(self, unit) = weight;
        sum += weight;
    }
    *largest = most;
    return sum;
}

static void add_group_normalisers(const row_band *self, lanes beta, double factor) {
    double sums[LANES] = {0}, *totals = self->update->tally.totals->data + self->first;
    for (int64_t start = 0; start < self->units; start += self->group) {
        lanes largest;
        const lanes rest = logarithm(exponentiate(self, start, beta, false, &largest));
        for (int r = 0; r < LANES; r++) sums[r] += (double)largest[r] + rest[r];
    }
    for (int r = 0; r < self->rows; r++) totals[r] += factor * sums[r] * self->draws[r];
}

static void write_group_means(const row_band *self, hm_buffer *means) {
    for (int64_t panel = 0; panel < hm_tiles(self->units); panel++) {
        lanes rows[TILE];
        void *out = hm_at(means, panel, self->first);
        transpose_band(rows, column(self, panel * TILE), false);
        if (means->form == HM_REALS) memcpy(out, rows, self->rows * hm_row_bytes(HM_REALS));
        for (int i = 0; means->form == HM_FRACTIONS && i < self->rows * SHORT_VECTORS; i++)
            ((short_lanes *)out)[i] = round_to_shorts(rows[2 * i] * (float)HM_ONE, rows[2 * i + 1] * (float)HM_ONE);
    }
}

/* From the group's weights. */
HM_INLINE void draw_site(const row_band *self, int64_t start, lanes target, hm_buffer *draws) {
    uint64_t *words = hm_at(draws, 0, self->first);
    const int64_t stride = draws->capacity;
    lanes passed = {0};
    int_lanes chosen = (int_lanes){0} + (int32_t)start;
    for (int64_t unit = start; unit < start + self->group - 1; unit++) {
        passed += *column(self, unit);
        chosen -= passed < target;
    }
    for (int r = 0; r < self->rows; r++) words[(chosen[r] >> 6) * stride + r] |= UINT64_C(1) << (chosen[r] & 63);
}

/* Replaces the gaps by weights, or by means if they are wanted. Site s is drawn by the random number of unit s. */
static void weigh_groups(const row_band *band, hm_buffer *sites) {
    const row_band copy = *band, *self = &copy; /* which no store can change */
    const bool means = self->update->means;
    lanes uniform[TILE] = {0};
    for (int64_t site = 0, start = 0; start < self->units; site++, start += self->group) {
        if (sites && site % TILE == 0) {
            uniforms(self->update->noise, (hm_task){site / TILE, self->first, self->rows}, (float *)uniform);
            transpose_band(uniform, uniform, true);
        }
        lanes largest;
        const lanes sum = exponentiate(self, start, self->beta, true, &largest), scale = self->draws / sum;
        if (sites) draw_site(self, start, uniform[site % TILE] * sum, sites);
        for (int64_t unit = start; means && unit < start + self->group; unit++) *column(self, unit) *= scale;
    }
}

/* How many of TILE values are below the target. */
HM_INLINE int count_below(const float *values, float target) {
    uint64_t below = 0;
    HM_UNROLL
    for (int v = 0; v < VECTORS; v++) below |= less_bits(((const lanes *)values)[v], splat(target)) << v * LANES;
    return __builtin_popcountll(below);
}

/* Word w takes the random number of unit w. `sums` are the row's running sums, a panel every `stride` floats. The
 * search goes by TILE runs of panels, then by panels, then within one. */
static void draw_row_of_words(const row_band *self, int r, const float *sums, int64_t stride, hm_buffer *draws) {
    const int64_t panels = hm_tiles(self->units), run = hm_tiles(panels);
    _Alignas(64) float ends[TILE], targets[TILE];
    for (int i = 0; i < TILE; i++) ends[i] = sums[(hm_min((i + 1) * run, panels) - 1) * stride + TILE - 1];
    for (int64_t done = 0, length = (int64_t)self->draws[r]; done < length; done += TILE) {
        uniforms(self->update->noise, (hm_task){done / TILE, self->first + r, 1}, targets);
        for (int i = 0; i < hm_min(TILE, length - done); i++) {
            const float target = targets[i] * ends[TILE - 1];
            int64_t panel = count_below(ends, target) * run;
            while (run > 1 && sums[panel * stride + TILE - 1] < target) panel++;
            int16_t *word =
                (int16_t *)hm_at(draws, panel, self->first + r) + count_below(sums + panel * stride, target);
            *word = (int16_t)(*word + (*word < INT16_MAX));
        }
    }
}

static void draw_words(const row_band *self, hm_buffer *draws) {
    lanes sum = {0};
    for (int64_t start = 0; start < self->units; start += TILE) {
        lanes *panel = column(self, start);
        for (int i = 0; i < TILE; i++) panel[i] = start + i < self->units ? sum += panel[i] : sum;
        transpose_band(panel, panel, false);
    }
    for (int r = 0; r < self->rows; r++)
        draw_row_of_words(self, r, (const float *)self->columns + r * TILE, self->stride * LANES, draws);
}

static void activate_band(row_band *self) {
    const hm_layer_update *update = self->update;
    const hm_tally tally = update->tally;
    for (int64_t unit = 0; unit < self->units; unit += TILE)
        transpose_band(column(self, unit), column(self, unit), true);
    if (tally.totals) add_group_normalisers(self, self->beta, tally.kind == HM_RISE ? 1 : tally.factor);
    if (tally.totals && tally.kind == HM_RISE) add_group_normalisers(self, self->beta - (float)tally.factor, -1);
    for (int64_t panel = 0; update->draws && panel < hm_tiles(self->units); panel++)
        memset(hm_at(update->draws, panel, self->first), 0, self->rows * hm_row_bytes(update->draws->form));
    const bool has_sites = update->formula == HM_FORMULA_SOFTMAX;
    if (update->means || update->draws) weigh_groups(self, has_sites ? update->draws : NULL);
    if (update->means) write_group_means(self, update->means);
    if (update->draws && !has_sites) draw_words(self, update->draws);
}

static void activate_groups(const hm_layer_update *update, hm_task task) {
    const bool replicated = update->formula == HM_FORMULA_REPLICATED;
    for (int64_t first = task.first; first < task.first + task.rows; first += LANES) {
        row_band self = {
            .update = update,
            .first = first,
            .units = update->own->columns,
            .group = replicated ? update->own->columns : update->states,
            .rows = (int)hm_min(LANES, task.first + task.rows - first),
            .columns = hm_at(update->scratch, 0, first),
            .stride = update->scratch->capacity * VECTORS,
            .base = update->base ? update->base->data : NULL,
        };
        for (int r = 0; r < self.rows; r++) {
            self.beta[r] = update->betas ? hm_by_row(update->betas)[first + r] : update->beta;
            self.draws[r] = replicated ? hm_by_row(update->lengths)[first + r] : 1;
        }
        activate_band(&self);
    }
}
