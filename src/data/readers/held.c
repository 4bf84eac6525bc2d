#include "data/readers/held.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

hm_status hm_hold_dense(hm_reader *reader, const hm_shape *shape, const float *values, hm_error *error) {
    reader->dense = values;
    return hm_reader_set_shape(reader, shape, error);
}

hm_status hm_hold_sparse(hm_reader *reader, const hm_sparse *matrix, hm_error *error) {
    hm_sparse *copy = HM_NEW(&reader->arena, hm_sparse, 1);
    if (!copy) return hm_out_of_memory(error);
    *copy = *matrix;
    reader->sparse = copy;
    return hm_reader_set_shape(reader, &(hm_shape){2, {matrix->rows, matrix->columns}}, error);
}

hm_status hm_held_next(hm_reader *reader, float *values, int64_t rows, hm_error *error) {
    (void)error;
    const hm_sparse *sparse = reader->sparse;
    const int64_t columns = hm_shape_product(&reader->shape, 1), first = reader->rows_read;
    if (!sparse) {
        memcpy(values, reader->dense + first * columns, (size_t)(rows * columns) * sizeof *values);
        return HM_OK;
    }
    memset(values, 0, (size_t)(rows * columns) * sizeof *values);
    for (int64_t r = 0; r < rows; r++)
        for (int64_t at = sparse->starts[first + r]; at < sparse->starts[first + r + 1]; at++)
            values[r * columns + sparse->indices[at]] = sparse->values[at];
    return HM_OK;
}

typedef struct {
    int32_t column;
    float value;
} entry;

static int by_column(const void *a, const void *b) { return ((const entry *)a)->column - ((const entry *)b)->column; }

/* `spare` has room for the row. */
static void sort_row(int32_t *columns, float *values, int64_t count, entry *spare) {
    int64_t sorted = 1;
    while (sorted < count && columns[sorted - 1] <= columns[sorted]) sorted++;
    if (sorted >= count) return;
    for (int64_t i = 0; i < count; i++) spare[i] = (entry){columns[i], values[i]};
    qsort(spare, (size_t)count, sizeof *spare, by_column);
    for (int64_t i = 0; i < count; i++) {
        columns[i] = spare[i].column;
        values[i] = spare[i].value;
    }
}

/* `ends` has a zero for each row and one more. `spare` has room for all entries, but only a row's worth is touched. */
static void compress_rows(const hm_triplets *triplets, int64_t *ends, entry *spare, hm_sparse *matrix) {
    int32_t *columns = matrix->indices;
    float *values = matrix->values;
    for (int64_t i = 0; i < triplets->count; i++) ends[triplets->row[i] + 1]++;
    for (int64_t r = 0; r < triplets->rows; r++) ends[r + 1] += ends[r];
    for (int64_t i = 0; i < triplets->count; i++) {
        const int64_t at = ends[triplets->row[i]]++;
        columns[at] = triplets->column[i];
        values[at] = triplets->value[i];
    }
    for (int64_t r = 0, at = 0, kept = 0; r < triplets->rows; matrix->starts[++r] = kept) {
        sort_row(columns + at, values + at, ends[r] - at, spare);
        for (; at < ends[r]; at++) {
            const bool repeats = kept > matrix->starts[r] && columns[kept - 1] == columns[at];
            const float sum = (repeats ? values[kept - 1] : 0) + values[at];
            kept += !repeats;
            columns[kept - 1] = columns[at];
            values[kept - 1] = sum;
        }
    }
}

hm_status hm_hold_triplets(hm_reader *reader, const hm_triplets *triplets, hm_error *error) {
    const int64_t rows = triplets->rows, columns = triplets->columns, count = triplets->count;
    HM_TRY(hm_reader_set_shape(reader, &(hm_shape){2, {rows, columns}}, error));
    for (int64_t i = 0; i < count; i++)
        if (triplets->row[i] < 0 || triplets->row[i] >= rows || triplets->column[i] < 0 ||
            triplets->column[i] >= columns)
            return hm_reader_refuse(reader, error,
                                    "row %d, column %d (counted from 0) is outside its %" PRId64 " x %" PRId64,
                                    triplets->row[i], triplets->column[i], rows, columns);
    hm_arena scratch = {0}, *arena = &reader->arena;
    hm_sparse matrix = {rows, columns, HM_NEW(arena, int64_t, rows + 1), HM_NEW(arena, int32_t, count),
                        HM_NEW(arena, float, count)};
    int64_t *ends = HM_NEW(&scratch, int64_t, rows + 1);
    entry *spare = HM_NEW(&scratch, entry, count);
    const bool fits = !arena->failed && !scratch.failed;
    if (fits) compress_rows(triplets, ends, spare, &matrix);
    hm_arena_free(&scratch);
    return fits ? hm_hold_sparse(reader, &matrix, error) : hm_out_of_memory(error);
}
