/* One thread's way to the rows of a matrix that stays on disk: read, preprocessed and encoded. Every call is local. */
#pragma once
#include <stdatomic.h>

#include "data/intake.h"
#include "data/matrix.h"
#include "data/streaming/seeker.h"

typedef struct hm_wanted_row {
    int64_t row;   /* of the matrix; a negative one is passed over */
    int64_t place; /* where it goes, counted in rows */
} hm_wanted_row;

/* By row. */
void hm_sort_wanted(hm_wanted_row *wanted, int64_t count);

/* Starts with its seeker alone, and must not move. */
typedef struct {
    hm_seeker *seeker;
    hm_arena arena;
    const hm_matrix *matrix;
    hm_intake intake;
    hm_slab slab;
    int64_t *file_rows;
} hm_cursor;

/* In place of what it was before: for the matrix's steps, and its encoding so far. */
HM_MUST_CHECK hm_status hm_cursor_prepare(hm_cursor *cursor, const hm_matrix *matrix, const hm_expectation *expected,
                                          bool threaded, hm_error *error);
/* Sorts `wanted`. Gives up, with no error, soon after `*cancelled` is set; that may be NULL. */
HM_MUST_CHECK hm_status hm_cursor_read(hm_cursor *cursor, hm_wanted_row *wanted, int64_t count, void *encoded,
                                       const atomic_bool *cancelled, hm_error *error);
void hm_cursor_close(hm_cursor *cursor);
