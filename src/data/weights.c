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

static hm_status load_all(hm_arena *scratch, const hm_dataset *data, int layer, hm_buffer *all, hm_error *error) {
    hm_loader loader = hm_loader_of_layer(scratch, data, layer, SLAB_ROWS);
    HM_TRY(hm_arena_check(scratch, error));
    for (int64_t first = 0; first < data->rows; first += SLAB_ROWS) {
        hm_buffer slab = hm_buffer_rows(all, (hm_range){first, hm_min(SLAB_ROWS, data->rows - first)});
        for (int64_t r = 0; r < slab.rows; r++) loader.rows[r] = first + r;
        HM_TRY(hm_loader_fetch(&loader, slab.rows, error));
        hm_loader_load(&loader, layer, (hm_noise){0}, &slab, NULL);
    }
    return HM_OK;
}

static hm_status divide_weights(hm_arena *scratch, const hm_cluster *cluster, const hm_dataset *data, int layer,
                                int64_t most_bits, double *before, hm_error *error) {
    hm_buffer all = hm_buffer_new(scratch, HM_BITS, data->rows, data->matrices[layer]->encoding.columns);
    int32_t *neighbours = HM_NEW(scratch, int32_t, data->rows);
    HM_TRY(hm_cluster_agree(cluster, before ? load_all(scratch, data, layer, &all, error) : hm_out_of_memory(error),
                            error));
    const hm_range share = hm_cluster_share(cluster, data->rows);
    hm_kernel_count_neighbours(&all, share, most_bits, neighbours + share.first);
    hm_cluster_sum(cluster, neighbours, (size_t)data->rows);
    for (int64_t row = 0; row < data->rows; row++)
        before[row + 1] = before[row] + hm_dataset_weight(data, row) / neighbours[row];
    return HM_OK;
}

hm_status hm_reweigh_by_identity(hm_arena *arena, const hm_cluster *cluster, hm_dataset *data, int layer, int64_t sites,
                                 int bits_per_site, double identity, hm_error *error) {
    const int64_t most_sites = (int64_t)floor((1 - identity) * (double)sites + 1e-9);
    double *before = HM_NEW(arena, double, data->rows + 1);
    hm_arena scratch = {0};
    const hm_status status = divide_weights(&scratch, cluster, data, layer, most_sites * bits_per_site, before, error);
    hm_arena_free(&scratch);
    if (status == HM_OK) data->weights_before = before;
    return status;
}
