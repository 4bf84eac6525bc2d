#include "data/weights.h"

#include <inttypes.h>
#include <math.h>

enum { SLAB_ROWS = 256 };

hm_status hm_weigh_records(hm_arena *arena, hm_dataset *data, const float *weights, hm_error *error) {
    double *before = HM_NEW(arena, double, data->rows + 1);
    if (!before) return hm_out_of_memory(error);
    for (int64_t row = 0; row < data->rows; row++) {
        const int64_t record = hm_dataset_record(data, row);
        if (weights[record] < 0)
            return hm_fail(error, HM_BAD_INPUT, "row %" PRId64 " (counted from 0) has the negative weight %g", record,
                           weights[record]);
        before[row + 1] = before[row] + weights[record];
    }
    if (before[data->rows] == 0) return hm_fail(error, HM_BAD_INPUT, "every row has the weight 0");
    data->weights_before = before;
    data->weights = weights;
    return HM_OK;
}

typedef struct {
    const hm_dataset *data;
    int layer;
    int64_t states; /* units at a site */
    double identity;
    hm_buffer bits, gaps;
    int32_t *most_unmatched; /* by row; -1 for one that has no site, and so is like no other */
} comparison;

static hm_status load_all(hm_arena *scratch, comparison *self, hm_error *error) {
    const hm_dataset *data = self->data;
    hm_loader loader = hm_loader_of_layer(scratch, data, self->layer, SLAB_ROWS);
    hm_buffer gaps = hm_buffer_new(scratch, HM_BITS, SLAB_ROWS, self->bits.columns);
    float *is_gap = HM_NEW(scratch, float, gaps.columns);
    HM_TRY(hm_arena_check(scratch, error));
    for (int64_t first = 0; first < data->rows; first += SLAB_ROWS) {
        const hm_range rows = {first, hm_min(SLAB_ROWS, data->rows - first)};
        hm_buffer slab = hm_buffer_rows(&self->bits, rows);
        if (self->states == 1) gaps = hm_buffer_rows(&self->gaps, rows);
        for (int64_t r = 0; r < rows.count; r++) loader.rows[r] = first + r;
        HM_TRY(hm_loader_fetch(&loader, rows.count, error));
        hm_loader_load(&loader, self->layer, (hm_noise){0}, &slab, &gaps);
        for (int64_t r = 0; r < rows.count; r++) {
            double present = 0;
            hm_buffer_read(&gaps, (hm_range){r, 1}, is_gap);
            for (int64_t unit = 0; unit < gaps.columns; unit += self->states) present += 1 - is_gap[unit];
            self->most_unmatched[first + r] = present ? (int32_t)floor((1 - self->identity) * present + 1e-9) : -1;
        }
    }
    return HM_OK;
}

static hm_status divide_weights(hm_arena *scratch, const hm_cluster *cluster, comparison *self, double *before,
                                hm_error *error) {
    const hm_dataset *data = self->data;
    const int64_t columns = data->matrices[self->layer]->encoding.columns;
    self->bits = hm_buffer_new(scratch, HM_BITS, data->rows, columns);
    if (self->states == 1) self->gaps = hm_buffer_new(scratch, HM_BITS, data->rows, columns);
    self->most_unmatched = HM_NEW(scratch, int32_t, data->rows);
    int32_t *neighbours = HM_NEW(scratch, int32_t, data->rows);
    HM_TRY(hm_cluster_agree(cluster, before ? load_all(scratch, self, error) : hm_out_of_memory(error), error));
    const hm_range share = hm_cluster_share(cluster, data->rows);
    const hm_likeness likeness = {&self->bits, self->states == 1 ? &self->gaps : NULL, self->most_unmatched};
    hm_kernel_count_neighbours(&likeness, share, neighbours + share.first);
    hm_cluster_sum(cluster, neighbours, (size_t)data->rows);
    for (int64_t row = 0; row < data->rows; row++)
        before[row + 1] = before[row] + hm_dataset_weight(data, row) / (double)hm_max(1, neighbours[row]);
    return HM_OK;
}

hm_status hm_reweigh_by_identity(hm_arena *arena, const hm_cluster *cluster, hm_dataset *data, int layer,
                                 int64_t states, double identity, hm_error *error) {
    comparison self = {.data = data, .layer = layer, .states = states, .identity = identity};
    double *before = HM_NEW(arena, double, data->rows + 1);
    hm_arena scratch = {0};
    const hm_status status = divide_weights(&scratch, cluster, &self, before, error);
    hm_arena_free(&scratch);
    if (status == HM_OK) data->weights_before = before;
    return status;
}
