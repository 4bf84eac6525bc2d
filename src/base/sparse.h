/* A matrix in compressed sparse rows. */
#pragma once
#include "base/shape.h"

/* Row r is entries starts[r] to starts[r + 1], by ascending column, with no column twice. */
typedef struct {
    int64_t rows, columns;
    int64_t *starts;
    int32_t *indices;
    float *values;
} hm_sparse;
