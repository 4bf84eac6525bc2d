/* Sizes, shapes and element types of plain row-major arrays. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HM_COUNT(array) (sizeof(array) / sizeof *(array))

enum { HM_MAX_AXES = 6, HM_MOST_TRIALS = 1024 /* of a binomial unit */, HM_MOST_STATES = 65536 /* of a site */ };
enum { HM_MOST_RUNGS = 256 /* of a ladder */ };
enum { HM_LONGEST_ROW = INT16_MAX };    /* of counts: a chain may put all of its words in one int16 */
#define HM_MAX_UNITS (INT64_C(1) << 24) /* in a layer, and so in a row of data */
#define HM_MAX_ROWS INT64_C(2147483647)

typedef enum { HM_UINT8, HM_INT8, HM_UINT16, HM_INT16, HM_INT32, HM_INT64, HM_FLOAT32, HM_FLOAT64 } hm_scalar;

/* A row is one index of the first axis. */
typedef struct {
    int axes;
    int64_t size[HM_MAX_AXES];
} hm_shape;

/* Rows, chains or any other consecutive items. */
typedef struct {
    int64_t first, count;
} hm_range;

static inline int64_t hm_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t hm_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t hm_divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

static inline size_t hm_scalar_size(hm_scalar type) {
    return type <= HM_INT8 ? 1 : type <= HM_INT16 ? 2 : type == HM_INT32 || type == HM_FLOAT32 ? 4 : 8;
}

/* The product of the sizes from `axis` on: from 1, the values in a row. */
static inline int64_t hm_shape_product(const hm_shape *shape, int axis) {
    int64_t product = 1;
    for (; axis < shape->axes; axis++) product *= shape->size[axis];
    return product;
}
