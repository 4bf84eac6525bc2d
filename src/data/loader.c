/* From a dataset's rows into kernel buffers. */
#include "data/dataset.h"
#include "data/survey.h"

enum { ROWS_AHEAD = 8 }; /* shuffled rows are far apart, so they are asked for early */

hm_loader hm_loader_new(hm_arena *arena, const hm_dataset *data, int64_t capacity) {
    hm_loader loader = {data, HM_NEW(arena, int64_t, capacity), HM_NEW(arena, hm_row *, data->layer_count),
                        .probabilities = HM_NEW(arena, hm_buffer, data->layer_count)};
    int64_t widest = 0;
    for (int layer = 0; loader.fetched && loader.probabilities && layer < data->layer_count; layer++) {
        const hm_matrix *matrix = data->matrices[layer];
        if (!matrix) continue;
        widest = hm_max(widest, matrix->encoding.columns);
        loader.fetched[layer] = HM_NEW(arena, hm_row, capacity);
        if (hm_is_of_probabilities(matrix->domain) && !hm_dataset_is_binary(data, layer))
            loader.probabilities[layer] = hm_buffer_new(arena, HM_REALS, capacity, matrix->encoding.columns);
    }
    loader.row = HM_NEW(arena, float, widest);
    loader.words = HM_NEW(arena, uint64_t, hm_words_for(widest));
    return loader;
}

hm_status hm_loader_fetch(hm_loader *loader, int64_t count, hm_error *error) {
    (void)error;
    const hm_dataset *data = loader->data;
    for (int layer = 0; layer < data->layer_count; layer++)
        for (int64_t r = 0; data->matrices[layer] && r < count; r++)
            loader->fetched[layer][r] =
                hm_matrix_row(data->matrices[layer], hm_dataset_stored_row(data, layer, loader->rows[r]));
    return HM_OK;
}

/* The processor finds the rest of a long row by itself. */
static void prefetch(hm_row row, int64_t encoded_bytes) {
    const char *start = row.encoded ? row.encoded : (const void *)row.indices;
    const int64_t bytes = hm_min(1024, row.encoded ? encoded_bytes : row.count * (int64_t)sizeof *row.indices);
    for (int64_t at = 0; at < bytes; at += 64) __builtin_prefetch(start + at);
    if (bytes) __builtin_prefetch(start + bytes - 1);
}

void hm_loader_load(hm_loader *loader, int layer, hm_noise noise, hm_buffer *out, hm_buffer *gaps) {
    const hm_encoding encoding = loader->data->matrices[layer]->encoding;
    const int64_t encoded_bytes = (int64_t)hm_encoded_bytes(encoding);
    const hm_row *rows = loader->fetched[layer];
    const bool draws = out->form == HM_BITS && encoding.storage != HM_PACKED_BITS;
    hm_buffer *target = draws ? &loader->probabilities[layer] : out;
    target->rows = out->rows;
    if (gaps) gaps->rows = out->rows;
    for (int64_t r = 0; r < out->rows; r++) {
        if (r + ROWS_AHEAD < out->rows) prefetch(rows[r + ROWS_AHEAD], encoded_bytes);
        if (target->form == HM_BITS) {
            hm_buffer_write_bits(target, r, hm_row_bits(encoding, rows[r], loader->words));
        } else {
            hm_row_values(encoding, rows[r], 0, loader->row);
            hm_buffer_write(target, (hm_range){r, 1}, loader->row);
        }
        if (gaps) hm_buffer_write_bits(gaps, r, hm_row_gaps(encoding, rows[r], loader->words));
    }
    if (draws) hm_kernel_draw(target, noise, out);
}
