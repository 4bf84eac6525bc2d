#include "data/splits.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "data/join.h"
#include "data/source.h"

static hm_status match_labels(hm_arena *scratch, hm_reader *reader, const float *values, const hm_dataset *data,
                              int64_t records, float *labels, hm_error *error) {
    const hm_shape *shape = hm_reader_shape(reader);
    int32_t *rows = HM_NEW(scratch, int32_t, records);
    if (!rows) return hm_out_of_memory(error);
    HM_TRY(hm_find_records(data, records, hm_reader_ids(reader), shape->size[0], rows, error));
    for (int64_t record = 0; record < records; record++) {
        labels[record] = values[rows[record]];
        if (!(fabsf(labels[record]) < 0x1p24F))
            return hm_fail(
                error, HM_BAD_INPUT, "row %d (counted from 0) %s", rows[record],
                isnan(labels[record])
                    ? "has no value"
                    : "is 2^24 or more, where numbers run together; give labels as words, and weights scaled down");
    }
    return HM_OK;
}

static hm_status read_labels(hm_arena *scratch, hm_reader *reader, const hm_dataset *data, int64_t records,
                             float *labels, hm_error *error) {
    const hm_shape *shape = hm_reader_shape(reader);
    const char *path = hm_reader_path(reader);
    if (hm_shape_product(shape, 1) != 1)
        return hm_fail(error, HM_BAD_INPUT,
                       "%s: is %" PRId64 " x %" PRId64 ", but must be one column for the %" PRId64 " rows", path,
                       shape->size[0], hm_shape_product(shape, 1), records);
    float *values = HM_NEW(scratch, float, shape->size[0]);
    if (!values) return hm_out_of_memory(error);
    HM_TRY(hm_reader_next(reader, values, shape->size[0], error));
    const hm_status status = match_labels(scratch, reader, values, data, records, labels, error);
    if (status != HM_OK) hm_error_prefix(error, "%s", path);
    return status;
}

/* The caller closes the reader. */
static hm_status open_labels(hm_arena *scratch, const hm_source *source, const hm_dataset *data, int64_t records,
                             bool are_words, float *labels, hm_reader **reader, hm_error *error) {
    hm_source any_words = *source;
    any_words.options.finds_words = are_words; /* only their equality matters */
    HM_TRY(hm_source_open(scratch, &any_words, 0, reader, error));
    const hm_status status = read_labels(scratch, *reader, data, records, labels, error);
    if (status != HM_OK) hm_error_prefix(error, "%s", source->place);
    return status;
}

hm_status hm_labels_read(const hm_source *source, const hm_dataset *data, int64_t records, bool are_words,
                         float *labels, hm_error *error) {
    hm_arena scratch = {0};
    hm_reader *reader = NULL;
    const hm_status status = open_labels(&scratch, source, data, records, are_words, labels, &reader, error);
    hm_reader_close(reader);
    hm_arena_free(&scratch);
    return status;
}

static hm_status name_classes(const hm_reader *reader, const float *labels, int64_t records, hm_dictionary *names,
                              int32_t *classes, hm_error *error) {
    const hm_strings words = hm_reader_uses_words(reader) ? hm_reader_words(reader) : (hm_strings){0};
    for (int64_t record = 0; record < records; record++) {
        const double label = labels[record];
        const bool is_word = label >= 0 && label < words.count && label == floor(label);
        char number[32];
        snprintf(number, sizeof number, "%.9g", label == 0 ? 0 : label); /* never -0 */
        classes[record] = hm_dictionary_add(names, hm_span_of(is_word ? words.items[(int)label] : number));
        if (classes[record] < 0) return hm_out_of_memory(error);
    }
    return HM_OK;
}

hm_status hm_classes_read(const hm_source *source, const hm_dataset *data, int64_t records, hm_dictionary *names,
                          int32_t *classes, hm_error *error) {
    hm_arena scratch = {0};
    hm_reader *reader = NULL;
    float *labels = HM_NEW(&scratch, float, records);
    if (!labels) return hm_out_of_memory(error);
    hm_status status = open_labels(&scratch, source, data, records, true, labels, &reader, error);
    if (status == HM_OK) status = name_classes(reader, labels, records, names, classes, error);
    hm_reader_close(reader);
    hm_arena_free(&scratch);
    return status;
}

typedef struct {
    float group, stratum;
    int64_t row;
} member;

/* Rows that go together: members [first, first + size). */
typedef struct {
    float stratum;
    int64_t rank, first, size;
} group;

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int by_group(const void *left, const void *right) {
    const member *a = left, *b = right;
    return a->group != b->group ? COMPARE(a->group, b->group) : COMPARE(a->stratum, b->stratum);
}

static int by_stratum(const void *left, const void *right) {
    const group *a = left, *b = right;
    return a->stratum != b->stratum ? COMPARE(a->stratum, b->stratum) : COMPARE(a->rank, b->rank);
}

/* Of members that are sorted by stratum. */
static float commonest_stratum(const member *members, int64_t count) {
    float commonest = members[0].stratum;
    for (int64_t start = 0, end = 0, longest = 0; start < count; start = end) {
        while (end < count && members[end].stratum == members[start].stratum) end++;
        if (end - start > longest) commonest = members[start].stratum;
        longest = hm_max(longest, end - start);
    }
    return commonest;
}

/* Returns how many there are, sorted by stratum and at random within it. */
static int64_t make_groups(const hm_dataset *data, hm_split_labels labels, hm_key key, member *members, group *groups) {
    for (int64_t row = 0; row < data->rows; row++) {
        const int64_t stored = hm_dataset_record(data, row);
        members[row] =
            (member){labels.groups ? labels.groups[stored] : 0, labels.strata ? labels.strata[stored] : 0, row};
    }
    if (labels.groups) qsort(members, (size_t)data->rows, sizeof *members, by_group);
    int64_t count = 0;
    for (int64_t start = 0, end = 1; start < data->rows; start = end++) {
        while (labels.groups && end < data->rows && members[end].group == members[start].group) end++;
        groups[count++] = (group){commonest_stratum(members + start, end - start), 0, start, end - start};
    }
    for (int64_t i = 0; i < count; i++) groups[i].rank = hm_permute(key, count, i);
    qsort(groups, (size_t)count, sizeof *groups, by_stratum);
    return count;
}

/* A group stands at a point within its own stretch of rows. That point moves on by the golden ratio from class to
 * class, so classes too small to divide are still dealt out evenly. */
static void place_groups(const member *members, const group *groups, int64_t count, double *places) {
    double point = 0.5;
    for (int64_t start = 0, end = 0; start < count; start = end) {
        int64_t rows = 0, before = 0;
        for (; end < count && groups[end].stratum == groups[start].stratum; end++) rows += groups[end].size;
        for (const group *each = groups + start; each < groups + end; before += each++->size)
            for (int64_t i = each->first; i < each->first + each->size; i++)
                places[members[i].row] = ((double)before + point * (double)each->size) / (double)rows;
        point = fmod(point + 0.6180339887498949, 1);
    }
}

static hm_status divide(hm_arena *arena, hm_dataset *data, const double *places, double low, double high,
                        hm_dataset *held, hm_error *error) {
    int64_t count = 0;
    for (int64_t row = 0; row < data->rows; row++) count += places[row] >= low && places[row] < high;
    int64_t *taken = HM_NEW(arena, int64_t, count), *left = HM_NEW(arena, int64_t, data->rows - count);
    HM_TRY(hm_arena_check(arena, error));
    for (int64_t row = 0, taken_count = 0; row < data->rows; row++)
        if (places[row] >= low && places[row] < high)
            taken[taken_count++] = hm_dataset_record(data, row);
        else
            left[row - taken_count] = hm_dataset_record(data, row);
    *held = *data;
    held->rows = count;
    held->subset = taken;
    data->rows -= count;
    data->subset = left;
    return HM_OK;
}

hm_status hm_hold_out(hm_arena *arena, hm_dataset *data, hm_split_labels labels, double low, double high, hm_key key,
                      hm_dataset *held, hm_error *error) {
    hm_arena scratch = {0};
    member *members = HM_NEW(&scratch, member, data->rows);
    group *groups = HM_NEW(&scratch, group, data->rows);
    double *places = HM_NEW(&scratch, double, data->rows);
    hm_status status = hm_arena_check(&scratch, error);
    if (status == HM_OK) {
        place_groups(members, groups, make_groups(data, labels, key, members, groups), places);
        status = divide(arena, data, places, low, high, held, error);
    }
    hm_arena_free(&scratch);
    return status;
}
