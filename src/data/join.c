#include "data/join.h"

#include <inttypes.h>

#include "data/readers/text/dictionary.h"

#define refuse(matrix, error, format, ...)                                                                             \
    hm_fail(error, HM_BAD_INPUT, "%s: %s " format, (matrix)->source.place, (matrix)->path, __VA_ARGS__)

/* Numbers each id by its row. */
static hm_status index_ids(hm_dictionary *index, hm_strings ids, hm_error *error) {
    for (int row = 0; row < ids.count; row++) {
        const int32_t earlier = hm_dictionary_add(index, hm_span_of(ids.items[row]));
        if (earlier < 0) return hm_out_of_memory(error);
        if (earlier < row)
            return hm_fail(error, HM_BAD_INPUT,
                           "rows %d and %d (counted from 0) both have the id \"%s\", so it cannot be joined on ids",
                           earlier, row, ids.items[row]);
    }
    return HM_OK;
}

static hm_status pair_by_row(hm_dataset *data, hm_error *error) {
    for (int layer = 0; layer < data->layer_count; layer++) {
        const hm_matrix *matrix = data->matrices[layer];
        if (!matrix) continue;
        if (data->rows && data->rows != matrix->file_rows)
            return refuse(matrix, error,
                          "has %" PRId64 " rows, but the file before it has %" PRId64
                          "; to pair them on ids, give each source an `id`",
                          matrix->file_rows, data->rows);
        data->rows = data->records = matrix->file_rows;
    }
    return HM_OK;
}

static hm_status unite_ids(const hm_dataset *data, hm_dictionary *all, hm_words *ids, hm_error *error) {
    for (int layer = 0; layer < data->layer_count; layer++) {
        const hm_matrix *matrix = data->matrices[layer];
        if (matrix && !matrix->ids.count)
            return refuse(matrix, error, "has no ids, %s",
                          "and the other inputs' ids differ, so its rows cannot be paired; give its source an `id`");
        for (int row = 0; matrix && row < matrix->ids.count; row++) {
            const int32_t record = hm_dictionary_add(all, hm_span_of(matrix->ids.items[row]));
            if (record < 0) return hm_out_of_memory(error);
            if (record == ids->count) hm_words_add(ids, matrix->ids.items[row]);
        }
    }
    return hm_arena_check(ids->arena, error);
}

static hm_status place_rows(const hm_matrix *matrix, const hm_dictionary *all, int32_t *join, hm_error *error) {
    for (int record = 0; record < all->words.count; record++) join[record] = -1;
    for (int row = 0; row < matrix->ids.count; row++) {
        int32_t *place = &join[hm_dictionary_find(all, hm_span_of(matrix->ids.items[row]))];
        if (*place >= 0)
            return refuse(matrix, error, "has the id \"%s\" in rows %d and %d (counted from 0), so it cannot be joined",
                          matrix->ids.items[row], *place, row);
        *place = row;
    }
    return HM_OK;
}

static bool shares_an_id(const hm_dataset *data, int layer) {
    for (int other = 0; other < data->layer_count; other++)
        for (int record = 0; other != layer && data->joins[other] && record < data->ids.count; record++)
            if (data->joins[layer][record] >= 0 && data->joins[other][record] >= 0) return true;
    return false;
}

static hm_status join_on_ids(hm_arena *arena, hm_dictionary *all, hm_dataset *data, hm_error *error) {
    hm_words ids = {.arena = arena};
    const int32_t **joins = HM_NEW(arena, const int32_t *, data->layer_count);
    if (!joins) return hm_out_of_memory(error);
    HM_TRY(unite_ids(data, all, &ids, error));
    for (int layer = 0; layer < data->layer_count; layer++) {
        if (!data->matrices[layer]) continue;
        int32_t *join = HM_NEW(arena, int32_t, ids.count);
        HM_TRY(hm_arena_check(arena, error));
        HM_TRY(place_rows(data->matrices[layer], all, join, error));
        joins[layer] = join;
    }
    data->rows = data->records = ids.count;
    data->ids = (hm_strings){ids.items, ids.count};
    data->joins = joins;
    for (int layer = data->layer_count - 1; layer >= 0; layer--)
        if (data->matrices[layer] && !shares_an_id(data, layer))
            return refuse(data->matrices[layer], error,
                          "shares no id with another input; its first is \"%s\", and ids must match letter for letter",
                          data->matrices[layer]->ids.items[0]);
    return HM_OK;
}

hm_status hm_join(hm_arena *arena, hm_dataset *data, hm_error *error) {
    bool aligned = true;
    for (int layer = 0; layer < data->layer_count; layer++) {
        const hm_matrix *matrix = data->matrices[layer];
        if (!matrix || !matrix->ids.count) continue;
        if (data->ids.count) aligned &= hm_same_strings(data->ids, matrix->ids);
        data->ids = matrix->ids;
    }
    if (aligned) return pair_by_row(data, error);
    hm_arena scratch = {0};
    const hm_status status = join_on_ids(arena, &(hm_dictionary){.words.arena = &scratch}, data, error);
    hm_arena_free(&scratch);
    return status;
}

hm_status hm_count_patches(hm_dataset *data, hm_error *error) {
    data->patches = 1;
    for (int layer = 0; layer < data->layer_count; layer++) {
        const hm_matrix *matrix = data->matrices[layer];
        if (!matrix || matrix->patches == 1) continue;
        if (data->patches > 1 && data->patches != matrix->patches)
            return refuse(matrix, error, "is cut into %" PRId64 " patches a row, but another input into %" PRId64,
                          matrix->patches, data->patches);
        data->patches = matrix->patches;
    }
    data->rows *= data->patches;
    if (data->rows <= HM_MAX_ROWS) return HM_OK;
    return hm_fail(error, HM_BAD_INPUT, "%" PRId64 " patches are more than the limit of 2^31 - 1 rows", data->rows);
}

static hm_status look_up(hm_dictionary *index, hm_strings wanted, hm_strings ids, int32_t *found, hm_error *error) {
    HM_TRY(index_ids(index, ids, error));
    for (int record = 0; record < wanted.count; record++) {
        found[record] = hm_dictionary_find(index, hm_span_of(wanted.items[record]));
        if (found[record] < 0)
            return hm_fail(error, HM_BAD_INPUT, "has no row with the id \"%s\"", wanted.items[record]);
    }
    return HM_OK;
}

hm_status hm_find_records(const hm_dataset *data, int64_t records, hm_strings ids, int64_t rows, int32_t *found,
                          hm_error *error) {
    if (ids.count && data->ids.count && !hm_same_strings(ids, data->ids)) {
        hm_arena scratch = {0};
        const hm_status status = look_up(&(hm_dictionary){.words.arena = &scratch}, data->ids, ids, found, error);
        hm_arena_free(&scratch);
        return status;
    }
    if (!ids.count && data->joins && !data->is_paired_by_class)
        return hm_fail(error, HM_BAD_INPUT, "has no ids, but the inputs are joined on theirs; give its source an `id`");
    if (rows != records)
        return hm_fail(error, HM_BAD_INPUT,
                       "has %" PRId64 " rows, but must have one for each of the %" PRId64 " rows in the data's files",
                       rows, records);
    for (int32_t record = 0; record < records; record++) found[record] = record;
    return HM_OK;
}
