#include "data/matrix.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "base/word_list.h"
#include "data/column_names.h"
#include "data/source.h"

enum { SLAB_VALUES = 1 << 15 };

/* For loops that see every value of a file. */
#ifdef __x86_64__
#define WIDELY_VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define WIDELY_VECTORISED
#endif

static size_t row_bytes(hm_storage storage, int64_t columns) {
    return (size_t)(storage == HM_PACKED_BITS ? hm_divide_up(columns, 64) * 8
                    : storage == HM_BYTES     ? columns
                                              : columns * 4);
}

const void *hm_matrix_stored_row(const hm_matrix *matrix, int64_t row) {
    return (const char *)matrix->values + (size_t)row * row_bytes(matrix->storage, matrix->columns);
}

/* The processor finds the rest of a long row by itself. */
void hm_matrix_prefetch(const hm_matrix *matrix, int64_t row) {
    const char *stored = hm_matrix_stored_row(matrix, row);
    const int64_t bytes = hm_min(1024, (int64_t)row_bytes(matrix->storage, matrix->columns));
    for (int64_t at = 0; at < bytes; at += 64) __builtin_prefetch(stored + at);
    __builtin_prefetch(stored + bytes - 1);
}

void hm_matrix_row(const hm_matrix *matrix, int64_t row, float *values) {
    const void *stored = hm_matrix_stored_row(matrix, row);
    const int64_t columns = matrix->columns;
    if (matrix->storage == HM_FLOATS) {
        memcpy(values, stored, columns * sizeof *values);
    } else if (matrix->storage == HM_BYTES) {
        const uint8_t *restrict bytes = stored;
        for (int64_t i = 0; i < columns; i++) values[i] = (float)bytes[i] * (1.0F / 255);
    } else {
        memset(values, 0, columns * sizeof *values);
        for (int64_t i = 0; i < columns; i += 64)
            for (uint64_t word = ((const uint64_t *)stored)[i / 64]; word; word &= word - 1)
                values[i + __builtin_ctzll(word)] = 1;
    }
}

static float nearest_integer(float small) { return small + 0x1p23F - 0x1p23F; }

WIDELY_VECTORISED static void store_row(hm_matrix *matrix, int64_t row, const float *values) {
    void *stored = (void *)hm_matrix_stored_row(matrix, row);
    const int64_t columns = matrix->columns;
    if (matrix->storage == HM_FLOATS) {
        memcpy(stored, values, columns * sizeof *values);
    } else if (matrix->storage == HM_BYTES) {
        uint8_t *restrict bytes = stored;
        for (int64_t i = 0; i < columns; i++) bytes[i] = (uint8_t)nearest_integer(values[i] * 255);
    } else {
        for (int64_t i = 0; i < columns; i += 64) {
            uint8_t flags[64] = {0};
            uint64_t eights[8], word = 0;
            for (int k = 0, count = (int)hm_min(64, columns - i); k < count; k++) flags[k] = values[i + k] != 0;
            memcpy(eights, flags, sizeof flags);
            /* The product gathers the lowest bits of eight bytes in the highest byte. */
            for (int k = 0; k < 8; k++) word |= eights[k] * 0x0102040810204080 >> 56 << 8 * k;
            ((uint64_t *)stored)[i / 64] = word;
        }
    }
}

/* Moves the first `rows` rows into a storage that holds more. */
static hm_status widen(hm_matrix *matrix, hm_storage storage, int64_t rows, float *row, hm_error *error) {
    hm_matrix narrow = *matrix;
    matrix->memory = (hm_arena){0};
    matrix->storage = storage;
    matrix->values = hm_alloc(&matrix->memory, (size_t)matrix->rows, row_bytes(storage, matrix->columns));
    for (int64_t r = 0; matrix->values && r < rows; r++) {
        hm_matrix_row(&narrow, r, row);
        store_row(matrix, r, row);
    }
    hm_matrix_free(&narrow);
    if (matrix->values) return HM_OK;
    return hm_fail(error, HM_BAD_INPUT, "%s: %" PRId64 " rows of %" PRId64 " values do not fit in memory", matrix->path,
                   matrix->rows, matrix->columns);
}

static bool fits_units(float value) { return (value >= 0) & (value <= 1); }

/* The smallest storage for these values, or -1 if one is not from 0 to 1. Written to be vectorised. */
WIDELY_VECTORISED static int storage_for(const float *values, int64_t count) {
    int outside = 0, not_bits = 0, not_bytes = 0;
    for (int64_t i = 0; i < count; i++) {
        const float level = values[i] * 255;
        outside |= !fits_units(values[i]);
        not_bits |= (values[i] != 0) & (values[i] != 1);
        not_bytes |= fabsf(level - nearest_integer(level)) > level * 2e-7F;
    }
    return outside ? -1 : not_bytes ? HM_FLOATS : not_bits ? HM_BYTES : HM_PACKED_BITS;
}

static hm_status refuse_value(const hm_matrix *matrix, const hm_expectation *expected, int64_t first_row,
                              const float *raw, const float *values, hm_error *error) {
    int64_t at = 0;
    while (fits_units(values[at])) at++;
    if (!isfinite(raw[at]))
        hm_error_set(error, HM_BAD_INPUT, "%g is not a finite number", raw[at]);
    else
        hm_error_set(error, HM_BAD_INPUT,
                     "%.9g does not fit the %s units of \"%s\", which take 0 to 1%s; a `preprocess` step would mend "
                     "it: %s{binarize: {threshold: T}}",
                     raw[at], expected->units, expected->layer,
                     expected->preprocessing.count ? " after preprocessing" : "",
                     values[at] > 1 ? "{scale: LARGEST}, such as 255, or " : "");
    hm_error_prefix(error, "%s: row %" PRId64 ", column %" PRId64 " (counted from 0)", matrix->path,
                    first_row + at / matrix->columns, at % matrix->columns);
    return HM_BAD_INPUT;
}

/* A file of 0s and 1s, given to a model that divides by 255, would otherwise pass as blank rows. */
static hm_status refuse_scaling_twice(const hm_matrix *matrix, const hm_expectation *expected, hm_error *error) {
    float one = 1;
    hm_preprocess(expected->preprocessing, &one, 1);
    if (one >= 0.5F) return HM_OK;
    return hm_fail(error, HM_BAD_INPUT,
                   "%s: no value is above 1, yet the preprocessing of \"%s\" expects larger ones and would turn 1 into "
                   "%g; give the file in the units of the training data, or after --data add --preprocessed",
                   matrix->path, expected->layer, one);
}

static hm_status read_rows(hm_arena *scratch, hm_reader *reader, const hm_expectation *expected, hm_matrix *matrix,
                           hm_error *error) {
    const int64_t columns = matrix->columns, slab_rows = hm_divide_up(SLAB_VALUES, columns);
    float *raw = HM_NEW(scratch, float, slab_rows *columns), *row = HM_NEW(scratch, float, columns);
    float *values = expected->preprocessing.count ? HM_NEW(scratch, float, slab_rows *columns) : raw;
    HM_TRY(hm_arena_check(scratch, error));
    HM_TRY(widen(matrix, HM_PACKED_BITS, 0, row, error));
    float largest = 0; /* of the raw values, as far as it is needed: until it passes 1 */
    for (int64_t first = 0; first < matrix->rows; first += slab_rows) {
        const int64_t rows = hm_min(slab_rows, matrix->rows - first);
        HM_TRY(hm_reader_next(reader, raw, rows, error));
        if (values != raw) {
            for (int64_t i = 0; largest <= 1 && i < rows * columns; i++) largest = raw[i] > largest ? raw[i] : largest;
            memcpy(values, raw, (size_t)(rows * columns) * sizeof *values);
            hm_preprocess(expected->preprocessing, values, rows * columns);
        }
        const int storage = storage_for(values, rows * columns);
        if (storage < 0) return refuse_value(matrix, expected, first, raw, values, error);
        if (storage > (int)matrix->storage) HM_TRY(widen(matrix, storage, first, row, error));
        for (int64_t r = 0; r < rows; r++) store_row(matrix, first + r, values + r * columns);
    }
    return largest > 0 && largest <= 1 ? refuse_scaling_twice(matrix, expected, error) : HM_OK;
}

static hm_strings files_of(hm_arena *arena, const hm_source *source, const hm_reader *reader) {
    const hm_strings parts = hm_reader_files(reader);
    hm_words files = {.arena = arena};
    for (int i = 0; i < parts.count; i++) hm_words_add(&files, hm_format(arena, "%s", parts.items[i]));
    const hm_source names = {.file = source->options.names};
    const char *path = NULL;
    hm_error unset;
    if (names.file && hm_source_path(arena, &names, &path, &unset) == HM_OK) hm_words_add(&files, path);
    return (hm_strings){files.items, files.count};
}

hm_status hm_matrix_read(hm_arena *arena, const hm_source *source, const hm_expectation *expected, hm_matrix *matrix,
                         hm_error *error) {
    hm_reader *reader = NULL;
    hm_arena scratch = {0};
    HM_TRY(hm_source_open(arena, source, expected->columns, &reader, error));
    hm_status status = HM_OK;
    matrix->path = hm_reader_path(reader);
    matrix->files = files_of(arena, source, reader);
    matrix->column_names = hm_join_column_names(arena, hm_reader_column_names(reader));
    matrix->shape = *hm_reader_shape(reader);
    matrix->rows = matrix->shape.size[0];
    matrix->columns = hm_shape_product(&matrix->shape, 1);
    if (expected->columns && matrix->columns != expected->columns) {
        status = hm_fail(error, HM_BAD_INPUT,
                         "%s: each of its %" PRId64 " rows has %" PRId64 " values, but \"%s\" has %" PRId64 " units",
                         matrix->path, matrix->rows, matrix->columns, expected->layer, expected->columns);
        goto done;
    }
    status = read_rows(&scratch, reader, expected, matrix, error);
    if (status != HM_OK) goto done;
    matrix->draws = hm_preprocessing_draws(expected->preprocessing) && matrix->storage != HM_PACKED_BITS;
    matrix->fingerprint =
        XXH3_64bits_withSeed(matrix->values, (size_t)matrix->rows * row_bytes(matrix->storage, matrix->columns),
                             (uint64_t)matrix->columns * 4 + matrix->storage);
done:
    if (status != HM_OK && source->place) hm_error_prefix(error, "%s", source->place);
    hm_reader_close(reader);
    hm_arena_free(&scratch);
    return status;
}

void hm_matrix_free(hm_matrix *matrix) { hm_arena_free(&matrix->memory); }
