/* CSV with a header. Each line is the row's id or number, then its values, with the digits that give back the same
 * bits. */
#include <float.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>

#include "data/writers/format.h"

static hm_status open_csv(hm_writer *writer, hm_error *error) {
    /* A program that uses the library may have asked for decimal commas. */
    writer->state = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!writer->state) return hm_out_of_memory(error);
    HM_TRY(hm_writer_create_file(writer, error));
    const hm_result *result = &writer->result;
    fputs(result->ids.count ? "id" : "row", writer->file);
    for (int64_t column = 0; column < writer->columns; column++) {
        char suffix[24] = "";
        if (!result->columns) snprintf(suffix, sizeof suffix, "_%" PRId64, column);
        fputc(',', writer->file);
        hm_writer_put_text(writer, result->columns ? result->columns[column] : result->name, suffix, "");
    }
    fputc('\n', writer->file);
    return HM_OK;
}

static bool is_word(const hm_result *result, int64_t column) {
    const hm_range columns = result->word_columns;
    return result->words.count && column >= columns.first && column < columns.first + columns.count;
}

static hm_status append(hm_writer *writer, const void *values, int64_t rows, hm_error *error) {
    (void)error;
    FILE *file = writer->file;
    const int digits = writer->result.type == HM_FLOAT32 ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;
    locale_t callers = uselocale(writer->state);
    for (int64_t row = 0; row < rows && !ferror(file); row++) {
        if (writer->result.ids.count)
            hm_writer_put_text(writer, hm_writer_id(writer, writer->rows_written + row), "", "");
        else
            fprintf(file, "%" PRId64, writer->rows_written + row);
        for (int64_t column = 0; column < writer->columns; column++) {
            const double value = hm_writer_value(writer, values, row * writer->columns + column);
            putc_unlocked(',', file);
            if (is_word(&writer->result, column)) {
                hm_writer_put_text(writer, writer->result.words.items[(int)value], "", "");
            } else if (value == 1 ||
                       (value == 0 && !signbit(value))) { /* samples are mostly these, and printf is slow */
                putc_unlocked('0' + (int)value, file);
            } else if (isnan(value)) { /* printf may give it a sign */
                fputs("NaN", file);
            } else {
                fprintf(file, "%.*g", digits, value);
            }
        }
        putc_unlocked('\n', file);
    }
    uselocale(callers);
    return HM_OK;
}

static void close_csv(hm_writer *writer) {
    if (writer->state) freelocale(writer->state);
}

const hm_writer_format hm_writer_csv = {.open = open_csv, .append = append, .close = close_csv};
