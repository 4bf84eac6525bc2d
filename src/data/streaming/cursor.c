#include "data/streaming/cursor.h"

#include <stdlib.h>

enum { PLANNED_ROWS = 1 << 15 };

static int by_row(const void *left, const void *right) {
    const hm_wanted_row *a = left, *b = right;
    return (a->row > b->row) - (a->row < b->row);
}

void hm_sort_wanted(hm_wanted_row *wanted, int64_t count) {
    int64_t sorted = 1;
    while (sorted < count && wanted[sorted - 1].row <= wanted[sorted].row) sorted++;
    if (sorted < count) qsort(wanted, (size_t)count, sizeof *wanted, by_row);
}

void hm_cursor_close(hm_cursor *cursor) {
    hm_seeker_close(cursor->seeker);
    hm_arena_free(&cursor->arena);
}

hm_status hm_cursor_prepare(hm_cursor *cursor, const hm_matrix *matrix, const hm_expectation *expected, bool threaded,
                            hm_error *error) {
    hm_arena *arena = &cursor->arena;
    hm_arena_free(arena);
    const int64_t columns = hm_shape_product(&matrix->row_shape, 0);
    const bool any_shape = matrix->steps && hm_pipeline_takes_any_shape(expected->pipeline);
    cursor->matrix = matrix;
    cursor->intake = hm_intake_new(arena, expected, (hm_range){0, matrix->steps}, columns, threaded);
    cursor->intake.encoding = hm_wider_encoding(cursor->intake.encoding, matrix->encoding);
    cursor->slab =
        (hm_slab){HM_NEW(arena, float, (cursor->intake.most_rows * columns)), .columns = columns,
                  .shape = any_shape ? &matrix->row_shape : NULL, .ids = matrix->ids.count ? matrix->ids.items : NULL};
    cursor->file_rows = HM_NEW(arena, int64_t, PLANNED_ROWS);
    return hm_arena_check(arena, error);
}

/* Plans the file's rows behind as many wanted ones as there is room for. Returns how many it has planned. */
static int64_t plan(hm_cursor *cursor, const hm_wanted_row *wanted, const hm_wanted_row *end) {
    int64_t count = 0;
    for (; wanted < end && count < PLANNED_ROWS; wanted++) {
        const int64_t row = wanted->row / cursor->matrix->patches;
        if (count == 0 || cursor->file_rows[count - 1] != row) cursor->file_rows[count++] = row;
    }
    hm_seeker_plan(cursor->seeker, cursor->file_rows, (hm_range){0, count});
    return count;
}

/* Reads the next rows of the plan, and moves `*wanted` past those that are made of them. */
static hm_status read_slab(hm_cursor *cursor, hm_range planned, const hm_wanted_row **wanted, const hm_wanted_row *end,
                           char *encoded, hm_error *error) {
    const hm_encoding encoding = cursor->matrix->encoding;
    const int64_t patches = cursor->matrix->patches, bytes = (int64_t)hm_encoded_bytes(encoding);
    const float *values = NULL;
    hm_slab slab = cursor->slab;
    slab.list = cursor->file_rows + planned.first;
    slab.rows = (hm_range){slab.list[0], planned.count};
    HM_TRY(hm_seeker_next(cursor->seeker, slab.values, planned.count, error));
    HM_TRY(hm_intake_again(&cursor->intake, &slab, &values, error));
    for (int64_t r = 0; r < planned.count; r++)
        for (; *wanted < end && (*wanted)->row < (slab.list[r] + 1) * patches; ++*wanted) {
            const int64_t made = (*wanted)->row + (r - slab.list[r]) * patches;
            hm_encode(encoding, values + made * encoding.columns, 1, encoded + (*wanted)->place * bytes);
        }
    return HM_OK;
}

hm_status hm_cursor_read(hm_cursor *cursor, hm_wanted_row *wanted, int64_t count, void *encoded,
                         const atomic_bool *cancelled, hm_error *error) {
    const int64_t most = cursor->intake.most_rows;
    const hm_wanted_row *next = wanted, *end = wanted + count;
    hm_sort_wanted(wanted, count);
    while (next < end && next->row < 0) next++;
    while (next < end)
        for (int64_t done = 0, planned = plan(cursor, next, end); done < planned; done += most) {
            if (cancelled && *cancelled) return HM_OK;
            HM_TRY(read_slab(cursor, (hm_range){done, hm_min(most, planned - done)}, &next, end, encoded, error));
        }
    return HM_OK;
}
