#include "data/readers/packed.h"

#include "data/readers/convert.h"

enum { BLOCK_BYTES = 128 << 10, TILE_ROWS = 64 }; /* both keep the work in the cache */

typedef struct {
    hm_packing packing;
    char *whole; /* a column-major array, once its first row is asked for */
    char block[BLOCK_BYTES];
} packed;

hm_status hm_packed_open(hm_reader *reader, const hm_packing *packing, hm_error *error) {
    HM_TRY(hm_reader_set_shape(reader, &packing->shape, error));
    const int64_t bytes = hm_shape_product(&reader->shape, 0) * (int64_t)packing->element.size;
    HM_TRY(hm_stream_expect(&reader->stream, bytes, error));
    packed *state = reader->state = HM_NEW(&reader->arena, packed, 1);
    if (!state) return hm_out_of_memory(error);
    state->packing = *packing;
    return HM_OK;
}

static hm_status next_by_rows(hm_reader *reader, float *values, int64_t rows, hm_error *error) {
    packed *state = reader->state;
    const hm_element element = state->packing.element;
    const int64_t count = rows * hm_shape_product(&reader->shape, 1), at_once = BLOCK_BYTES / (int64_t)element.size;
    for (int64_t done = 0; done < count; done += at_once) {
        const size_t part = (size_t)hm_min(at_once, count - done);
        HM_TRY(hm_stream_read(&reader->stream, state->block, part * element.size, error));
        hm_convert(element, state->block, part, values + done);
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
    packed *state = reader->state;
    const hm_element element = state->packing.element;
    const int64_t columns = hm_shape_product(&reader->shape, 1);
    if (!state->whole) {
        const size_t bytes = (size_t)(reader->shape.size[0] * columns) * element.size;
        state->whole = hm_alloc(&reader->arena, bytes, 1);
        if (!state->whole)
            return hm_fail(error, HM_FAILED, "%s: out of memory; save the array in C order", reader->place);
        HM_TRY(hm_stream_read(&reader->stream, state->whole, bytes, error));
        HM_TRY(hm_stream_end(&reader->stream, error));
    }
    for (int64_t first = 0; first < rows; first += TILE_ROWS) {
        const int64_t height = hm_min(TILE_ROWS, rows - first);
        for (int64_t column = 0; column < columns; column++) {
            float tile[TILE_ROWS];
            const int64_t start = column_start(&reader->shape, column) + reader->rows_read + first;
            hm_convert(element, state->whole + (size_t)start * element.size, (size_t)height, tile);
            for (int64_t row = 0; row < height; row++) values[(first + row) * columns + column] = tile[row];
        }
    }
    return HM_OK;
}

hm_status hm_packed_next(hm_reader *reader, float *values, int64_t rows, hm_error *error) {
    const packed *state = reader->state;
    return (state->packing.column_major ? next_by_columns : next_by_rows)(reader, values, rows, error);
}
