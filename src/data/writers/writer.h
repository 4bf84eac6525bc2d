/* Results for users, a slab of rows at a time: .npy, .h5, .csv, .png, .fasta or .txt, by the file's name.
 * The file appears whole or not at all. Every call is local. */
#pragma once
#include <stdbool.h>

#include "base/error.h"
#include "base/shape.h"
#include <harmonium/string_list.h>

typedef struct hm_writer hm_writer;

/* Pointers must stay valid until the writer is closed. */
typedef struct {
    const char *name;           /* the HDF5 dataset is /NAME; CSV columns are row or id, NAME_0, NAME_1, ... */
    const char *const *columns; /* if not NULL, the CSV columns' own names */
    hm_scalar type;             /* HM_FLOAT32 or HM_FLOAT64 */
    hm_shape shape;             /* rows first */
    double white;               /* in a picture; NaN to span the values; 0 if the rows are not pictures */
    hm_strings ids; /* for CSV and HDF5: none, or each for an equal run of rows, such as the samples of one input */
    /* For CSV, FASTA and text: none, or what the values of these columns are indices of. */
    hm_strings words;
    hm_range word_columns;
    bool counts_columns; /* for text: a value says how often the row has its column's name */
} hm_result;

/* Whether it is named as text, which holds words and not numbers. Accepts NULL. */
bool hm_is_file_of_words(const char *path);

/* HM_BAD_INPUT if the name is of no known format, the result does not fit the format, or the folder is missing. */
HM_MUST_CHECK hm_status hm_writer_open(const char *path, const hm_result *result, hm_writer **writer, hm_error *error);
HM_MUST_CHECK hm_status hm_writer_append(hm_writer *writer, const void *values, int64_t rows, hm_error *error);
/* After the last row. */
HM_MUST_CHECK hm_status hm_writer_commit(hm_writer *writer, hm_error *error);
/* Accepts NULL. A file that was not committed is removed. */
void hm_writer_close(hm_writer *writer);
