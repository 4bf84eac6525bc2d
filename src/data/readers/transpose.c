/* The source key `transpose`: holds what a second reader gives, with its ids and its columns' names swapped. */
#include "data/readers/held.h"

enum { SLAB_ROWS = 16 }; /* fill a cache line of each row of the result */

static hm_status turn_sparse(hm_reader *reader, hm_reader *stored, hm_error *error) {
    const hm_sparse *matrix = stored->sparse;
    const int64_t count = matrix->starts[matrix->rows];
    int32_t *rows = HM_NEW(&stored->arena, int32_t, count);
    if (!rows) return hm_out_of_memory(error);
    for (int32_t row = 0; row < matrix->rows; row++)
        for (int64_t at = matrix->starts[row]; at < matrix->starts[row + 1]; at++) rows[at] = row;
    const hm_triplets turned = {matrix->columns, matrix->rows, count, matrix->indices, rows, matrix->values};
    return hm_hold_triplets(reader, &turned, error);
}

static hm_status turn_dense(hm_reader *reader, hm_reader *stored, hm_error *error) {
    const int64_t rows = stored->shape.size[0], columns = stored->shape.size[1];
    float *slab = HM_NEW(&stored->arena, float, (hm_min(SLAB_ROWS, rows) * columns));
    float *values = HM_NEW(&reader->arena, float, (rows * columns));
    if (!slab || !values) return hm_out_of_memory(error);
    HM_TRY(hm_hold_dense(reader, &(hm_shape){2, {columns, rows}}, values, error));
    for (int64_t first = 0; first < rows; first += SLAB_ROWS) {
        const int64_t count = hm_min(SLAB_ROWS, rows - first);
        HM_TRY(hm_reader_next(stored, slab, count, error));
        for (int64_t column = 0; column < columns; column++)
            for (int64_t row = 0; row < count; row++)
                values[column * rows + first + row] = slab[row * columns + column];
    }
    return HM_OK;
}

static hm_status turn(hm_reader *reader, hm_reader *stored, hm_error *error) {
    if (stored->shape.axes != 2)
        return hm_reader_refuse(stored, error, "`transpose` needs an array with two axes, not %d", stored->shape.axes);
    if (stored->words.count)
        return hm_reader_refuse(stored, error, "it holds words, such as \"%s\", and `transpose` takes only numbers",
                                stored->words.items[0]);
    HM_TRY((stored->sparse ? turn_sparse : turn_dense)(reader, stored, error));
    reader->ids = hm_words_add_copies(&(hm_words){.arena = &reader->arena}, stored->column_names);
    reader->column_names = hm_words_add_copies(&(hm_words){.arena = &reader->arena}, stored->ids);
    reader->rounded_integers = stored->rounded_integers;
    reader->ambiguous_letters = stored->ambiguous_letters;
    return hm_arena_check(&reader->arena, error);
}

/* `columns`, `names` and the layer's width speak of the array once it is turned. */
static hm_status open_transposed(hm_reader *reader, const char *key, hm_error *error) {
    (void)key;
    hm_reading reading = *reader->reading;
    reading.width = 0;
    reading.options.transpose = false;
    reading.options.columns = (hm_strings){0};
    reading.options.names = NULL;
    hm_reader *stored = NULL;
    HM_TRY(hm_reader_open(&reading, &stored, error));
    const hm_status status = turn(reader, stored, error);
    hm_reader_close(stored);
    return status;
}

const hm_reader_format hm_reader_transposed = {.name = "transposed", .open = open_transposed, .next = hm_held_next};
