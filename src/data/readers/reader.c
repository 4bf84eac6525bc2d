#include <inttypes.h>
#include <stdlib.h>

#include "data/readers/columns.h"
#include "data/readers/file_set.h"
#include "data/readers/held.h"
#include "data/readers/options.h"
#include "job/words.h"

/* The weakest signature comes last. */
static const hm_reader_format *const FORMATS[] = {&hm_reader_npy,   &hm_reader_npz, &hm_reader_hdf5, &hm_reader_mat,
                                                  &hm_reader_nifti, &hm_reader_png, &hm_reader_pgm,  &hm_reader_several,
                                                  &hm_reader_idx,   &hm_reader_text};

static hm_status recognise(hm_reader *reader, hm_error *error) {
    const char *names = "";
    for (size_t i = 0; i < HM_COUNT(FORMATS); i++) {
        if (FORMATS[i]->recognises(&reader->stream)) {
            reader->format = FORMATS[i];
            return HM_OK;
        }
        names = hm_format(&reader->arena, "%s%s%s", names, i ? ", " : "", FORMATS[i]->name);
    }
    return hm_reader_refuse(reader, error, "unknown format, with zero bytes that text never holds; these are read: %s",
                            names);
}

/* Otherwise the same numbers would stand for other things than they did in training. */
static hm_status check_words(const hm_reader *reader, hm_error *error) {
    const hm_strings known = reader->reading->options.known_words, own = reader->words;
    if (!known.count || !own.count || hm_same_strings(own, known)) return HM_OK;
    int at = 0;
    while (at < own.count && at < known.count && strcmp(own.items[at], known.items[at]) == 0) at++;
    return hm_reader_refuse(reader, error,
                            "its words are not the model's: number %d is \"%s\" here and \"%s\" there; read or convert "
                            "it with the `names` of the training data",
                            at, at < own.count ? own.items[at] : "", at < known.count ? known.items[at] : "");
}

/* Of several files, each heeds the options for itself. */
static hm_status open_with_options(hm_reader *reader, const char *key, hm_error *error) {
    const hm_reader_format *format = reader->format;
    const hm_read_options *options = &reader->reading->options;
    if (format == &hm_reader_several) return format->open(reader, key, error);
    if (format != &hm_reader_text) {
        if (options->format)
            return hm_reader_refuse(reader, error, "it is %s, not text; leave out `format`", format->name);
        HM_TRY(hm_refuse_idle_options(reader, format->name, HM_WORDS("key"), error));
    }
    reader->names.words.arena = &reader->arena;
    if (options->names) HM_TRY(hm_dictionary_read(&reader->names, options->names, error));
    if (options->transpose) reader->format = &hm_reader_transposed;
    HM_TRY(reader->format->open(reader, key, error));
    HM_TRY(hm_choose_columns(reader, error));
    return check_words(reader, error);
}

static hm_status open_array(hm_reader *reader, const char *path, const char *key, hm_error *error) {
    reader->place = hm_format(&reader->arena, "%s", path);
    HM_TRY(hm_arena_check(&reader->arena, error));
    if (!reader->reading->is_part && hm_names_several_files(path)) {
        reader->format = &hm_reader_several;
        return reader->format->open(reader, key, error);
    }
    HM_TRY(hm_stream_open(&reader->stream, reader->place, error));
    HM_TRY(recognise(reader, error));
    if (key && !reader->format->has_keys)
        return hm_reader_refuse(reader, error, "%s files hold one array and take no key; leave out \"%s\"",
                                reader->format->name, key);
    return open_with_options(reader, key, error);
}

hm_status hm_reader_open(const hm_reading *reading, hm_reader **reader, hm_error *error) {
    *reader = calloc(1, sizeof **reader);
    if (!*reader) return hm_out_of_memory(error);
    (*reader)->reading = reading;
    const hm_status status = open_array(*reader, reading->path, reading->key, error);
    if (status != HM_OK) {
        hm_reader_close(*reader);
        *reader = NULL;
    }
    return status;
}

hm_status hm_reader_set_shape(hm_reader *reader, const hm_shape *shape, hm_error *error) {
    if (shape->axes == 0) return hm_reader_refuse(reader, error, "the array has no axes (it is 0-d), so no rows");
    if (shape->axes > HM_MAX_AXES)
        return hm_reader_refuse(reader, error, "the array has %d axes; at most %d are read", shape->axes, HM_MAX_AXES);
    if (shape->size[0] == 0) return hm_reader_refuse(reader, error, "the array has no rows");
    if (shape->size[0] > HM_MAX_ROWS)
        return hm_reader_refuse(reader, error, "the array claims %" PRId64 " rows; at most %" PRId64 " are read",
                                shape->size[0], HM_MAX_ROWS);
    double columns = 1; /* cannot overflow, and is exact up to the limit */
    for (int i = 1; i < shape->axes; i++) columns *= (double)shape->size[i];
    if (columns == 0) return hm_reader_refuse(reader, error, "the array has no columns");
    if (columns > HM_MAX_UNITS)
        return hm_reader_refuse(reader, error, "the array claims %.15g values in a row; at most %" PRId64 " are read",
                                columns, HM_MAX_UNITS);
    reader->shape = *shape;
    return HM_OK;
}

const hm_shape *hm_reader_shape(const hm_reader *reader) { return &reader->shape; }

hm_shape hm_reader_row_shape(const hm_reader *reader, int64_t row) {
    const hm_shape *array = reader->part_shapes ? reader->part_shapes[row] : &reader->shape;
    hm_shape shape = {.axes = (int)hm_max(1, array->axes - 1), .size = {1}};
    for (int i = 1; i < array->axes; i++) shape.size[i - 1] = array->size[i];
    return shape;
}

const hm_sparse *hm_reader_sparse(const hm_reader *reader) { return reader->sparse; }

hm_strings hm_reader_ids(const hm_reader *reader) { return reader->ids; }

hm_strings hm_reader_column_names(const hm_reader *reader) { return reader->column_names; }

hm_strings hm_reader_words(const hm_reader *reader) { return reader->words; }

bool hm_reader_uses_words(const hm_reader *reader) { return reader->words.count && !reader->narrowing; }

const char *hm_reader_path(const hm_reader *reader) { return reader->reading->path; }

bool hm_reader_rounded_integers(const hm_reader *reader) { return reader->rounded_integers; }
int64_t hm_reader_ambiguous_letters(const hm_reader *reader) { return reader->ambiguous_letters; }

hm_status hm_reader_next(hm_reader *reader, float *values, int64_t rows, hm_error *error) {
    if (rows < 0 || rows > reader->shape.size[0] - reader->rows_read)
        return hm_fail(error, HM_FAILED, "%s: %" PRId64 " rows run past the end of the array", reader->place, rows);
    if (rows > 0) HM_TRY((reader->narrowing ? hm_narrowed_next : reader->format->next)(reader, values, rows, error));
    reader->rows_read += rows;
    return HM_OK;
}

bool hm_reader_rewind(hm_reader *reader) {
    if (reader->dense) reader->rows_read = 0;
    return reader->dense != NULL;
}

void hm_reader_close(hm_reader *reader) {
    if (!reader) return;
    if (reader->format && reader->format->close) reader->format->close(reader);
    hm_stream_close(&reader->stream);
    hm_arena_free(&reader->arena);
    free(reader);
}
