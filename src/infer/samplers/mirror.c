#include "infer/samplers/mirror.h"

#include <math.h>

#include "base/numbers.h"
#include "data/shuffle.h"

enum { SAMPLE_ROWS = 256, CUTS_AT_MEAN = 6, CUTS_HALFWAY = 3 };
/* Of the sample's variance, what must lie between the clusters for jumps to be worth their cost. */
static const double LEAST_SHARE = 0.25;

struct hm_mirror {
    hm_batch *chains;
    int layer;
    bool has_clusters;
    hm_buffer flips; /* the same bits in each chain's row */
    hm_buffer before;
    hm_totals *totals;
    double *gains; /* by chain */
    /* For the fit: */
    hm_loader loader;
    hm_buffer sample, gaps;
    float *missing, *counts[2];
    float *row, *axis, *cut, *centres[2];
};

/* Or -1. A view in which a layer doubles its field has no energy either. */
static int layer_to_flip(const hm_model *model, const hm_dataset *data) {
    int first = -1;
    for (int i = model->layer_count - 1; i >= 0; i--) {
        const hm_layer *layer = &model->layers[i];
        if (layer->doubled || layer->units->with_energy) return -1;
        if (data->matrices[hm_model_origin(model, i)] && hm_is_bits(layer->units->form) && !layer->units->are_grouped)
            first = i;
    }
    return first;
}

hm_mirror *hm_mirror_new(hm_arena *arena, hm_batch *chains, const hm_dataset *data) {
    const hm_model *model = chains->model;
    const int layer = layer_to_flip(model, data);
    if (layer < 0) return NULL;
    hm_mirror *self = HM_NEW(arena, hm_mirror, 1);
    if (!self) return NULL;
    const int64_t rows = chains->rows.count, size = model->layers[layer].size;
    *self = (hm_mirror){
        .chains = chains,
        .layer = layer,
        .flips = hm_buffer_new(arena, HM_BITS, rows, size),
        .before = hm_buffer_new(arena, HM_BITS, rows, size),
        .totals = hm_totals_new(arena, rows, hm_model_widest_layer(model)),
        .gains = HM_NEW(arena, double, rows),
        .loader = hm_loader_of_layer(arena, data, hm_model_origin(model, layer), hm_min(SAMPLE_ROWS, data->rows)),
        .sample = hm_buffer_new(arena, HM_BITS, hm_min(SAMPLE_ROWS, data->rows), size),
        .gaps = hm_buffer_new(arena, HM_BITS, hm_min(SAMPLE_ROWS, data->rows), size),
        .missing = HM_NEW(arena, float, size),
        .counts = {HM_NEW(arena, float, size), HM_NEW(arena, float, size)},
        .row = HM_NEW(arena, float, size),
        .cut = HM_NEW(arena, float, size),
        .axis = HM_NEW(arena, float, size),
        .centres = {HM_NEW(arena, float, size), HM_NEW(arena, float, size)},
    };
    return self;
}

/* Parts the sample at the cut along the axis, by the values that each row has. Sets the parts' centres, and returns the
 * share of the rows that are above. */
static double part(hm_mirror *self) {
    const int64_t size = self->sample.columns;
    int64_t above = 0;
    for (int k = 0; k < 2; k++)
        for (int64_t i = 0; i < size; i++) self->centres[k][i] = self->counts[k][i] = 0;
    for (int64_t r = 0; r < self->sample.rows; r++) {
        double along = 0;
        hm_buffer_read(&self->sample, (hm_range){r, 1}, self->row);
        hm_buffer_read(&self->gaps, (hm_range){r, 1}, self->missing);
        for (int64_t i = 0; i < size; i++)
            along += self->axis[i] * (self->row[i] - self->cut[i]) * (1 - self->missing[i]);
        above += along > 0;
        for (int64_t i = 0; i < size; i++) {
            self->centres[along > 0][i] += self->row[i];
            self->counts[along > 0][i] += 1 - self->missing[i];
        }
    }
    for (int k = 0; k < 2; k++)
        for (int64_t i = 0; i < size; i++) self->centres[k][i] /= fmaxf(1, self->counts[k][i]);
    return (double)above / (double)self->sample.rows;
}

/* Lays the axis through the centres, and the cut at this share of the way. */
static void join_centres(hm_mirror *self, double way) {
    for (int64_t i = 0; i < self->sample.columns; i++) {
        self->axis[i] = self->centres[1][i] - self->centres[0][i];
        self->cut[i] = self->centres[0][i] + (float)way * self->axis[i];
    }
}

/* Cuts at the sample's mean turn the axis to where the rows spread most; k-means alone could settle on one odd row.
 * Returns the second cluster's share. */
static double find_clusters(hm_mirror *self) {
    double share = part(self);
    hm_buffer_read(&self->sample, (hm_range){0, 1}, self->centres[1]);
    hm_buffer_read(&self->gaps, (hm_range){0, 1}, self->missing);
    for (int64_t i = 0; i < self->sample.columns; i++) self->centres[1][i] += self->missing[i] * self->centres[0][i];
    for (int round = 0; round < CUTS_AT_MEAN + CUTS_HALFWAY; round++) {
        join_centres(self, round < CUTS_AT_MEAN ? share : 0.5);
        share = part(self);
    }
    return share;
}

hm_status hm_mirror_fit(hm_mirror *self, hm_key key, hm_error *error) {
    const hm_dataset *data = self->loader.data;
    hm_shuffle(hm_key_at(key, 0), data->rows, data->weights_before, (hm_range){0, self->sample.rows},
               self->loader.rows);
    HM_TRY(hm_loader_fetch(&self->loader, self->sample.rows, error));
    hm_loader_load(&self->loader, hm_model_origin(self->chains->model, self->layer), (hm_noise){hm_key_at(key, 1), 0},
                   &self->sample, &self->gaps);
    const double share = find_clusters(self);
    double between = 0, variance = 0;
    for (int64_t i = 0; i < self->sample.columns; i++) {
        const double low = self->centres[0][i], high = self->centres[1][i], mean = low + share * (high - low);
        self->row[i] = (float)((low > 0.5) != (high > 0.5));
        between += self->row[i] * share * (1 - share) * (high - low) * (high - low);
        variance += mean * (1 - mean);
    }
    self->has_clusters = between > LEAST_SHARE * variance;
    for (int64_t r = 0; r < self->flips.rows; r++) hm_buffer_write(&self->flips, (hm_range){r, 1}, self->row);
    return HM_OK;
}

void hm_mirror_jump(hm_mirror *self, hm_key key) {
    if (!self->has_clusters) return;
    hm_batch *chains = self->chains;
    hm_buffer state = hm_as_data(chains->layers[self->layer].state);
    hm_batch_add_log_weight(chains, HM_KEPT, false, -1, self->totals);
    hm_buffer_copy(&self->before, &state);
    hm_kernel_merge(&state, &self->flips, &self->flips, true);
    hm_kernel_clear(&state, &self->before);
    hm_kernel_merge(&state, &self->before, &self->flips, false);
    hm_batch_add_log_weight(chains, HM_KEPT, false, 1, self->totals);

    for (int64_t r = 0; r < state.rows; r++)
        self->gains[r] = -hm_log(hm_uniform(hm_key_at(hm_key_at(key, 0), chains->rows.first + r)));
    hm_totals_drain(self->totals, state.rows, self->gains);
    for (int64_t r = 0; r < state.rows; r++) {
        if (self->gains[r] > 0) continue;
        const hm_buffer before = hm_buffer_rows(&self->before, (hm_range){r, 1});
        hm_buffer refused = hm_buffer_rows(&state, (hm_range){r, 1});
        hm_buffer_copy(&refused, &before);
    }
    hm_batch_complete(chains, hm_key_at(key, 1));
    hm_batch_update(chains, HM_HIDDEN, &(hm_pass){.draws = true, .means = true, .key = hm_key_at(key, 2)});
}
