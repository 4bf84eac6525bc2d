/* Whole arrays through the reader, for tests. */
#pragma once
#include "data/readers/reader.h"
#include "support/testing.h"

typedef struct {
    hm_shape shape;
    float *values; /* in the tests' arena */
} loaded;

static inline hm_status load(const char *path, const char *key, int64_t slab, loaded *array) {
    hm_reader *reader = NULL;
    *array = (loaded){0};
    const hm_reading reading = {.path = path, .key = key};
    HM_TRY(hm_reader_open(&reading, &reader, &error));
    array->shape = *hm_reader_shape(reader);
    const int64_t rows = array->shape.size[0], columns = hm_shape_product(&array->shape, 1);
    array->values = HM_NEW(&arena, float, (rows * columns));
    hm_status status = hm_arena_check(&arena, &error);
    for (int64_t row = 0; row < rows && status == HM_OK; row += slab)
        status = hm_reader_next(reader, array->values + row * columns, hm_min(slab, rows - row), &error);
    hm_reader_close(reader);
    return status;
}

#define assert_refused(path, key, words) assert_fails(load(path, key, 1000, &(loaded){0}), HM_BAD_INPUT, words)

/* The file must hold these values, bit for bit. Returns its shape. */
static inline hm_shape assert_holds(const char *path, const char *key, int64_t slab, const float *values,
                                    int64_t count) {
    loaded array;
    assert_ok(load(path, key, slab, &array));
    ck_assert_int_eq(hm_shape_product(&array.shape, 0), count);
    ck_assert_mem_eq(array.values, values, (size_t)count * sizeof *values);
    return array.shape;
}
