/* One layer's rows of data, in memory in the smallest form that holds them, or on disk. */
#pragma once
#include "base/domain.h"
#include "cluster/node.h"
#include "data/encoding.h"
#include "job/job.h"

/* Starts as {0}. */
typedef struct {
    /* Of the file: */
    hm_source source;
    const char *path;
    const char *column_names, *words; /* see column_names.h */
    hm_strings ids;
    hm_shape row_shape;
    int64_t file_rows;
    uint64_t fingerprint;

    int steps;             /* of the layer's pipeline, that the values have been through */
    int64_t rows, patches; /* `patches` rows are made of each row of the file */
    hm_encoding encoding;
    hm_domain domain;
    bool draws; /* the values are probabilities from which to draw bits */

    /* Encoded rows; or if sparse, rows + 1 starts, `entries` indices and, unless they are all 1, as many floats. */
    hm_pool values;
    bool is_sparse;
    int64_t entries;
    struct hm_disk *disk; /* in place of those, where the values stay on disk */

    hm_cluster sharers;       /* the ranks that hold it together */
    hm_pool texts;            /* the names, words and ids */
    struct hm_reader *reader; /* on the first of those ranks, until it is read; or on each, with `disk` */
} hm_matrix;

/* Safe from any thread. Row -1 is missing. The first is not for a matrix on disk. */
hm_row hm_matrix_row(const hm_matrix *matrix, int64_t row);
int64_t hm_matrix_gap_count(const hm_matrix *matrix, int64_t row);

/* Local, for a matrix that is not shared yet. Makes it dense, in an encoding that holds its first `filled` rows. */
HM_MUST_CHECK hm_status hm_matrix_recode(hm_matrix *matrix, hm_encoding encoding, int64_t filled, hm_error *error);
/* Likewise. Sets the rows that follow those before, and needs an encoding that holds them all. */
HM_MUST_CHECK hm_status hm_matrix_append(hm_matrix *matrix, hm_encoding encoding, const float *values, hm_range rows,
                                         hm_error *error);
/* Likewise. Takes all its rows from entries that the encoding holds, and stays sparse if that is smaller. */
HM_MUST_CHECK hm_status hm_matrix_take_entries(hm_matrix *matrix, hm_encoding encoding, const hm_sparse *sparse,
                                               hm_error *error);

/* Collective over the ranks that share it. */
void hm_matrix_free(hm_matrix *matrix);
