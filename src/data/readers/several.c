/* Several files as one array, with one of them open at a time. Each is opened once to be measured, and again to be
 * read. Their rows follow each other, except that a file which {id} matched is one row. */
#include <inttypes.h>
#include <string.h>

#include "base/word_list.h"
#include "data/readers/file_set.h"
#include "data/readers/held.h"

typedef struct {
    hm_file_set files;
    hm_shape *shapes; /* of each file, as a part of the whole */
    bool is_ragged;
    int index; /* of the file that is open, or next to be */
    int64_t rows_left;
    hm_reading reading;
    hm_reader *file;
} several;

static bool recognises(const hm_stream *stream) {
    char text[sizeof stream->head + 1] = "";
    memcpy(text, stream->head, stream->head_size);
    return !stream->gzipped && strlen(text) == stream->head_size && hm_is_list_of_files(stream->path, text);
}

static void close_file(hm_reader *reader) {
    several *state = reader->state;
    if (!state || !state->file) return;
    reader->rounded_integers |= state->file->rounded_integers;
    hm_reader_close(state->file);
    state->file = NULL;
}

/* The shape that the open file has as a part of the whole. */
static hm_shape part_shape(const several *state) {
    const hm_shape *own = hm_reader_shape(state->file);
    if (!state->files.ids.count || own->size[0] == 1) return *own;
    hm_shape row = {own->axes + 1, {1}};
    memcpy(row.size + 1, own->size, (size_t)hm_min(own->axes, HM_MAX_AXES - 1) * sizeof *row.size);
    return row;
}

static const char *row_text(hm_arena *arena, const hm_shape *shape) {
    const char *text = "";
    for (int i = 1; i < hm_min(shape->axes, HM_MAX_AXES); i++)
        text = hm_format(arena, "%s%s%" PRId64, text, i > 1 ? ", " : "", shape->size[i]);
    return text;
}

static bool same_rows(const hm_shape *a, const hm_shape *b) {
    return a->axes == b->axes && memcmp(a->size + 1, b->size + 1, (size_t)(a->axes - 1) * sizeof *a->size) == 0;
}

/* The first file to be opened sets what the others must match. */
static hm_status open_file(hm_reader *reader, int index, hm_error *error) {
    several *state = reader->state;
    hm_arena *arena = &reader->arena;
    const char *first = state->files.paths.items[0];
    close_file(reader);
    state->reading.path = state->files.paths.items[index];
    hm_reader *file = NULL;
    HM_TRY(hm_reader_open(&state->reading, &file, error));
    state->file = file;
    const hm_shape shape = part_shape(state), *whole = &reader->shape;
    if (whole->axes == 0) {
        reader->column_names = hm_words_add_copies(&(hm_words){.arena = arena}, file->column_names);
        reader->words = hm_words_add_copies(&(hm_words){.arena = arena}, file->words);
        HM_TRY(hm_reader_set_shape(reader, &shape, error));
    }
    state->is_ragged |= !same_rows(whole, &shape);
    if (state->is_ragged && (!reader->reading->any_shapes || shape.axes != whole->axes))
        return hm_reader_refuse(file, error, "its rows have the shape [%s], but those of %s have [%s]",
                                row_text(arena, &shape), first, row_text(arena, whole));
    if (!hm_same_strings(file->column_names, reader->column_names) || !hm_same_strings(file->words, reader->words))
        return hm_reader_refuse(file, error, "its column names or words differ from those of %s", first);
    hm_shape *measured = &state->shapes[index];
    if (measured->axes && (measured->size[0] != shape.size[0] || !same_rows(measured, &shape)))
        return hm_reader_refuse(file, error, "it changed while it was being read");
    *measured = shape;
    return HM_OK;
}

/* Negative unless the open file's rows are sparse rows of the whole. */
static int64_t sparse_entries(const several *state) {
    const hm_sparse *sparse = state->file->sparse;
    return sparse && part_shape(state).axes == 2 ? sparse->starts[sparse->rows] : -1;
}

static hm_status join_sparse(hm_reader *reader, int64_t entries, hm_error *error) {
    const several *state = reader->state;
    hm_arena *arena = &reader->arena;
    hm_sparse whole = {0, reader->shape.size[1], HM_NEW(arena, int64_t, reader->shape.size[0] + 1),
                       HM_NEW(arena, int32_t, entries), HM_NEW(arena, float, entries)};
    HM_TRY(hm_arena_check(arena, error));
    for (int i = 0; i < state->files.paths.count; i++) {
        HM_TRY(open_file(reader, i, error));
        const hm_sparse *part = state->file->sparse;
        const int64_t at = whole.starts[whole.rows], count = sparse_entries(state);
        if (count < 0 || at + count > entries)
            return hm_reader_refuse(state->file, error, "it changed while it was being read");
        for (int64_t row = 1; row <= part->rows; row++) whole.starts[++whole.rows] = at + part->starts[row];
        if (count == 0) continue;
        memcpy(whole.indices + at, part->indices, (size_t)count * sizeof *whole.indices);
        memcpy(whole.values + at, part->values, (size_t)count * sizeof *whole.values);
    }
    close_file(reader);
    return hm_hold_sparse(reader, &whole, error);
}

static hm_status list_part_shapes(hm_reader *reader, hm_error *error) {
    const several *state = reader->state;
    const hm_shape **each = HM_NEW(&reader->arena, const hm_shape *, reader->shape.size[0]);
    if (!each) return hm_out_of_memory(error);
    reader->part_shapes = each;
    for (int i = 0; i < state->files.paths.count; i++) {
        if (hm_shape_product(&state->shapes[i], 1) > HM_MAX_UNITS)
            return hm_reader_refuse(reader, error, "%s has more than %" PRId64 " values", state->files.paths.items[i],
                                    HM_MAX_UNITS);
        for (int64_t row = 0; row < state->shapes[i].size[0]; row++) *each++ = &state->shapes[i];
    }
    return HM_OK;
}

static hm_status measure(hm_reader *reader, hm_error *error) {
    const several *state = reader->state;
    hm_words own_ids = {.arena = &reader->arena};
    int64_t rows = 0, entries = 0;
    bool all_one_row = true;
    for (int i = 0; i < state->files.paths.count; i++) {
        HM_TRY(open_file(reader, i, error));
        rows += state->shapes[i].size[0];
        reader->ambiguous_letters += state->file->ambiguous_letters;
        hm_place_after(reader, state->file);
        entries = entries < 0 || sparse_entries(state) < 0 ? -1 : entries + sparse_entries(state);
        all_one_row &= state->file->format->is_one_row;
        reader->ids = hm_words_add_copies(&own_ids, state->file->ids);
    }
    close_file(reader);
    if (all_one_row || state->files.ids.count) reader->ids = hm_ids_of_files(&reader->arena, &state->files);
    HM_TRY(hm_arena_check(&reader->arena, error));
    if (reader->ids.count && reader->ids.count != rows)
        return hm_reader_refuse(reader, error, "some of its files have ids, and some have none");
    hm_shape shape = reader->shape;
    shape.size[0] = rows;
    HM_TRY(hm_reader_set_shape(reader, &shape, error));
    if (state->is_ragged) return list_part_shapes(reader, error);
    return entries < 0 ? HM_OK : join_sparse(reader, entries, error);
}

static hm_status open_several(hm_reader *reader, const char *key, hm_error *error) {
    (void)key;
    hm_arena *arena = &reader->arena;
    if (reader->reading->is_part)
        return hm_reader_refuse(reader, error, "it lists files, and is itself one of several");
    several *state = reader->state = HM_NEW(arena, several, 1);
    if (!state) return hm_out_of_memory(error);
    HM_TRY((reader->stream.file ? hm_read_list_of_files : hm_find_files)(arena, reader->place, &state->files, error));
    state->shapes = HM_NEW(arena, hm_shape, state->files.paths.count);
    if (!state->shapes) return hm_out_of_memory(error);
    state->reading = *reader->reading;
    state->reading.is_part = true;
    state->reading.options.finds_words &= state->files.paths.count == 1; /* each file would find its own */
    return measure(reader, error);
}

static hm_status next(hm_reader *reader, float *values, int64_t rows, hm_error *error) {
    if (reader->sparse) return hm_held_next(reader, values, rows, error);
    several *state = reader->state;
    while (rows > 0) {
        const hm_shape *shape = &state->shapes[state->index];
        if (!state->file) {
            HM_TRY(open_file(reader, state->index, error));
            state->rows_left = shape->size[0];
        }
        const int64_t part = hm_min(rows, state->rows_left);
        const int64_t own_rows = part * hm_reader_shape(state->file)->size[0] / shape->size[0];
        HM_TRY(hm_reader_next(state->file, values, own_rows, error));
        values += part * hm_shape_product(shape, 1);
        rows -= part;
        state->rows_left -= part;
        if (state->rows_left > 0) continue;
        close_file(reader);
        state->index++;
    }
    return HM_OK;
}

const hm_reader_format hm_reader_several = {.name = "lists of files",
                                            .has_keys = true,
                                            .recognises = recognises,
                                            .open = open_several,
                                            .next = next,
                                            .close = close_file};
