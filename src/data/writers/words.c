/* A line of words for each row, with spaces between them, after its id and a tab if it has one. */
#include "data/writers/format.h"

static bool has_indices(const hm_writer *writer) {
    return writer->result.words.count && writer->result.word_columns.count == writer->columns;
}

static hm_status open_words(hm_writer *writer, hm_error *error) {
    if (has_indices(writer) || writer->result.counts_columns) return hm_writer_create_file(writer, error);
    return hm_fail(error, HM_BAD_INPUT,
                   "%s: text holds only the likeliest or the drawn words of a discrete input, whose training source "
                   "had `names` or words; write .csv, .npy or .h5",
                   writer->path);
}

static void put_row(const hm_writer *writer, const void *values, int64_t row) {
    const hm_result *result = &writer->result;
    const bool indexes = has_indices(writer);
    const char *gap = "";
    for (int64_t column = 0; column < writer->columns; column++) {
        const int value = (int)hm_writer_value(writer, values, row * writer->columns + column);
        for (int times = indexes ? 1 : value; times > 0; times--, gap = " ") {
            fputs(gap, writer->file);
            hm_writer_put_text(writer, indexes ? result->words.items[value] : result->columns[column], "", " ");
        }
    }
}

static hm_status append(hm_writer *writer, const void *values, int64_t rows, hm_error *error) {
    (void)error;
    for (int64_t row = 0; row < rows; row++) {
        if (writer->result.ids.count) {
            hm_writer_put_text(writer, hm_writer_id(writer, writer->rows_written + row), "", "");
            putc_unlocked('\t', writer->file);
        }
        put_row(writer, values, row);
        putc_unlocked('\n', writer->file);
    }
    return HM_OK;
}

const hm_writer_format hm_writer_words = {.open = open_words, .append = append};
