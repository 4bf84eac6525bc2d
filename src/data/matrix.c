#include "data/matrix.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "base/word_list.h"
#include "data/column_names.h"
#include "data/source.h"
#include "data/survey.h"

enum { SLAB_VALUES = 1 << 15 };

static void *stored_row(const hm_matrix *matrix, int64_t row) {
    return (char *)matrix->values + (size_t)row * hm_encoded_bytes(matrix->encoding);
}

hm_row hm_matrix_row(const hm_matrix *matrix, int64_t row) {
    return (hm_row){.encoded = row < 0 ? NULL : stored_row(matrix, row)};
}

/* Moves the first `rows` rows into an encoding that holds more. */
static hm_status widen(hm_matrix *matrix, hm_encoding encoding, int64_t rows, float *row, hm_error *error) {
    hm_matrix narrow = *matrix;
    matrix->memory = (hm_arena){0};
    matrix->encoding = encoding;
    matrix->values = hm_alloc(&matrix->memory, (size_t)matrix->rows, hm_encoded_bytes(encoding));
    for (int64_t r = 0; matrix->values && r < rows; r++) {
        hm_row_values(narrow.encoding, hm_matrix_row(&narrow, r), NAN, row);
        hm_encode(encoding, row, 1, stored_row(matrix, r));
    }
    hm_matrix_free(&narrow);
    if (matrix->values) return HM_OK;
    return hm_fail(error, HM_BAD_INPUT, "%s: %" PRId64 " rows of %" PRId64 " values do not fit in memory", matrix->path,
                   matrix->rows, encoding.columns);
}

static hm_status refuse_value(const hm_matrix *matrix, const hm_expectation *expected, int64_t first_row,
                              const float *raw, const float *values, int64_t at, hm_error *error) {
    if (isinf(raw[at]) || isinf(values[at]))
        hm_error_set(error, HM_BAD_INPUT, "%g is not a finite number", raw[at]);
    else
        hm_error_set(error, HM_BAD_INPUT,
                     "%.9g does not fit the %s units of \"%s\", which take 0 to 1%s; a `preprocess` step would mend "
                     "it: %s{binarize: {threshold: T}}",
                     raw[at], expected->units, expected->layer,
                     expected->preprocessing.count ? " after preprocessing" : "",
                     values[at] > 1 ? "{scale: LARGEST}, such as 255, or " : "");
    hm_error_prefix(error, "%s: row %" PRId64 ", column %" PRId64 " (counted from 0)", matrix->path,
                    first_row + at / matrix->encoding.columns, at % matrix->encoding.columns);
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
    const int64_t columns = matrix->encoding.columns, slab_rows = hm_divide_up(SLAB_VALUES, columns);
    float *raw = HM_NEW(scratch, float, slab_rows *columns), *row = HM_NEW(scratch, float, columns);
    float *values = expected->preprocessing.count ? HM_NEW(scratch, float, slab_rows *columns) : raw;
    HM_TRY(hm_arena_check(scratch, error));
    HM_TRY(widen(matrix, matrix->encoding, 0, row, error));
    float largest = 0; /* of the raw values, as far as it is needed: until it passes 1 */
    for (int64_t first = 0; first < matrix->rows; first += slab_rows) {
        const int64_t rows = hm_min(slab_rows, matrix->rows - first);
        HM_TRY(hm_reader_next(reader, raw, rows, error));
        if (values != raw) {
            for (int64_t i = 0; largest <= 1 && i < rows * columns; i++) largest = raw[i] > largest ? raw[i] : largest;
            memcpy(values, raw, (size_t)(rows * columns) * sizeof *values);
            hm_preprocess(expected->preprocessing, values, rows * columns);
        }
        hm_encoding needed = matrix->encoding;
        const int64_t outside = hm_survey(values, rows * columns, expected->domain, &needed);
        if (outside >= 0) return refuse_value(matrix, expected, first, raw, values, outside, error);
        if (needed.storage != matrix->encoding.storage || needed.has_gaps != matrix->encoding.has_gaps)
            HM_TRY(widen(matrix, needed, first, row, error));
        hm_encode(needed, values, rows, stored_row(matrix, first));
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
    matrix->domain = expected->domain;
    matrix->rows = matrix->shape.size[0];
    matrix->encoding.columns = hm_shape_product(&matrix->shape, 1);
    if (expected->columns && matrix->encoding.columns != expected->columns) {
        status = hm_fail(error, HM_BAD_INPUT,
                         "%s: each of its %" PRId64 " rows has %" PRId64 " values, but \"%s\" has %" PRId64 " units",
                         matrix->path, matrix->rows, matrix->encoding.columns, expected->layer, expected->columns);
        goto done;
    }
    status = read_rows(&scratch, reader, expected, matrix, error);
    if (status != HM_OK) goto done;
    matrix->draws = hm_preprocessing_draws(expected->preprocessing) && matrix->encoding.storage != HM_PACKED_BITS;
    matrix->fingerprint =
        XXH3_64bits_withSeed(matrix->values, (size_t)matrix->rows * hm_encoded_bytes(matrix->encoding),
                             (uint64_t)matrix->encoding.columns * 4 + matrix->encoding.storage);
done:
    if (status != HM_OK && source->place) hm_error_prefix(error, "%s", source->place);
    hm_reader_close(reader);
    hm_arena_free(&scratch);
    return status;
}

void hm_matrix_free(hm_matrix *matrix) { hm_arena_free(&matrix->memory); }
