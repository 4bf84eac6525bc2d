#include "data/dataset.h"

#include <xxhash.h>

enum { ROWS_AHEAD = 8 }; /* shuffled rows are far apart, so they are fetched early */

static int64_t stored_row(const hm_dataset *data, int64_t row) { return data->subset ? data->subset[row] : row; }

hm_status hm_dataset_hold_out(hm_arena *arena, hm_dataset *data, int64_t count, hm_key key, hm_dataset *held,
                              hm_error *error) {
    int64_t *taken = HM_NEW(arena, int64_t, count), *left = HM_NEW(arena, int64_t, data->rows - count);
    HM_TRY(hm_arena_check(arena, error));
    for (int64_t row = 0, taken_count = 0; row < data->rows; row++)
        if (hm_permute(key, data->rows, row) < count)
            taken[taken_count++] = stored_row(data, row);
        else
            left[row - taken_count] = stored_row(data, row);
    *held = (hm_dataset){count, data->matrices, data->layer_count, taken};
    data->rows -= count;
    data->subset = left;
    return HM_OK;
}

uint64_t hm_dataset_fingerprint(const hm_dataset *data) {
    uint64_t hash = data->subset ? XXH3_64bits(data->subset, (size_t)data->rows * sizeof *data->subset) : 0;
    for (int layer = 0; data->rows && layer < data->layer_count; layer++)
        if (data->matrices[layer]) hash = XXH3_64bits_withSeed(&data->matrices[layer]->fingerprint, sizeof hash, hash);
    return hash;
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
        hm_matrix_row(matrix, stored_row(data, row), means);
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

void hm_loader_load(hm_loader *loader, int layer, hm_noise noise, hm_buffer *out) {
    const hm_matrix *matrix = loader->data->matrices[layer];
    const bool draws = out->form == HM_BITS && matrix->storage != HM_PACKED_BITS;
    hm_buffer *target = draws ? &loader->probabilities[layer] : out;
    target->rows = out->rows;
    for (int64_t r = 0; r < out->rows; r++) {
        if (r + ROWS_AHEAD < out->rows)
            hm_matrix_prefetch(matrix, stored_row(loader->data, loader->rows[r + ROWS_AHEAD]));
        const int64_t row = stored_row(loader->data, loader->rows[r]);
        if (target->form == HM_BITS) {
            hm_buffer_write_bits(target, r, hm_matrix_stored_row(matrix, row));
        } else {
            hm_matrix_row(matrix, row, loader->row);
            hm_buffer_write(target, (hm_range){r, 1}, loader->row);
        }
    }
    if (draws) hm_kernel_draw(target, noise, out);
}
