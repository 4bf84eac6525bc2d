/* A libFuzzer target for the text format FORMAT, the binary format BINARY, or whichever the content suggests. The last
 * byte picks options. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "data/readers/format.h"

#ifndef FORMAT
#define FORMAT NULL
#endif
#ifndef BINARY
#define BINARY NULL
#endif

static const char *const COLUMNS[] = {"-1", "0-1", "a..b"};
static const hm_read_options OPTIONS[] = {
    {.finds_words = true},
    {0},
    {.finds_words = true, .columns = {COLUMNS, 2}},
    {.finds_words = true, .columns = {COLUMNS + 2, 1}},
    {.id = "0", .header = HM_YES},
    {.header = HM_NO, .decimal = ','},
    {.separator = ' ', .decimal = '.', .skip = 1},
    {.zero_based = HM_YES, .width = 9},
    {.finds_words = true, .width = 2},
    {.known_words = {COLUMNS, 3}},
    {.finds_words = true, .transpose = true},
};

static void require(bool condition) {
    if (!condition) abort();
}

static void check_sparse(const hm_sparse *matrix) {
    for (int64_t row = 0; row < matrix->rows; row++)
        for (int64_t at = matrix->starts[row], before = -1; at < matrix->starts[row + 1];
             before = matrix->indices[at++])
            require(matrix->indices[at] > before && matrix->indices[at] < matrix->columns);
}

static void check(hm_reader *reader) {
    const int64_t rows = hm_reader_shape(reader)->size[0], columns = hm_shape_product(hm_reader_shape(reader), 1);
    const hm_strings ids = hm_reader_ids(reader), names = hm_reader_column_names(reader);
    require(ids.count == 0 || ids.count == rows);
    require(names.count == 0 || names.count == columns);
    for (int i = 0; i < ids.count; i++) require(ids.items[i]);
    if (hm_reader_sparse(reader)) {
        check_sparse(hm_reader_sparse(reader));
        return;
    }
    hm_error error;
    float *values = malloc((size_t)(rows * columns) * sizeof *values);
    require(values);
    hm_status status = hm_reader_next(reader, values, rows / 2, &error);
    if (status == HM_OK) status = hm_reader_next(reader, values, rows - rows / 2, &error);
    require(status == HM_OK || (status == HM_BAD_INPUT && reader->format != &hm_reader_text));
    free(values);
}

static bool has_format(const char *path, const hm_reader_format *format) {
    hm_stream stream = {0};
    hm_error error;
    const bool found = !format || (hm_stream_open(&stream, path, &error) == HM_OK && format->recognises(&stream));
    hm_stream_close(&stream);
    return found;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0) return 0;
    const int file = memfd_create("input", 0);
    require(file >= 0 && write(file, data, size - 1) == (ssize_t)size - 1);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    /* As a part, a file cannot be a list that leads to other files. */
    hm_reading reading = {
        .path = path, .is_part = true, .options = OPTIONS[(data[size - 1] ^ '\n') % HM_COUNT(OPTIONS)]};
    reading.options.format = FORMAT;
    hm_reader *reader = NULL;
    hm_error error;
    if (has_format(path, BINARY) && hm_reader_open(&reading, &reader, &error) == HM_OK) check(reader);
    hm_reader_close(reader);
    close(file);
    return 0;
}
