#include "data/readers/sparse_parts.h"

#include "data/readers/convert.h"

static bool lists_integers(const hm_raw_array *array) {
    return array->shape.axes == 1 && (array->element.kind == HM_SIGNED || array->element.kind == HM_UNSIGNED);
}

static int64_t integer_at(const hm_raw_array *array, int64_t index) {
    return hm_integer_at(array->element, array->elements, index);
}

/* What does not fit is outside any matrix. */
static int32_t index_at(const hm_raw_array *array, int64_t index) {
    return (int32_t)hm_max(INT32_MIN, hm_min(INT32_MAX, integer_at(array, index)));
}

/* Negative if the parts do not agree. */
static int64_t count_entries(const hm_sparse_parts *parts) {
    if (parts->values.shape.axes != 1 || !lists_integers(&parts->indices) || !lists_integers(&parts->lines)) return -1;
    const int64_t room = hm_min(parts->values.shape.size[0], parts->indices.shape.size[0]);
    const int64_t lines = parts->lines.shape.size[0];
    if (parts->order == HM_BY_ENTRIES)
        return lines == parts->values.shape.size[0] && lines == parts->indices.shape.size[0] ? lines : -1;
    if (lines != parts->shape.size[parts->order == HM_BY_COLUMNS] + 1 || integer_at(&parts->lines, 0) != 0) return -1;
    int64_t count = 0;
    for (int64_t line = 1; line < lines; line++) {
        const int64_t end = integer_at(&parts->lines, line);
        if (end < count || end > room) return -1;
        count = end;
    }
    return count;
}

static hm_status hold_entries(hm_reader *reader, hm_arena *scratch, const hm_sparse_parts *parts, int64_t count,
                              hm_error *error) {
    int32_t *lines = HM_NEW(scratch, int32_t, count), *indices = HM_NEW(scratch, int32_t, count);
    float *values = HM_NEW(scratch, float, count);
    HM_TRY(hm_arena_check(scratch, error));
    hm_convert(reader, parts->values.element, parts->values.elements, (size_t)count, values);
    for (int64_t i = 0, line = -1, end = 0; i < count; i++) {
        while (parts->order != HM_BY_ENTRIES && i == end) end = integer_at(&parts->lines, ++line + 1);
        lines[i] = parts->order == HM_BY_ENTRIES ? index_at(&parts->lines, i) : (int32_t)line;
        indices[i] = index_at(&parts->indices, i);
    }
    const bool by_columns = parts->order == HM_BY_COLUMNS;
    const hm_triplets triplets = {parts->shape.size[0],         parts->shape.size[1],         count,
                                  by_columns ? indices : lines, by_columns ? lines : indices, values};
    return hm_hold_triplets(reader, &triplets, error);
}

hm_status hm_hold_sparse_parts(hm_reader *reader, const hm_sparse_parts *parts, hm_error *error) {
    if (parts->shape.axes != 2 || parts->shape.size[0] < 0 || parts->shape.size[1] < 0)
        return hm_reader_refuse(reader, error, "the shape of the sparse matrix is not two sizes");
    HM_TRY(hm_reader_set_shape(reader, &parts->shape, error));
    const int64_t count = count_entries(parts);
    if (count < 0)
        return hm_reader_refuse(reader, error, "the sparse matrix is damaged: its shape, values and indices disagree");
    hm_arena scratch = {0};
    const hm_status status = hold_entries(reader, &scratch, parts, count, error);
    hm_arena_free(&scratch);
    return status;
}
