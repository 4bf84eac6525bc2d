/* The source keys `columns` and `names`, for any format. */
#pragma once
#include "data/readers/format.h"

/* One of `count` columns, by its name or its index; a negative index counts from the end. `names` may be none. */
HM_MUST_CHECK hm_status hm_find_column(hm_reader *reader, const char *text, hm_strings names, int64_t count,
                                       int64_t *column, hm_error *error);

typedef struct {
    int32_t *items;
    int64_t count;
} hm_column_list;

/* The distinct columns that the source asks for, in its order, or else all. */
HM_MUST_CHECK hm_status hm_list_columns(hm_reader *reader, hm_strings names, int64_t count, hm_column_list *list,
                                        hm_error *error);

/* Once the format is open: names the columns, and narrows the reader to those asked for, unless the format has. */
HM_MUST_CHECK hm_status hm_choose_columns(hm_reader *reader, hm_error *error);
/* In place of the format's `next`, for a reader that this has narrowed. */
HM_MUST_CHECK hm_status hm_narrowed_next(hm_reader *reader, float *values, int64_t rows, hm_error *error);
