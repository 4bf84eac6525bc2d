/* A dataset of an HDF5 file, read a band of whole chunks at a time, whatever slabs the caller asks for. */
#include "data/readers/convert.h"
#include "data/readers/format.h"
#include "store/dataset.h"

typedef struct {
    hm_dataset *dataset;
    hm_dataset_layout layout;
    hm_range rows; /* those in `band` */
    char *band;
} banded;

/* The signature may follow a block of the user's, of 512 bytes times a power of two. */
static bool recognises(const hm_stream *stream) {
    for (size_t offset = 0; offset < stream->head_size; offset = offset ? 2 * offset : 512)
        if (hm_stream_holds(stream, offset, "\x89HDF\r\n\x1a\n")) return true;
    return false;
}

static hm_status open_hdf5(hm_reader *reader, const char *key, hm_error *error) {
    if (reader->stream.gzipped) return hm_reader_refuse(reader, error, "it is a gzipped HDF5 file; gunzip it first");
    banded *state = reader->state = HM_NEW(&reader->arena, banded, 1);
    if (!state) return hm_out_of_memory(error);
    HM_TRY(hm_dataset_open(reader->stream.path, key, &state->dataset, &state->layout, error));
    reader->place = hm_format(&reader->arena, "%s:%s", reader->stream.path, state->layout.name);
    return hm_reader_set_shape(reader, &state->layout.shape, error);
}

static hm_status next(hm_reader *reader, float *values, int64_t rows, hm_error *error) {
    banded *state = reader->state;
    const hm_dataset_layout *layout = &state->layout;
    const size_t columns = (size_t)hm_shape_product(&reader->shape, 1), row_bytes = columns * layout->element.size;
    if (!state->band) state->band = hm_alloc(&reader->arena, (size_t)layout->band, row_bytes);
    if (!state->band) return hm_out_of_memory(error);
    for (int64_t row = reader->rows_read, end = row + rows; row < end;) {
        if (row == state->rows.first + state->rows.count) {
            const hm_range band = {row, hm_min(layout->band, reader->shape.size[0] - row)};
            HM_TRY(hm_dataset_read(state->dataset, band, state->band, error));
            state->rows = band;
        }
        const int64_t part = hm_min(end, state->rows.first + state->rows.count) - row;
        hm_convert(layout->element, state->band + (size_t)(row - state->rows.first) * row_bytes, (size_t)part * columns,
                   values + (size_t)(row - reader->rows_read) * columns);
        row += part;
    }
    return HM_OK;
}

static void close_hdf5(hm_reader *reader) {
    const banded *state = reader->state;
    if (state) hm_dataset_close(state->dataset);
}

const hm_reader_format hm_reader_hdf5 = {
    .name = "HDF5", .has_keys = true, .recognises = recognises, .open = open_hdf5, .next = next, .close = close_hdf5};
