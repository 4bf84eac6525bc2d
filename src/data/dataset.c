#include "data/dataset.h"

#include <xxhash.h>

enum { ROWS_AHEAD = 8 }; /* shuffled rows are far apart, so they are fetched early */

uint64_t hm_dataset_fingerprint(const hm_dataset *data) {
    uint64_t hash = data->subset ? XXH3_64bits(data->subset, (size_t)data->rows * sizeof *data->subset) : 0;
    for (int layer = 0; data->rows && layer < data->layer_count; layer++)
        if (data->matrices[layer]) hash = XXH3_64bits_withSeed(&data->matrices[layer]->fingerprint, sizeof hash, hash);
    return hash;
}

bool hm_dataset_is_binary(const hm_dataset *data, int layer) {
    return data->matrices[layer]->storage == HM_PACKED_BITS;
}

bool hm_dataset_has_gaps(const hm_dataset *data, int layer) {
    (void)data, (void)layer;
    return false;
}

int hm_dataset_layer_of_probabilities(const hm_dataset *data) {
    for (int layer = 0; data->rows && layer < data->layer_count; layer++) {
        const hm_matrix *matrix = data->matrices[layer];
        if (matrix && matrix->storage != HM_PACKED_BITS && !matrix->draws) return layer;
    }
    return -1;
}

hm_status hm_dataset_smoothed_means(const hm_dataset *data, int layer, float *means, hm_error *error) {
    const hm_matrix *matrix = data->matrices[layer];
    hm_arena scratch = {0};
    double *sums = HM_NEW(&scratch, double, matrix->columns);
    if (!sums) return hm_out_of_memory(error);
    for (int64_t row = 0; row < data->rows; row++) {
        hm_matrix_row(matrix, hm_dataset_stored_row(data, row), means);
        for (int64_t i = 0; i < matrix->columns; i++) sums[i] += means[i];
    }
    for (int64_t i = 0; i < matrix->columns; i++) means[i] = (float)((sums[i] + 1) / ((double)data->rows + 2));
    hm_arena_free(&scratch);
    return HM_OK;
}

hm_loader hm_loader_new(hm_arena *arena, const hm_dataset *data, int64_t capacity) {
    hm_loader loader = {data, HM_NEW(arena, int64_t, capacity), NULL, HM_NEW(arena, hm_buffer, data->layer_count)};
    int64_t widest = 0;
    for (int layer = 0; loader.probabilities && layer < data->layer_count; layer++) {
        const hm_matrix *matrix = data->matrices[layer];
        if (!matrix) continue;
        widest = hm_max(widest, matrix->columns);
        if (matrix->storage != HM_PACKED_BITS)
            loader.probabilities[layer] = hm_buffer_new(arena, HM_REALS, capacity, matrix->columns);
    }
    loader.row = HM_NEW(arena, float, widest);
    return loader;
}

hm_status hm_loader_fetch(hm_loader *loader, int64_t count, hm_error *error) {
    (void)loader, (void)count, (void)error;
    return HM_OK;
}

void hm_loader_load(hm_loader *loader, int layer, hm_noise noise, hm_buffer *out, hm_buffer *gaps) {
    (void)gaps;
    const hm_matrix *matrix = loader->data->matrices[layer];
    const bool draws = out->form == HM_BITS && matrix->storage != HM_PACKED_BITS;
    hm_buffer *target = draws ? &loader->probabilities[layer] : out;
    target->rows = out->rows;
    for (int64_t r = 0; r < out->rows; r++) {
        if (r + ROWS_AHEAD < out->rows)
            hm_matrix_prefetch(matrix, hm_dataset_stored_row(loader->data, loader->rows[r + ROWS_AHEAD]));
        const int64_t row = hm_dataset_stored_row(loader->data, loader->rows[r]);
        if (target->form == HM_BITS) {
            hm_buffer_write_bits(target, r, hm_matrix_stored_row(matrix, row));
        } else {
            hm_matrix_row(matrix, row, loader->row);
            hm_buffer_write(target, (hm_range){r, 1}, loader->row);
        }
    }
    if (draws) hm_kernel_draw(target, noise, out);
}
