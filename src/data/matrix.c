#include "data/matrix.h"

#include <inttypes.h>
#include <math.h>

#include "base/memory.h"
#include "data/streaming/disk.h"

static bool lists_values(hm_encoding encoding) { return encoding.storage != HM_PACKED_BITS || encoding.has_gaps; }

static hm_sparse entries_of(const hm_matrix *matrix) {
    int64_t *starts = matrix->values.bytes;
    int32_t *indices = (int32_t *)(starts + matrix->rows + 1);
    return (hm_sparse){matrix->rows, matrix->encoding.columns, starts, indices,
                       lists_values(matrix->encoding) ? (float *)(indices + matrix->entries) : NULL};
}

static void *encoded_row(const hm_matrix *matrix, int64_t row) {
    return (char *)matrix->values.bytes + (size_t)row * hm_encoded_bytes(matrix->encoding);
}

hm_row hm_matrix_row(const hm_matrix *matrix, int64_t row) {
    if (row < 0) return (hm_row){0};
    if (!matrix->is_sparse) return (hm_row){.encoded = encoded_row(matrix, row)};
    const hm_sparse sparse = entries_of(matrix);
    return hm_sparse_row(&sparse, row);
}

int64_t hm_matrix_gap_count(const hm_matrix *matrix, int64_t row) {
    if (matrix->disk && row >= 0) return matrix->disk->gaps ? matrix->disk->gaps[row] : 0;
    return hm_row_gap_count(matrix->encoding, hm_matrix_row(matrix, row));
}

static hm_status refuse_size(const hm_matrix *matrix, hm_error *error) {
    return hm_fail(error, HM_BAD_INPUT, "%" PRId64 " rows of %" PRId64 " values do not fit in memory%s", matrix->rows,
                   matrix->encoding.columns,
                   matrix->is_sparse ? ""
                                     : "; `harmonium convert` writes a dense array as a file that streams, once it is "
                                       "above data.memory");
}

hm_status hm_matrix_recode(hm_matrix *matrix, hm_encoding encoding, int64_t filled, hm_error *error) {
    if (matrix->values.bytes && !matrix->is_sparse && encoding.storage == matrix->encoding.storage &&
        encoding.has_gaps == matrix->encoding.has_gaps)
        return HM_OK;
    hm_matrix old = *matrix;
    matrix->values = (hm_pool){0};
    matrix->is_sparse = false;
    matrix->encoding = encoding;
    float *row = HM_NEW(&old.values.own, float, encoding.columns);
    const bool fits = row && (double)matrix->rows * (double)hm_encoded_bytes(encoding) <= (double)hm_usable_memory() &&
                      hm_pool_allocate(&matrix->values, (size_t)matrix->rows, hm_encoded_bytes(encoding));
    for (int64_t r = 0; fits && r < filled; r++) {
        hm_row_values(old.encoding, hm_matrix_row(&old, r), NAN, row);
        hm_encode(encoding, row, 1, encoded_row(matrix, r));
    }
    hm_pool_free(&old.values);
    return fits ? HM_OK : refuse_size(matrix, error);
}

hm_status hm_matrix_append(hm_matrix *matrix, hm_encoding encoding, const float *values, hm_range rows,
                           hm_error *error) {
    HM_TRY(hm_matrix_recode(matrix, encoding, rows.first, error));
    hm_encode(encoding, values, rows.count, encoded_row(matrix, rows.first));
    return HM_OK;
}

hm_status hm_matrix_take_entries(hm_matrix *matrix, hm_encoding encoding, const hm_sparse *sparse, hm_error *error) {
    matrix->is_sparse = true;
    matrix->encoding = encoding;
    for (int64_t at = 0; at < sparse->starts[sparse->rows]; at++) matrix->entries += sparse->values[at] != 0;
    const size_t size = (size_t)((matrix->rows + 1) * 8 + matrix->entries * (lists_values(encoding) ? 8 : 4));
    if (!hm_pool_allocate(&matrix->values, size, 1)) return refuse_size(matrix, error);
    const hm_sparse own = entries_of(matrix);
    for (int64_t r = 0, kept = 0; r < matrix->rows; own.starts[++r] = kept)
        for (int64_t at = sparse->starts[r]; at < sparse->starts[r + 1]; at++) {
            if (sparse->values[at] == 0) continue;
            if (own.values) own.values[kept] = sparse->values[at];
            own.indices[kept++] = sparse->indices[at];
        }
    if (size < (size_t)matrix->rows * hm_encoded_bytes(encoding)) return HM_OK;
    return hm_matrix_recode(matrix, encoding, matrix->rows, error);
}

void hm_matrix_free(hm_matrix *matrix) {
    if (matrix->disk) hm_disk_close(matrix->disk);
    matrix->disk = NULL;
    hm_reader_close(matrix->reader);
    matrix->reader = NULL;
    hm_pool_free(&matrix->values);
    hm_pool_free(&matrix->texts);
}
