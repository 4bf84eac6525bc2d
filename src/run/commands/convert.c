/* Any sources to one HDF5 file. Each is read twice: to find the smallest type that holds its values, and to be written.
 */
#include <math.h>
#include <string.h>

#include "base/files.h"
#include "data/source.h"
#include "run/output.h"
#include "store/endings.h"
#include "store/store.h"

enum { SLAB_VALUES = 1 << 18 };

typedef struct {
    const hm_context *context;
    const char *output;
    hm_store *store;
    hm_feed feed;
    hm_arena arena; /* for one source */
    hm_reader *reader;
    float *slab;
    int64_t columns, slab_rows;
} conversion;

typedef struct {
    float least, most;
    bool has_fractions; /* or NaN */
} value_range;

static hm_scalar smallest_type(value_range range) {
    static const struct {
        hm_scalar type;
        double least, most;
    } INTEGERS[] = {{HM_UINT8, 0, UINT8_MAX},
                    {HM_INT8, INT8_MIN, INT8_MAX},
                    {HM_UINT16, 0, UINT16_MAX},
                    {HM_INT16, INT16_MIN, INT16_MAX},
                    {HM_INT32, INT32_MIN, INT32_MAX}};
    for (size_t i = 0; !range.has_fractions && i < HM_COUNT(INTEGERS); i++)
        if (range.least >= INTEGERS[i].least && range.most <= INTEGERS[i].most) return INTEGERS[i].type;
    return HM_FLOAT32;
}

static void widen(value_range *range, const float *values, int64_t count) {
    float least = range->least, most = range->most;
    int has_fractions = range->has_fractions;
#pragma omp simd reduction(min : least) reduction(max : most) reduction(| : has_fractions)
    for (int64_t i = 0; i < count; i++) {
        const float value = values[i], size = fabsf(value);
        least = value < least ? value : least;
        most = value > most ? value : most;
        has_fractions |= !(size >= 0x1p23F) & (size + 0x1p23F - 0x1p23F != size); /* larger floats are all whole */
    }
    *range = (value_range){least, most, has_fractions};
}

/* In place, since no type is wider than a float. */
static void narrow(float *values, int64_t count, hm_scalar type) {
    const size_t size = hm_scalar_size(type);
    for (int64_t i = 0; type != HM_FLOAT32 && i < count; i++) {
        const int32_t whole = (int32_t)values[i];
        memcpy((char *)values + (size_t)i * size, &whole, sizeof whole); /* the next covers its spare high bytes */
    }
}

static hm_status open_source(conversion *self, hm_error *error) {
    hm_reader_close(self->reader);
    HM_TRY(hm_source_open(&self->arena, &self->feed.source, 0, &self->reader, error));
    self->columns = hm_shape_product(hm_reader_shape(self->reader), 1);
    self->slab_rows = hm_divide_up(SLAB_VALUES, self->columns);
    return HM_OK;
}

static hm_status choose_type(const conversion *self, value_range range, hm_scalar *type, hm_error *error) {
    const char *path = hm_reader_path(self->reader);
    if (isinf(range.least) || isinf(range.most))
        return hm_fail(error, HM_BAD_INPUT, "%s: a value is infinite, or too large for float32", path);
    if (hm_reader_rounded_integers(self->reader))
        return hm_fail(error, HM_BAD_INPUT, "%s: it has integers beyond 2^24, which float32 would change", path);
    if (!range.has_fractions && fmaxf(range.most, -range.least) >= 0x1p24F)
        hm_note(self->context, "%s: whole numbers beyond 2^24 are rounded to float32", path);
    *type = smallest_type(range);
    return HM_OK;
}

/* Passes over all rows: to widen the range, or without one to write them in this type. */
static hm_status pass(conversion *self, value_range *range, hm_scalar type, hm_error *error) {
    const int64_t total = hm_reader_shape(self->reader)->size[0], columns = self->columns;
    for (int64_t first = 0; first < total; first += self->slab_rows) {
        const int64_t rows = hm_min(self->slab_rows, total - first);
        if (hm_wants_to_stop(self->context)) return hm_stopped_before_writing(self->output, error);
        HM_TRY(hm_reader_next(self->reader, self->slab, rows, error));
        if (range) {
            widen(range, self->slab, rows * columns);
        } else {
            narrow(self->slab, rows * columns, type);
            HM_TRY(hm_store_append(self->store, self->slab, rows, error));
        }
        const int64_t done = (range ? 0 : total) + first + rows;
        hm_show_progress(self->context, &(hm_progress){self->feed.layer, done, 2 * total, ""});
    }
    return HM_OK;
}

static const char *name_with(conversion *self, const char *ending) {
    return hm_format(&self->arena, "/%s%s", self->feed.layer, ending);
}

static hm_status write_dense(conversion *self, hm_error *error) {
    const hm_shape shape = *hm_reader_shape(self->reader);
    const int64_t columns = self->columns;
    self->slab = HM_NEW(&self->arena, float, self->slab_rows *columns);
    if (!self->slab) return hm_out_of_memory(error);
    value_range range = {0};
    hm_scalar type = HM_FLOAT32;
    HM_TRY(pass(self, &range, type, error));
    HM_TRY(choose_type(self, range, &type, error));
    if (!hm_reader_rewind(self->reader)) HM_TRY(open_source(self, error));
    if (self->columns != columns || hm_reader_shape(self->reader)->size[0] != shape.size[0])
        return hm_fail(error, HM_BAD_INPUT, "%s: it changed while it was being read", hm_reader_path(self->reader));
    HM_TRY(hm_store_begin(self->store, name_with(self, ""), type, &shape, error));
    return pass(self, NULL, type, error);
}

static hm_status put_vector(conversion *self, const char *ending, hm_scalar type, const void *values, int64_t count,
                            hm_error *error) {
    HM_TRY(hm_store_begin(self->store, name_with(self, ending), type, &(hm_shape){1, {count}}, error));
    return hm_store_append(self->store, values, count, error);
}

static hm_status write_sparse(conversion *self, const hm_sparse *matrix, hm_error *error) {
    const int64_t count = matrix->starts[matrix->rows];
    value_range range = {0};
    hm_scalar type = HM_FLOAT32;
    widen(&range, matrix->values, count);
    HM_TRY(choose_type(self, range, &type, error));
    self->slab = HM_NEW(&self->arena, float, SLAB_VALUES);
    if (!self->slab) return hm_out_of_memory(error);
    HM_TRY(hm_store_begin(self->store, name_with(self, "/data"), type, &(hm_shape){1, {count}}, error));
    for (int64_t first = 0; first < count; first += SLAB_VALUES) {
        const int64_t part = hm_min(SLAB_VALUES, count - first);
        memcpy(self->slab, matrix->values + first, (size_t)part * sizeof *self->slab);
        narrow(self->slab, part, type);
        HM_TRY(hm_store_append(self->store, self->slab, part, error));
    }
    HM_TRY(put_vector(self, "/indices", HM_INT32, matrix->indices, count, error));
    HM_TRY(put_vector(self, "/indptr", HM_INT64, matrix->starts, matrix->rows + 1, error));
    HM_TRY(put_vector(self, "/shape", HM_INT64, (int64_t[]){matrix->rows, matrix->columns}, 2, error));
    return hm_store_put_text(self->store, name_with(self, "/format"), "csr", error);
}

static hm_status put_list(conversion *self, const char *ending, hm_strings list, hm_error *error) {
    return list.count ? hm_store_put_texts(self->store, name_with(self, ending), list, error) : HM_OK;
}

static hm_status write_source(conversion *self, hm_error *error) {
    self->feed.source.options.finds_words = true;
    HM_TRY(open_source(self, error));
    const hm_sparse *sparse = hm_reader_sparse(self->reader);
    HM_TRY(sparse ? write_sparse(self, sparse, error) : write_dense(self, error));
    HM_TRY(put_list(self, HM_IDS_ENDING, hm_reader_ids(self->reader), error));
    HM_TRY(put_list(self, HM_COLUMNS_ENDING, hm_reader_column_names(self->reader), error));
    return put_list(self, HM_WORDS_ENDING, hm_reader_words(self->reader), error);
}

static hm_status parse_feeds(hm_arena *arena, hm_strings sources, hm_feed *feeds, hm_error *error) {
    for (int i = 0; i < sources.count; i++) {
        HM_TRY(hm_feed_parse(arena, sources.items[i], &feeds[i], error));
        if (!feeds[i].layer)
            return hm_fail(error, HM_BAD_INPUT, "%s: name its dataset, as in NAME=FILE", sources.items[i]);
        for (int earlier = 0; earlier < i; earlier++)
            if (strcmp(feeds[earlier].layer, feeds[i].layer) == 0)
                return hm_fail(error, HM_BAD_INPUT, "\"%s\" is given twice", feeds[i].layer);
    }
    return HM_OK;
}

static hm_status write_file(conversion *self, hm_arena *arena, hm_strings sources, hm_error *error) {
    HM_TRY(hm_check_output_name(self->output, error));
    if (!hm_ends_with(self->output, ".h5") && !hm_ends_with(self->output, ".hdf5"))
        return hm_fail(error, HM_BAD_INPUT, "%s: the name must end in .h5 or .hdf5", self->output);
    hm_feed *feeds = HM_NEW(arena, hm_feed, sources.count);
    if (!feeds) return hm_out_of_memory(error);
    HM_TRY(parse_feeds(arena, sources, feeds, error));
    hm_sources inputs = {0};
    for (int i = 0; i < sources.count; i++) hm_sources_add(arena, &inputs, feeds[i].source);
    HM_TRY(hm_check_not_overwritten(arena, self->output, inputs, error));
    HM_TRY(hm_store_create_plain(self->output, &self->store, error));
    for (int i = 0; i < sources.count; i++) {
        self->feed = feeds[i];
        const hm_status status = write_source(self, error);
        hm_reader_close(self->reader);
        self->reader = NULL;
        hm_arena_free(&self->arena);
        HM_TRY(status);
    }
    return hm_store_commit(self->store, error);
}

hm_status hm_convert_files(hm_context *context, hm_strings sources, const char *output, hm_error *error) {
    hm_arena arena = {0};
    conversion self = {.context = context, .output = output};
    const hm_status status = hm_on_root(context, write_file(&self, &arena, sources, error), error);
    if (status == HM_OK) hm_note(context, "wrote %s", output);
    hm_store_close(self.store);
    hm_arena_free(&arena);
    return status;
}
