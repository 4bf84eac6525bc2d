#include "data/readers/columns.h"

#include <inttypes.h>

#include "data/readers/held.h"
#include "data/readers/text/number.h"
#include "job/words.h"

enum { SLAB_VALUES = 1 << 15 };

/* Of dense rows, as they are read. A sparse matrix is narrowed at once, and needs none of this. */
struct hm_narrowing {
    hm_column_list list;
    int64_t width, slab_rows;
    float *slab;
};

static int count_named(hm_strings names, const char *name, int64_t *column) {
    int found = 0;
    for (int i = 0; i < names.count; i++) {
        if (strcmp(names.items[i], name) != 0) continue;
        *column = i;
        found++;
    }
    return found;
}

hm_status hm_find_column(hm_reader *reader, const char *text, hm_strings names, int64_t count, int64_t *column,
                         hm_error *error) {
    const char *end = hm_scan_count(text + (*text == '-'), column);
    const bool is_index = end && !*end;
    if (is_index && *text == '-') *column = count - *column;
    if (is_index && *column >= 0 && *column < count) return HM_OK;
    const int found = count_named(names, text, column);
    if (found == 1) return HM_OK;
    if (found) return hm_reader_refuse(reader, error, "%d columns are named \"%s\"; give an index", found, text);
    if (is_index)
        return hm_reader_refuse(reader, error, "there is no column %s; they are 0 to %" PRId64, text, count - 1);
    return hm_reader_refuse(reader, error, "there is no column \"%s\"%s", text,
                            names.count ? hm_words_suggest(&reader->arena, names.items, text)
                                        : "; the columns have no names, so give indices or a range such as 2-5");
}

/* One column, FIRST..LAST, or with indices FIRST-LAST. Either end may be left out. */
static hm_status find_range(hm_reader *reader, const char *text, hm_strings names, int64_t count, hm_range *range,
                            hm_error *error) {
    int64_t last = count - 1, unused = 0;
    const char *digits_end = hm_scan_count(text, &unused), *dots = strstr(text, "..");
    const char *mark = dots ? dots : digits_end && *digits_end == '-' ? digits_end : NULL;
    *range = (hm_range){0, 1};
    if (!mark || count_named(names, text, &unused))
        return hm_find_column(reader, text, names, count, &range->first, error);
    const char *from = hm_span_copy(&reader->arena, (hm_span){text, mark}), *to = mark + (dots ? 2 : 1);
    if (*from) HM_TRY(hm_find_column(reader, from, names, count, &range->first, error));
    if (*to) HM_TRY(hm_find_column(reader, to, names, count, &last, error));
    range->count = last + 1 - range->first;
    return range->count > 0 ? HM_OK : hm_reader_refuse(reader, error, "the columns %s run backwards", text);
}

hm_status hm_list_columns(hm_reader *reader, hm_strings names, int64_t count, hm_column_list *list, hm_error *error) {
    const hm_strings asked = reader->reading->options.columns;
    *list = (hm_column_list){HM_NEW(&reader->arena, int32_t, count), 0};
    bool *taken = HM_NEW(&reader->arena, bool, count);
    if (!list->items || !taken) return hm_out_of_memory(error);
    for (int i = 0; i < hm_max(1, asked.count); i++) {
        hm_range range = {0, count};
        if (asked.count) HM_TRY(find_range(reader, asked.items[i], names, count, &range, error));
        for (int64_t column = range.first; column < range.first + range.count; column++) {
            if (taken[column]) return hm_reader_refuse(reader, error, "`columns` has column %" PRId64 " twice", column);
            taken[column] = true;
            list->items[list->count++] = (int32_t)column;
        }
    }
    return HM_OK;
}

static hm_status narrow_sparse(hm_reader *reader, hm_column_list list, hm_arena *scratch, hm_error *error) {
    const hm_sparse *all = reader->sparse;
    const int64_t most = all->starts[all->rows];
    int32_t *places = HM_NEW(scratch, int32_t, all->columns); /* counted from 1 */
    hm_entries entries = hm_entries_new(scratch, most);
    HM_TRY(hm_arena_check(scratch, error));
    for (int32_t i = 0; i < list.count; i++) places[list.items[i]] = i + 1;
    for (int64_t row = 0; row < all->rows; row++)
        for (int64_t at = all->starts[row]; at < all->starts[row + 1]; at++)
            if (places[all->indices[at]]) hm_entries_add(&entries, row, places[all->indices[at]] - 1, all->values[at]);
    return hm_hold_entries(reader, &entries, all->rows, list.count, error);
}

static hm_status narrow_dense(hm_reader *reader, hm_column_list list, hm_error *error) {
    struct hm_narrowing *self = reader->narrowing;
    const int64_t width = reader->shape.size[1], slab_rows = hm_divide_up(SLAB_VALUES, width);
    *self = (struct hm_narrowing){list, width, slab_rows, HM_NEW(&reader->arena, float, (slab_rows * width))};
    if (hm_reader_placement(reader)) {
        reader->placement.parts[0].columns = list.items;
        reader->placement.columns = list.count;
    }
    return hm_reader_set_shape(reader, &(hm_shape){2, {reader->shape.size[0], list.count}}, error);
}

/* For the length of this call, the format sees the reader as it left it. */
hm_status hm_narrowed_next(hm_reader *reader, float *values, int64_t rows, hm_error *error) {
    if (reader->sparse) return hm_held_next(reader, values, rows, error);
    const struct hm_narrowing *self = reader->narrowing;
    const int64_t first = reader->rows_read;
    hm_status status = HM_OK;
    reader->shape.size[1] = self->width;
    for (; status == HM_OK && reader->rows_read < first + rows; reader->rows_read += self->slab_rows) {
        const int64_t count = hm_min(self->slab_rows, first + rows - reader->rows_read);
        status = reader->format->next(reader, self->slab, count, error);
        for (int64_t row = 0; row < count; row++)
            for (int64_t i = 0; i < self->list.count; i++)
                *values++ = self->slab[row * self->width + self->list.items[i]];
    }
    reader->shape.size[1] = self->list.count;
    reader->rows_read = first;
    return status;
}

static hm_status narrow(hm_reader *reader, hm_error *error) {
    if (reader->shape.axes != 2)
        return hm_reader_refuse(reader, error, "`columns` needs an array with two axes, not %d", reader->shape.axes);
    hm_column_list list;
    HM_TRY(hm_list_columns(reader, reader->column_names, reader->shape.size[1], &list, error));
    hm_words names = {.arena = &reader->arena};
    for (int64_t i = 0; reader->column_names.count && i < list.count; i++)
        hm_words_add(&names, reader->column_names.items[list.items[i]]);
    const bool words_are_columns = reader->words.items == reader->column_names.items;
    reader->column_names = (hm_strings){names.items, names.count};
    if (words_are_columns) reader->words = reader->column_names;
    reader->narrowing = HM_NEW(&reader->arena, struct hm_narrowing, 1);
    if (!reader->narrowing) return hm_out_of_memory(error);
    hm_arena scratch = {0};
    const hm_status status =
        reader->sparse ? narrow_sparse(reader, list, &scratch, error) : narrow_dense(reader, list, error);
    hm_arena_free(&scratch);
    return status == HM_OK ? hm_arena_check(&reader->arena, error) : status;
}

hm_status hm_choose_columns(hm_reader *reader, hm_error *error) {
    const hm_strings names = hm_dictionary_words(&reader->names);
    const bool is_table_with_words = reader->has_chosen_columns && reader->words.count;
    const int64_t columns = hm_shape_product(&reader->shape, 1);
    bool used = !names.count || is_table_with_words;
    if (!used && names.count == columns) {
        reader->column_names = names;
        used = true;
    }
    if (reader->reading->options.columns.count && !reader->has_chosen_columns) HM_TRY(narrow(reader, error));
    if (used) return HM_OK;
    if (hm_shape_product(&reader->shape, 1) > 1 || reader->words.count)
        return hm_reader_refuse(reader, error, "it has %" PRId64 " columns, but %s has %d names", columns,
                                reader->reading->options.names, names.count);
    reader->words = names;
    return HM_OK;
}
