/* From a dataset's rows into kernel buffers. */
#include <string.h>

#include "data/dataset.h"
#include "data/streaming/disk.h"

enum { ROWS_AHEAD = 8 }; /* shuffled rows are far apart, so they are asked for early */

static void make_room(hm_arena *arena, hm_loader *loader, int layer, int64_t capacity) {
    const hm_dataset *data = loader->data;
    if (!loader->wanted) {
        loader->wanted = HM_NEW(arena, hm_wanted_row, capacity);
        loader->rows_read = HM_NEW(arena, int64_t, capacity);
    }
    loader->encoded[layer] = hm_alloc(arena, (size_t)capacity, hm_encoded_bytes(data->matrices[layer]->encoding));
}

hm_loader hm_loader_new(hm_arena *arena, const hm_dataset *data, int64_t capacity) {
    hm_loader loader = {data, HM_NEW(arena, int64_t, capacity), HM_NEW(arena, hm_row *, data->layer_count),
                        .probabilities = HM_NEW(arena, hm_buffer, data->layer_count),
                        .encoded = HM_NEW(arena, char *, data->layer_count)};
    int64_t widest = 0;
    for (int layer = 0; loader.fetched && loader.probabilities && loader.encoded && layer < data->layer_count;
         layer++) {
        const hm_matrix *matrix = data->matrices[layer];
        if (!matrix) continue;
        widest = hm_max(widest, matrix->encoding.columns);
        loader.fetched[layer] = HM_NEW(arena, hm_row, capacity);
        if (matrix->disk) make_room(arena, &loader, layer, capacity);
        if (hm_is_of_probabilities(matrix->domain) && !hm_dataset_is_binary(data, layer))
            loader.probabilities[layer] = hm_buffer_new(arena, HM_REALS, capacity, matrix->encoding.columns);
    }
    loader.row = HM_NEW(arena, float, widest);
    loader.words = HM_NEW(arena, uint64_t, hm_words_for(widest));
    return loader;
}

hm_loader hm_loader_of_layer(hm_arena *arena, const hm_dataset *data, int layer, int64_t capacity) {
    hm_dataset *alone = HM_NEW(arena, hm_dataset, 1);
    const hm_matrix **matrices = HM_NEW(arena, const hm_matrix *, data->layer_count);
    if (!alone || !matrices) return (hm_loader){0};
    *alone = *data;
    alone->matrices = matrices;
    matrices[layer] = data->matrices[layer];
    return hm_loader_new(arena, alone, capacity);
}

void hm_loader_locate(hm_loader *loader, int64_t count, const int64_t *places) {
    const hm_dataset *data = loader->data;
    loader->count_read = places ? 0 : count;
    for (int layer = 0; layer < data->layer_count; layer++) {
        const hm_matrix *matrix = data->matrices[layer];
        const int64_t bytes = matrix ? (int64_t)hm_encoded_bytes(matrix->encoding) : 0;
        for (int64_t r = 0; matrix && r < count; r++) {
            const int64_t row = hm_dataset_stored_row(data, layer, loader->rows[r]);
            loader->fetched[layer][r] =
                matrix->disk && row >= 0
                    ? (hm_row){.encoded = loader->encoded[layer] + (places ? places[r] : r) * bytes}
                    : hm_matrix_row(matrix, row);
        }
    }
}

static hm_status read_streamed(hm_loader *loader, int64_t count, hm_error *error) {
    const hm_dataset *data = loader->data;
    const size_t list_bytes = (size_t)count * sizeof *loader->rows;
    if (count == loader->count_read && memcmp(loader->rows, loader->rows_read, list_bytes) == 0) return HM_OK;
    loader->count_read = 0;
    memcpy(loader->rows_read, loader->rows, list_bytes);
    for (int layer = 0; layer < data->layer_count; layer++) {
        if (!hm_dataset_streams(data, layer)) continue;
        for (int64_t r = 0; r < count; r++)
            loader->wanted[r] = (hm_wanted_row){hm_dataset_stored_row(data, layer, loader->rows[r]), r};
        HM_TRY(hm_cursor_read(&data->matrices[layer]->disk->cursor, loader->wanted, count, loader->encoded[layer], NULL,
                              error));
    }
    return HM_OK;
}

hm_status hm_loader_fetch(hm_loader *loader, int64_t count, hm_error *error) {
    if (loader->wanted) HM_TRY(read_streamed(loader, count, error));
    hm_loader_locate(loader, count, NULL);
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
