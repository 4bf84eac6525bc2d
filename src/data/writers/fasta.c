/* FASTA, with a line for each sequence. One is named by its row, or by its id and, if rows share that, a count. */
#include <inttypes.h>
#include <string.h>

#include "data/writers/format.h"

static hm_status open_fasta(hm_writer *writer, hm_error *error) {
    const hm_strings words = writer->result.words;
    bool has_letters = words.count && writer->result.word_columns.count == writer->columns;
    for (int i = 0; i < words.count; i++) has_letters &= strlen(words.items[i]) == 1;
    if (has_letters) return hm_writer_create_file(writer, error);
    return hm_fail(error, HM_BAD_INPUT,
                   "%s: FASTA holds only samples of a softmax input that has an alphabet; write .csv, .npy or .h5",
                   writer->path);
}

static void put_header(const hm_writer *writer, int64_t row) {
    const hm_result *result = &writer->result;
    const int64_t sharers = result->shape.size[0] / hm_max(1, result->ids.count);
    putc_unlocked('>', writer->file);
    for (const char *c = result->ids.count ? hm_writer_id(writer, row) : result->name; *c; c++)
        putc_unlocked((unsigned char)*c <= ' ' ? '_' : *c, writer->file);
    if (sharers > 1 || !result->ids.count) fprintf(writer->file, "_%" PRId64, row % sharers);
    putc_unlocked('\n', writer->file);
}

static hm_status append(hm_writer *writer, const void *values, int64_t rows, hm_error *error) {
    (void)error;
    for (int64_t row = 0; row < rows; row++) {
        put_header(writer, writer->rows_written + row);
        for (int64_t at = row * writer->columns; at < (row + 1) * writer->columns; at++)
            putc_unlocked(*writer->result.words.items[(int)hm_writer_value(writer, values, at)], writer->file);
        putc_unlocked('\n', writer->file);
    }
    return HM_OK;
}

const hm_writer_format hm_writer_fasta = {.open = open_fasta, .append = append};
