#include "data/readers/packed.h"

#include "data/readers/convert.h"
#include "data/readers/held.h"

enum { BLOCK_BYTES = 128 << 10, TILE_ROWS = 64 }; /* both keep the work in the cache */

static hm_status start(hm_reader *reader, const hm_packing *packing, const void *whole, hm_error *error) {
    HM_TRY(hm_reader_set_shape(reader, &packing->shape, error));
    if (!reader->state) reader->state = HM_NEW(&reader->arena, hm_packed, 1);
    char *block = packing->column_major ? NULL : hm_alloc(&reader->arena, BLOCK_BYTES, 1);
    HM_TRY(hm_arena_check(&reader->arena, error));
    *(hm_packed *)reader->state = (hm_packed){*packing, whole, block};
    return HM_OK;
}

hm_status hm_packed_open(hm_reader *reader, const hm_packing *packing, hm_error *error) {
    HM_TRY(start(reader, packing, NULL, error));
    const int64_t bytes = hm_shape_product(&reader->shape, 0) * (int64_t)packing->element.size;
    return hm_stream_expect(&reader->stream, bytes, error);
}

hm_status hm_packed_hold(hm_reader *reader, const hm_raw_array *array, hm_error *error) {
    return start(reader, &(hm_packing){array->shape, array->element, true}, array->elements, error);
}

static hm_status next_by_rows(hm_reader *reader, float *values, int64_t rows, hm_error *error) {
    hm_packed *state = reader->state;
    const hm_element element = state->packing.element;
    const int64_t count = rows * hm_shape_product(&reader->shape, 1), at_once = BLOCK_BYTES / (int64_t)element.size;
    for (int64_t done = 0; done < count; done += at_once) {
        const size_t part = (size_t)hm_min(at_once, count - done);
        HM_TRY(hm_stream_read(&reader->stream, state->block, part * element.size, error));
        hm_convert(reader, element, state->block, part, values + done);
    }
    return reader->rows_read + rows == reader->shape.size[0] ? hm_stream_end(&reader->stream, error) : HM_OK;
}

/* Where a column of the row-major array starts in the column-major one. */
static int64_t column_start(const hm_shape *shape, int64_t column) {
    int64_t start = 0;
    for (int axis = shape->axes - 1; axis > 0; axis--) {
        start = (start + column % shape->size[axis]) * shape->size[axis - 1];
        column /= shape->size[axis];
    }
    return start;
}

static hm_status next_by_columns(hm_reader *reader, float *values, int64_t rows, hm_error *error) {
    hm_packed *state = reader->state;
    const hm_element element = state->packing.element;
    const int64_t columns = hm_shape_product(&reader->shape, 1);
    if (!state->whole) {
        const size_t bytes = (size_t)(reader->shape.size[0] * columns) * element.size;
        char *whole = hm_alloc(&reader->arena, bytes, 1);
        if (!whole)
            return hm_fail(error, HM_FAILED, "%s: out of memory for an array that is not in C order", reader->place);
        HM_TRY(hm_stream_read(&reader->stream, whole, bytes, error));
        HM_TRY(hm_stream_end(&reader->stream, error));
        state->whole = whole;
    }
    const int64_t run = reader->shape.size[reader->shape.axes - 1], stride = reader->shape.size[0] * columns / run;
    for (int64_t first = 0; first < rows; first += TILE_ROWS) {
        const int64_t height = hm_min(TILE_ROWS, rows - first);
        for (int64_t column = 0, at = 0, run_end = 0; column < columns; column++, at += stride) {
            if (column == run_end) {
                at = column_start(&reader->shape, column) + reader->rows_read + first;
                run_end += run;
            }
            float tile[TILE_ROWS];
            hm_convert(reader, element, state->whole + (size_t)at * element.size, (size_t)height, tile);
            for (int64_t row = 0; row < height; row++) values[(first + row) * columns + column] = tile[row];
        }
    }
    return HM_OK;
}

hm_status hm_packed_next(hm_reader *reader, float *values, int64_t rows, hm_error *error) {
    if (reader->sparse) return hm_held_next(reader, values, rows, error);
    const hm_packed *state = reader->state;
    return (state->packing.column_major ? next_by_columns : next_by_rows)(reader, values, rows, error);
}
