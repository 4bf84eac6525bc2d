/* What an input format supplies. A new one is a file here and a row of the table in reader.c. */
#pragma once
#include "base/arena.h"
#include "data/readers/placement.h"
#include "data/readers/reader.h"
#include "data/readers/stream.h"
#include "data/readers/text/dictionary.h"

typedef struct {
    const char *name;
    bool has_keys;
    bool is_one_row; /* a file is one image or volume, with a first axis of 1; several files stack */
    bool (*recognises)(const hm_stream *stream);
    /* Calls hm_reader_set_shape. The stream is at its first byte. */
    hm_status (*open)(hm_reader *reader, const char *key, hm_error *error);
    /* At least one row, from `rows_read` on, and none past the end. */
    hm_status (*next)(hm_reader *reader, float *values, int64_t rows, hm_error *error);
    /* Frees what is outside the arena, even after `open` failed. May be NULL. */
    void (*close)(hm_reader *reader);
} hm_reader_format;

extern const hm_reader_format hm_reader_npy, hm_reader_hdf5, hm_reader_idx;
extern const hm_reader_format hm_reader_npz, hm_reader_mat, hm_reader_nifti, hm_reader_png, hm_reader_pgm;
extern const hm_reader_format hm_reader_several, hm_reader_text, hm_reader_transposed;

struct hm_reader {
    hm_arena arena;
    const hm_reading *reading;
    const char *place; /* starts each message: the path, to which a format may add the key */
    hm_stream stream;
    const hm_reader_format *format;
    void *state; /* the format's own */
    hm_shape shape;
    const hm_shape *const *part_shapes; /* for each row, the shape of its file; NULL if all rows are alike */
    int64_t rows_read;
    bool rounded_integers;
    int64_t ambiguous_letters;
    const float *dense; /* see held.h */
    const hm_sparse *sparse;
    hm_strings ids, column_names, words;
    hm_dictionary names;            /* the source's, or the words found in the file */
    bool has_chosen_columns;        /* the format itself heeds `columns` */
    struct hm_narrowing *narrowing; /* if columns.c heeds it instead */
    hm_placement placement;
};

#define hm_reader_refuse(reader, error, format, ...)                                                                   \
    hm_fail(error, HM_BAD_INPUT, "%s: " format, (reader)->place, ##__VA_ARGS__)

/* Refuses what hm_reader_shape may not return. `shape->axes` may exceed HM_MAX_AXES, to be refused. */
HM_MUST_CHECK hm_status hm_reader_set_shape(hm_reader *reader, const hm_shape *shape, hm_error *error);
