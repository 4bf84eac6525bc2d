/* Matrix Market: a banner, comments, the sizes, and then `ROW COLUMN [VALUE]` from 1, or every value by columns. */
#include <inttypes.h>

#include "data/readers/text/number.h"
#include "data/readers/text/parsers.h"

/* Empty rows take memory but no bytes of the file, so their number is bounded. */
enum { ROWS_ALWAYS_BELIEVED = 1 << 22, MOST_ROWS_FOR_A_BYTE = 16 };

typedef struct {
    const hm_parsing *parsing;
    const char *at;
    bool is_sparse, has_values;
    int mirror; /* what a value is multiplied by across the diagonal; 0 in a general matrix */
    int64_t rows, columns, entries;
} market;

static hm_span take_token(market *file) {
    const hm_span token = hm_token_at(file->at);
    file->at = token.end;
    return token;
}

/* Moves over comments and empty lines. */
static hm_status end_line(market *file) {
    const hm_span extra = take_token(file);
    if (hm_span_size(extra))
        return hm_parsing_refuse(file->parsing, extra.start, "\"%.*s\" is one item too many", HM_SHOWN(extra));
    while (*file->at == '\n' || *file->at == '%') file->at = hm_skip_blanks(hm_next_line(file->at));
    return HM_OK;
}

static hm_status take_count(market *file, const char *what, int64_t least, int64_t most, int64_t *count) {
    const hm_span token = take_token(file);
    if (hm_scan_count(token.start, count) == token.end && *count >= least && *count <= most) return HM_OK;
    return hm_parsing_refuse(file->parsing, token.start, "%s must be from %" PRId64 " to %" PRId64 ", not \"%.*s\"",
                             what, least, most, HM_SHOWN(token));
}

static hm_status take_value(market *file, float *value) {
    const hm_span token = take_token(file);
    if (hm_span_number(token, '.', value)) return HM_OK;
    return hm_parsing_refuse(file->parsing, token.start, "\"%.*s\" is not a number", HM_SHOWN(token));
}

static hm_status read_banner(market *file) {
    const char *line = file->at;
    const bool is_matrix =
        *line && hm_span_is(take_token(file), "%%matrixmarket") && hm_span_is(take_token(file), "matrix");
    if (is_matrix) {
        const hm_span layout = take_token(file), field = take_token(file), symmetry = take_token(file);
        file->is_sparse = hm_span_is(layout, "coordinate");
        file->has_values =
            hm_span_is_any(field, (const char *[]){"real", "double", "integer", "unsigned-integer", NULL});
        file->mirror = hm_span_is(symmetry, "symmetric") - hm_span_is(symmetry, "skew-symmetric");
        if ((file->is_sparse || hm_span_is(layout, "array")) && (file->mirror || hm_span_is(symmetry, "general")) &&
            (file->has_values || (file->is_sparse && hm_span_is(field, "pattern"))))
            return end_line(file);
    }
    return hm_parsing_refuse(file->parsing, line,
                             "expected %%%%MatrixMarket matrix, then coordinate or array, then real, integer or "
                             "pattern, then general, symmetric or skew-symmetric");
}

static hm_status read_sizes(market *file) {
    const char *line = file->at;
    if (!*line) return hm_parsing_refuse(file->parsing, line - 1, "the file ends before the matrix's sizes");
    const int64_t bytes = file->parsing->text->end - line;
    HM_TRY(take_count(file, "the number of rows", 1, HM_MAX_ROWS, &file->rows));
    HM_TRY(take_count(file, "the number of columns", 1, HM_MAX_UNITS, &file->columns));
    if (file->mirror && file->rows != file->columns)
        return hm_parsing_refuse(file->parsing, line, "a symmetric matrix must be square");
    file->entries = file->mirror ? file->rows * (file->rows + file->mirror) / 2 : file->rows * file->columns;
    if (file->is_sparse) HM_TRY(take_count(file, "the number of entries", 0, INT64_MAX, &file->entries));
    if (file->entries > bytes / 2 || file->rows > ROWS_ALWAYS_BELIEVED + MOST_ROWS_FOR_A_BYTE * bytes)
        return hm_parsing_refuse(file->parsing, line,
                                 "it claims %" PRId64 " entries in %" PRId64 " rows, but only %" PRId64 " bytes follow",
                                 file->entries, file->rows, bytes);
    return end_line(file);
}

static hm_status expect_entry(const market *file) {
    if (*file->at) return HM_OK;
    return hm_parsing_refuse(file->parsing, file->at - 1, "the file is cut off: its header claims %" PRId64 " entries",
                             file->entries);
}

static hm_status read_coordinates(market *file) {
    const hm_parsing *parsing = file->parsing;
    hm_entries entries = hm_entries_new(parsing->scratch, file->entries * (file->mirror ? 2 : 1));
    HM_TRY(hm_arena_check(parsing->scratch, parsing->error));
    for (int64_t i = 0, row = 0, column = 0; i < file->entries; i++) {
        float value = 1;
        HM_TRY(expect_entry(file));
        HM_TRY(take_count(file, "a row", 1, file->rows, &row));
        HM_TRY(take_count(file, "a column", 1, file->columns, &column));
        if (file->has_values) HM_TRY(take_value(file, &value));
        HM_TRY(end_line(file));
        hm_entries_add(&entries, row - 1, column - 1, value);
        if (file->mirror && row != column) hm_entries_add(&entries, column - 1, row - 1, (float)file->mirror * value);
    }
    return hm_hold_entries(parsing->reader, &entries, file->rows, file->columns, parsing->error);
}

static hm_status read_array(market *file) {
    hm_reader *reader = file->parsing->reader;
    const int64_t rows = file->rows, columns = file->columns;
    float *values = HM_NEW(&reader->arena, float, (rows * columns));
    if (!values) return hm_out_of_memory(file->parsing->error);
    for (int64_t column = 0; column < columns; column++)
        for (int64_t row = file->mirror ? column + (file->mirror < 0) : 0; row < rows; row++) {
            HM_TRY(expect_entry(file));
            HM_TRY(take_value(file, &values[row * columns + column]));
            HM_TRY(end_line(file));
            if (file->mirror) values[column * columns + row] = (float)file->mirror * values[row * columns + column];
        }
    return hm_hold_dense(reader, &(hm_shape){2, {rows, columns}}, values, file->parsing->error);
}

hm_status hm_parse_market(const hm_parsing *parsing) {
    market file = {.parsing = parsing, .at = parsing->text->start + strspn(parsing->text->start, " \t\n")};
    HM_TRY(read_banner(&file));
    HM_TRY(read_sizes(&file));
    HM_TRY(file.is_sparse ? read_coordinates(&file) : read_array(&file));
    if (!*file.at) return HM_OK;
    return hm_parsing_refuse(parsing, file.at, "more follows the %" PRId64 " entries that the header claims",
                             file.entries);
}
