/* One layer's rows of data, preprocessed and in memory, in the smallest form that holds them. */
#pragma once
#include "data/preprocess.h"

typedef enum {
    HM_PACKED_BITS, /* each row is whole 64-bit words */
    HM_BYTES,       /* multiples of 1 / 255 */
    HM_FLOATS,
} hm_storage;

/* Starts as {0}. */
typedef struct {
    const char *path;
    const char *column_names; /* see column_names.h */
    hm_strings files;         /* all that were read besides `path`: those of a glob, folder or list, and `names` */
    hm_shape shape;
    int64_t rows, columns;
    hm_storage storage;
    bool draws; /* the values are probabilities from which to draw bits */
    uint64_t fingerprint;
    void *values;
    hm_arena memory; /* holds `values` alone */
} hm_matrix;

/* What a file must hold. */
typedef struct {
    const char *layer, *units;
    int64_t columns; /* 0 for any number */
    hm_preprocessing preprocessing;
} hm_expectation;

/* Local. Every value must be from 0 to 1 after preprocessing. Free the matrix even on failure. */
HM_MUST_CHECK hm_status hm_matrix_read(hm_arena *arena, const hm_source *source, const hm_expectation *expected,
                                       hm_matrix *matrix, hm_error *error);
void hm_matrix_free(hm_matrix *matrix);

const void *hm_matrix_stored_row(const hm_matrix *matrix, int64_t row);
void hm_matrix_prefetch(const hm_matrix *matrix, int64_t row);
void hm_matrix_row(const hm_matrix *matrix, int64_t row, float *values);
