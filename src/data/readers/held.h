/* The rest of a format that is read whole when it is opened. Its arrays must last as long as the reader. */
#pragma once
#include "data/readers/format.h"

/* In place of hm_reader_set_shape. `values` is row-major. */
HM_MUST_CHECK hm_status hm_hold_dense(hm_reader *reader, const hm_shape *shape, const float *values, hm_error *error);
/* Likewise, for a matrix that keeps to the rules of hm_sparse. */
HM_MUST_CHECK hm_status hm_hold_sparse(hm_reader *reader, const hm_sparse *matrix, hm_error *error);
/* The `next` of such a format. */
HM_MUST_CHECK hm_status hm_held_next(hm_reader *reader, float *values, int64_t rows, hm_error *error);

/* Entries in any order. */
typedef struct {
    int64_t rows, columns, count;
    const int32_t *row, *column;
    const float *value;
} hm_triplets;

/* Refuses an entry outside the matrix, and adds up repeated ones, as SciPy does. */
HM_MUST_CHECK hm_status hm_hold_triplets(hm_reader *reader, const hm_triplets *triplets, hm_error *error);

/* The entries of a sparse matrix, as they are found. */
typedef struct {
    int32_t *row, *column;
    float *value;
    int64_t count;
} hm_entries;

/* The caller checks the arena. */
static inline hm_entries hm_entries_new(hm_arena *arena, int64_t most) {
    return (hm_entries){HM_NEW(arena, int32_t, most), HM_NEW(arena, int32_t, most), HM_NEW(arena, float, most), 0};
}

static inline void hm_entries_add(hm_entries *entries, int64_t row, int64_t column, float value) {
    entries->row[entries->count] = (int32_t)row;
    entries->column[entries->count] = (int32_t)column;
    entries->value[entries->count++] = value;
}

HM_MUST_CHECK static inline hm_status hm_hold_entries(hm_reader *reader, const hm_entries *entries, int64_t rows,
                                                      int64_t columns, hm_error *error) {
    const hm_triplets triplets = {rows, columns, entries->count, entries->row, entries->column, entries->value};
    return hm_hold_triplets(reader, &triplets, error);
}
