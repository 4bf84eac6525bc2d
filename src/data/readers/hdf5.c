/* A dataset of an HDF5 file, read a band of whole chunks at a time, whatever slabs the caller asks for. A sparse group
 * is read whole, and so is an array of MATLAB 7.3, which is an HDF5 file with the axes reversed. */
#include <inttypes.h>

#include "base/word_list.h"
#include "data/readers/convert.h"
#include "data/readers/packed.h"
#include "data/readers/refusals.h"
#include "data/readers/sparse_parts.h"
#include "store/dataset.h"

typedef struct {
    hm_packed matlab;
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

static hm_status read_whole(const hm_reader *reader, hm_arena *arena, hm_dataset *dataset,
                            const hm_dataset_layout *layout, hm_raw_array *array, hm_error *error) {
    double bytes = layout->element.size;
    for (int i = 0; i < layout->shape.axes; i++) bytes *= (double)layout->shape.size[i];
    HM_TRY(hm_reader_check_claim(reader, bytes, true, error));
    char *elements = hm_alloc(arena, (size_t)bytes, 1);
    if (!elements) return hm_out_of_memory(error);
    *array = (hm_raw_array){layout->shape, layout->element, elements};
    for (int64_t row = 0, rows = layout->shape.size[0]; bytes > 0 && row < rows; row += layout->band)
        HM_TRY(hm_dataset_read(dataset, (hm_range){row, hm_min(layout->band, rows - row)},
                               elements + row * ((int64_t)bytes / rows), error));
    return HM_OK;
}

/* A part with no name is empty. */
static hm_status read_part(const hm_reader *reader, hm_arena *arena, const char *name, hm_raw_array *part,
                           hm_error *error) {
    *part = (hm_raw_array){{1, {0}}, {HM_SIGNED, 1, false}, ""};
    if (!name) return HM_OK;
    hm_dataset *dataset = NULL;
    hm_dataset_layout layout;
    HM_TRY(hm_dataset_open(reader->stream.path, name, &dataset, &layout, error));
    const hm_status status = read_whole(reader, arena, dataset, &layout, part, error);
    hm_dataset_close(dataset);
    return status;
}

static hm_status hold_sparse(hm_reader *reader, const hm_dataset_layout *layout, hm_error *error) {
    hm_arena scratch = {0};
    hm_sparse_parts parts = {.shape = layout->shape, .order = layout->by_columns ? HM_BY_COLUMNS : HM_BY_ROWS};
    hm_status status = read_part(reader, &scratch, layout->values, &parts.values, error);
    if (status == HM_OK) status = read_part(reader, &scratch, layout->indices, &parts.indices, error);
    if (status == HM_OK) status = read_part(reader, &scratch, layout->starts, &parts.lines, error);
    if (status == HM_OK) status = hm_hold_sparse_parts(reader, &parts, error);
    hm_arena_free(&scratch);
    return status;
}

static hm_status hold_reversed(hm_reader *reader, const banded *state, hm_error *error) {
    const hm_shape *stored = &state->layout.shape;
    hm_raw_array array;
    HM_TRY(read_whole(reader, &reader->arena, state->dataset, &state->layout, &array, error));
    for (int i = 0; i < stored->axes; i++) array.shape.size[i] = stored->size[stored->axes - 1 - i];
    return hm_packed_hold(reader, &array, error);
}

static hm_status leave_in_file(hm_reader *reader, const hm_dataset_layout *layout, hm_error *error) {
    HM_TRY(hm_reader_set_shape(reader, &layout->shape, error));
    hm_place_rows(reader, (hm_part){.element = layout->element,
                                    .offset = layout->offset,
                                    .key = layout->offset ? NULL : layout->name,
                                    .chunk_rows = layout->chunk_rows});
    return HM_OK;
}

static hm_status read_lists(hm_reader *reader, hm_dataset *dataset, hm_error *error) {
    HM_TRY(hm_dataset_texts(dataset, HM_IDS_ENDING, &reader->ids, error));
    if (reader->ids.count && reader->ids.count != reader->shape.size[0])
        return hm_reader_refuse(reader, error, "it has %" PRId64 " rows, but %d ids", reader->shape.size[0],
                                reader->ids.count);
    HM_TRY(hm_dataset_texts(dataset, HM_COLUMNS_ENDING, &reader->column_names, error));
    if (reader->column_names.count && reader->column_names.count != hm_shape_product(&reader->shape, 1))
        return hm_reader_refuse(reader, error, "its %d column names do not fit its rows", reader->column_names.count);
    HM_TRY(hm_dataset_texts(dataset, HM_WORDS_ENDING, &reader->words, error));
    /* A vocabulary is one list with the column names, so that choosing columns narrows both. */
    if (hm_same_strings(reader->words, reader->column_names)) reader->words = reader->column_names;
    return HM_OK;
}

static hm_status open_hdf5(hm_reader *reader, const char *key, hm_error *error) {
    if (reader->stream.gzipped) return hm_reader_refuse(reader, error, "it is a gzipped HDF5 file; gunzip it first");
    banded *state = reader->state = HM_NEW(&reader->arena, banded, 1);
    if (!state) return hm_out_of_memory(error);
    HM_TRY(hm_dataset_open(reader->stream.path, key, &state->dataset, &state->layout, error));
    reader->place = hm_format(&reader->arena, "%s:%s", reader->stream.path, state->layout.name);
    if (state->layout.starts)
        HM_TRY(hold_sparse(reader, &state->layout, error));
    else if (hm_stream_holds(&reader->stream, 0, "MATLAB "))
        HM_TRY(hold_reversed(reader, state, error));
    else
        HM_TRY(leave_in_file(reader, &state->layout, error));
    return read_lists(reader, state->dataset, error);
}

static hm_status next(hm_reader *reader, float *values, int64_t rows, hm_error *error) {
    banded *state = reader->state;
    if (reader->sparse || state->matlab.whole) return hm_packed_next(reader, values, rows, error);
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
        hm_convert(reader, layout->element, state->band + (size_t)(row - state->rows.first) * row_bytes,
                   (size_t)part * columns, values + (size_t)(row - reader->rows_read) * columns);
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
