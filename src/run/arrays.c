#include "run/arrays.h"

#include <string.h>

#include "kernel/kernel.h"

enum { SLAB_BYTES = 1 << 19 };

/* An entry as rows. A vector in a buffer is one row there, but many in the file. */
typedef struct {
    const hm_entry *entry;
    hm_scalar type;
    int64_t rows, columns, slab_rows, file_rows_each;
    size_t row_bytes;
    float *floats; /* one row */
    char *slab;
} view;

static view view_of(hm_arena *arena, const hm_entry *entry) {
    const bool one_row = entry->buffer && entry->shape.axes == 1;
    view seen = {
        .entry = entry,
        .type = !entry->buffer                   ? entry->type
                : entry->buffer->form == HM_BITS ? HM_UINT8
                                                 : HM_FLOAT32,
        .rows = one_row ? 1 : entry->shape.size[0],
        .columns = hm_shape_product(&entry->shape, one_row ? 0 : 1),
        .file_rows_each = one_row ? entry->shape.size[0] : 1,
    };
    seen.row_bytes = (size_t)seen.columns * hm_scalar_size(seen.type);
    seen.slab_rows = hm_min(seen.rows, hm_divide_up(SLAB_BYTES, (int64_t)seen.row_bytes));
    seen.floats = HM_NEW(arena, float, seen.columns);
    seen.slab = hm_alloc(arena, (size_t)seen.slab_rows, seen.row_bytes);
    return seen;
}

/* `rows` count from the first that this rank holds. */
static void take_rows(const view *seen, hm_range rows, void *to) {
    const hm_entry *entry = seen->entry;
    if (!entry->buffer) {
        memcpy(to, (char *)entry->values + rows.first * seen->row_bytes, rows.count * seen->row_bytes);
    } else if (seen->type == HM_FLOAT32) {
        hm_buffer_read(entry->buffer, rows, to);
    } else {
        for (int64_t r = 0; r < rows.count; r++) {
            hm_buffer_read(entry->buffer, (hm_range){rows.first + r, 1}, seen->floats);
            for (int64_t i = 0; i < seen->columns; i++) ((uint8_t *)to)[r * seen->columns + i] = seen->floats[i] != 0;
        }
    }
}

static void put_rows(const view *seen, hm_range rows, const void *from) {
    const hm_entry *entry = seen->entry;
    if (!entry->buffer) {
        memcpy((char *)entry->values + rows.first * seen->row_bytes, from, rows.count * seen->row_bytes);
    } else if (seen->type == HM_FLOAT32) {
        hm_buffer_write(entry->buffer, rows, from);
    } else {
        for (int64_t r = 0; r < rows.count; r++) {
            for (int64_t i = 0; i < seen->columns; i++)
                seen->floats[i] = ((const uint8_t *)from)[r * seen->columns + i];
            hm_buffer_write(entry->buffer, (hm_range){rows.first + r, 1}, seen->floats);
        }
    }
}

/* `whole` holds every row; if it is NULL, this rank's entry does. */
static hm_status write_rows(hm_store *store, const view *seen, const char *whole, hm_error *error) {
    HM_TRY(hm_store_begin(store, seen->entry->name, seen->type, &seen->entry->shape, error));
    if (whole) return hm_store_append(store, whole, seen->rows, error);
    for (int64_t first = 0; first < seen->rows; first += seen->slab_rows) {
        const int64_t count = hm_min(seen->slab_rows, seen->rows - first);
        take_rows(seen, (hm_range){first, count}, seen->slab);
        HM_TRY(hm_store_append(store, seen->slab, count * seen->file_rows_each, error));
    }
    return HM_OK;
}

static hm_status write_entry(hm_arena *arena, const hm_cluster *cluster, hm_store *store, const hm_entry *entry,
                             hm_error *error) {
    const view seen = view_of(arena, entry);
    const int64_t my_rows = hm_cluster_share(cluster, seen.rows).count;
    char *mine = entry->split ? hm_alloc(arena, (size_t)my_rows, seen.row_bytes) : NULL;
    char *whole = entry->split && store ? hm_alloc(arena, (size_t)seen.rows, seen.row_bytes) : NULL;
    HM_TRY(hm_cluster_agree(cluster, hm_arena_check(arena, error), error));
    if (entry->split) {
        take_rows(&seen, (hm_range){0, my_rows}, mine);
        hm_cluster_gather(cluster, mine, whole, seen.rows, seen.row_bytes);
    }
    return hm_cluster_agree(cluster, store ? write_rows(store, &seen, whole, error) : HM_OK, error);
}

static hm_status read_entry(hm_arena *arena, const hm_cluster *cluster, hm_store *store, const hm_entry *entry,
                            hm_error *error) {
    const view seen = view_of(arena, entry);
    const hm_range mine = entry->split ? hm_cluster_share(cluster, seen.rows) : (hm_range){0, seen.rows};
    hm_shape shape = {0};
    HM_TRY(hm_arena_check(arena, error));
    HM_TRY(hm_store_seek(store, entry->name, seen.type, &shape, error));
    if (shape.axes != entry->shape.axes || memcmp(shape.size, entry->shape.size, shape.axes * sizeof *shape.size) != 0)
        return hm_fail(error, HM_BAD_INPUT, "the saved %s does not have the shape that the job gives it", entry->name);
    for (int64_t first = 0; first < seen.rows; first += seen.slab_rows) {
        const int64_t count = hm_min(seen.slab_rows, seen.rows - first);
        HM_TRY(hm_store_next(store, seen.slab, count * seen.file_rows_each, error));
        const int64_t from = hm_max(first, mine.first), to = hm_min(first + count, mine.first + mine.count);
        if (from < to)
            put_rows(&seen, (hm_range){from - mine.first, to - from}, seen.slab + (from - first) * seen.row_bytes);
    }
    return HM_OK;
}

typedef hm_status entry_mover(hm_arena *, const hm_cluster *, hm_store *, const hm_entry *, hm_error *);

static hm_status move_each(entry_mover *move, const hm_cluster *cluster, hm_store *store, const hm_registry *registry,
                           hm_error *error) {
    hm_status status = HM_OK;
    for (int i = 0; status == HM_OK && i < registry->count; i++) {
        hm_arena scratch = {0};
        status = move(&scratch, cluster, store, &registry->entries[i], error);
        hm_arena_free(&scratch);
    }
    return status;
}

hm_status hm_arrays_write(const hm_cluster *cluster, hm_store *store, const hm_registry *registry, hm_error *error) {
    return move_each(write_entry, cluster, store, registry, error);
}

hm_status hm_arrays_read(const hm_cluster *cluster, hm_store *store, const hm_registry *registry, hm_error *error) {
    return move_each(read_entry, cluster, store, registry, error);
}
