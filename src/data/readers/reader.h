/* Arrays from users' files, in order, a slab of rows at a time. The format is known by content, not by name.
 * Messages start with the file's name. Every call is local. */
#pragma once
#include "base/error.h"
#include "base/sparse.h"
#include "job/read_options.h"

typedef struct hm_reader hm_reader;

/* What to read. All but `path` may be left at 0. */
typedef struct {
    const char *path; /* a file, a folder, a glob, or a pattern with {id} */
    const char *key;  /* an array in a file of several; not needed where the file holds one */
    /* How many values a row is known to have. Formats that do not state their width, such as svmlight, take it. */
    int64_t width;
    hm_read_options options;
    bool any_shapes; /* several files may differ in the sizes of their rows, though not in the number of axes */
    bool is_part;    /* of several files, so `path` is just a file; only several.c sets this */
} hm_reading;

/* The reading must outlive the reader. */
HM_MUST_CHECK hm_status hm_reader_open(const hm_reading *reading, hm_reader **reader, hm_error *error);
/* At least one axis and one row; at most HM_MAX_ROWS rows of HM_MAX_UNITS values. */
const hm_shape *hm_reader_shape(const hm_reader *reader);
/* Of one row, without the first axis; [1] where there is no other. Only with `any_shapes` can it differ from that of
 * hm_reader_shape, which is then the first file's. */
hm_shape hm_reader_row_shape(const hm_reader *reader, int64_t row);
/* The next rows, row-major. The call that reads the last row also checks that the file ends soundly there. */
HM_MUST_CHECK hm_status hm_reader_next(hm_reader *reader, float *values, int64_t rows, hm_error *error);
/* Goes back to the first row, if the array is held in memory, as text is. Otherwise it must be opened again. */
bool hm_reader_rewind(hm_reader *reader);
/* All of a sparse file, whose rows hm_reader_next also gives; NULL for a dense one. */
const hm_sparse *hm_reader_sparse(const hm_reader *reader);
/* One for each row, from a column or from the files' names; none if the source has no ids. */
hm_strings hm_reader_ids(const hm_reader *reader);
/* One for each value of a row, from a header or from `names`; or none. */
hm_strings hm_reader_column_names(const hm_reader *reader);
/* What class indices, or the columns of word counts, stand for; none if no words are known. */
hm_strings hm_reader_words(const hm_reader *reader);
/* False if it has none, or if they may belong to columns that were left out, which only a table can tell. */
bool hm_reader_uses_words(const hm_reader *reader);
/* The reading's. */
const char *hm_reader_path(const hm_reader *reader);
/* Whether the rows so far had an integer, in a binary format, that a float cannot hold. */
bool hm_reader_rounded_integers(const hm_reader *reader);
/* How many letters of an alignment, such as X, stand for several others and so are missing values. */
int64_t hm_reader_ambiguous_letters(const hm_reader *reader);
/* Accepts NULL. */
void hm_reader_close(hm_reader *reader);
