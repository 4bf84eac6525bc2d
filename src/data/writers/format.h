/* What an output format supplies. A new one is a file here and a row of the table in writer.c. */
#pragma once
#include <stdio.h>

#include "base/arena.h"
#include "base/files.h"
#include "data/writers/writer.h"

typedef struct {
    /* Refuses a result that does not fit, before any file is made. */
    hm_status (*open)(hm_writer *writer, hm_error *error);
    /* At least one row, from `rows_written` on, and none past the end. */
    hm_status (*append)(hm_writer *writer, const void *values, int64_t rows, hm_error *error);
    /* After the last row. May be NULL. */
    hm_status (*finish)(hm_writer *writer, hm_error *error);
    /* Frees what is outside the arena, even after `open` failed. May be NULL. */
    void (*close)(hm_writer *writer);
} hm_writer_format;

extern const hm_writer_format hm_writer_npy, hm_writer_hdf5, hm_writer_csv, hm_writer_png, hm_writer_fasta,
    hm_writer_words;

struct hm_writer {
    hm_arena arena;
    const char *path;
    hm_result result;
    int64_t columns, rows_written;
    const hm_writer_format *format;
    void *state; /* the format's own */
    hm_draft draft;
    FILE *file;
};

/* Opens `file`. The format only writes to it: writer.c checks it after each of the format's calls, and publishes it. */
HM_MUST_CHECK hm_status hm_writer_create_file(hm_writer *writer, hm_error *error);

/* Writes a user's text as one cell, which no spreadsheet runs: in quotes if it has a table's separators, or these. */
void hm_writer_put_text(const hm_writer *writer, const char *text, const char *suffix, const char *separators);

static inline double hm_writer_value(const hm_writer *writer, const void *values, int64_t index) {
    return writer->result.type == HM_FLOAT32 ? ((const float *)values)[index] : ((const double *)values)[index];
}

/* The result must have ids. */
static inline const char *hm_writer_id(const hm_writer *writer, int64_t row) {
    const hm_result *result = &writer->result;
    return result->ids.items[row / (result->shape.size[0] / result->ids.count)];
}
