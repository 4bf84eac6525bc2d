/* One layer's rows of data, preprocessed and in memory, in the smallest form that holds them. */
#pragma once
#include "base/domain.h"
#include "data/encoding.h"
#include "data/preprocess.h"

/* Starts as {0}. */
typedef struct {
    const char *path;
    const char *column_names; /* see column_names.h */
    hm_strings files;         /* all that were read besides `path`: those of a glob, folder or list, and `names` */
    hm_shape shape;
    int64_t rows, patches; /* `patches` rows are made of each row of the file; 0 stands for 1 */
    hm_encoding encoding;
    hm_domain domain;
    bool draws; /* the values are probabilities from which to draw bits */
    uint64_t fingerprint;
    void *values;
    hm_arena memory; /* holds `values` alone */
} hm_matrix;

/* What a file must hold. */
typedef struct {
    const char *layer, *units;
    hm_domain domain;
    int64_t columns; /* 0 for any number */
    hm_preprocessing preprocessing;
} hm_expectation;

/* Local. Every value must be in the domain after preprocessing. Free the matrix even on failure. */
HM_MUST_CHECK hm_status hm_matrix_read(hm_arena *arena, const hm_source *source, const hm_expectation *expected,
                                       hm_matrix *matrix, hm_error *error);
void hm_matrix_free(hm_matrix *matrix);

/* Row -1 is missing. */
hm_row hm_matrix_row(const hm_matrix *matrix, int64_t row);
