#include <inttypes.h>
#include <stdlib.h>

#include "store/item.h"

enum { VERIFIED_AT_ONCE = 1 << 20 }; /* bytes */

static hm_status open_file(hm_store *store, const char *path, hm_error *error) {
    HM_TRY(hm_h5_open(&store->file, path, error));
    hm_h5_task task = hm_h5_start(&store->file, NULL, error);
    uint64_t version = 0;
    if (!hm_h5_get_attribute(&task, store->file.id, HM_STORE_MARK, &version))
        hm_h5_fail(&task, HM_BAD_INPUT, "it is an HDF5 file, but not a model or checkpoint of Harmonium's");
    if (version != HM_STORE_VERSION)
        hm_h5_fail(&task, HM_BAD_INPUT, "it is stored in version %" PRIu64 ", which needs a newer Harmonium", version);
    return hm_h5_finish(&task);
}

hm_status hm_store_open(const char *path, hm_store **store, hm_error *error) {
    *store = calloc(1, sizeof **store);
    if (!*store) return hm_out_of_memory(error);
    const hm_status status = open_file(*store, path, error);
    if (status != HM_OK) {
        hm_store_close(*store);
        *store = NULL;
    }
    return status;
}

hm_status hm_store_has(hm_store *store, const char *name, bool *has, hm_error *error) {
    hm_h5_task task = hm_h5_start(&store->file, name, error);
    *has = hm_h5_exists(&task);
    return hm_h5_finish(&task);
}

static void identify_type(hm_h5_task *task, hm_item *item) {
    const hid_t stored = hm_h5_hold(task, H5Dget_type(item->dataset));
    item->value_size = H5Tget_size(stored);
    for (int type = 0; type <= HM_TEXT; type++) {
        item->type = type;
        const htri_t equal = H5Tequal(stored, hm_item_h5_type(task, item));
        if (!hm_h5_check(task, equal) || equal) return;
    }
    hm_h5_fail(task, HM_BAD_INPUT, "its type is not one that Harmonium writes");
}

static void open_item(hm_h5_task *task, hm_item *item) {
    item->dataset = hm_h5_open_dataset(task, &item->shape);
    if (item->dataset <= 0) hm_h5_fail(task, HM_BAD_INPUT, "there is no such dataset");
    if (task->status == HM_OK) identify_type(task, item);
    if (task->status == HM_OK)
        hm_h5_check_storage(task, item->dataset, hm_h5_array_bytes(&item->shape, item->value_size));
    if (task->status == HM_OK) hm_item_rewind(task, item);
}

static void open_as(hm_h5_task *task, hm_item *item, int type, bool is_array) {
    open_item(task, item);
    if (item->type != type || (item->shape.axes > 0) != is_array)
        hm_h5_fail(task, HM_BAD_INPUT, "it is %s %s, where %s %s is expected",
                   item->shape.axes > 0 ? "an array of" : "a single", hm_item_type_name(item->type),
                   is_array ? "an array of" : "a single", hm_item_type_name(type));
}

static hm_status finish(hm_h5_task *task, hm_item *item) {
    if (hm_h5_finish(task) != HM_OK) hm_item_close(task, item);
    return task->status;
}

static hm_status read_rows(hm_store *store, hm_item *item, void *values, int64_t rows, hm_error *error) {
    hm_h5_task task = hm_h5_start(&store->file, item->name, error);
    const hid_t type = hm_item_h5_type(&task, item);
    const hm_h5_slab slab = hm_item_select(&task, item, rows);
    if (task.status == HM_OK &&
        hm_h5_check(&task, H5Dread(item->dataset, type, slab.memory, slab.file, H5P_DEFAULT, values)) &&
        hm_item_advance(item, values, rows)) {
        uint64_t checksum = 0;
        if (!hm_h5_get_attribute(&task, item->dataset, HM_CHECKSUM, &checksum))
            hm_h5_fail(&task, HM_BAD_INPUT, "it has no checksum, so Harmonium did not write it");
        if (checksum != XXH3_64bits_digest(item->hash))
            hm_h5_fail(&task, HM_BAD_INPUT, "the values are damaged or edited: they do not match their checksum");
        hm_item_close(&task, item);
    }
    return finish(&task, item);
}

hm_status hm_store_seek(hm_store *store, const char *name, hm_scalar type, hm_shape *shape, hm_error *error) {
    hm_h5_task task = hm_h5_start(&store->file, name, error);
    hm_item *array = &store->array;
    hm_item_close(&task, array);
    open_as(&task, array, (int)type, true);
    HM_TRY(finish(&task, array));
    *shape = array->shape;
    char nothing = 0;
    return hm_item_rows_left(array) > 0 ? HM_OK : read_rows(store, array, &nothing, 0, error);
}

hm_status hm_store_next(hm_store *store, void *values, int64_t rows, hm_error *error) {
    return rows == 0 ? HM_OK : read_rows(store, &store->array, values, rows, error);
}

hm_status hm_store_get_text(hm_store *store, const char *name, hm_arena *arena, const char **text, hm_error *error) {
    hm_h5_task task = hm_h5_start(&store->file, name, error);
    hm_item item = {0};
    open_as(&task, &item, HM_TEXT, false);
    char *letters = task.status == HM_OK ? HM_NEW(arena, char, item.value_size + 1) : NULL;
    if (!letters) hm_h5_fail(&task, HM_FAILED, "out of memory");
    HM_TRY(finish(&task, &item));
    HM_TRY(read_rows(store, &item, letters, 1, error));
    *text = letters;
    return HM_OK;
}

hm_status hm_store_get_integer(hm_store *store, const char *name, int64_t *value, hm_error *error) {
    hm_h5_task task = hm_h5_start(&store->file, name, error);
    hm_item item = {0};
    open_as(&task, &item, HM_INT64, false);
    HM_TRY(finish(&task, &item));
    return read_rows(store, &item, value, 1, error);
}

static hm_status verify_item(hm_store *store, const char *name, hm_store_entry *entry, hm_error *error) {
    hm_h5_task task = hm_h5_start(&store->file, name, error);
    hm_item item = {0};
    open_item(&task, &item);
    const int64_t row_bytes = (int64_t)hm_item_row_bytes(&item);
    const int64_t slab = hm_min(hm_item_rows_left(&item), row_bytes > 0 ? VERIFIED_AT_ONCE / row_bytes + 1 : INT64_MAX);
    void *values = task.status == HM_OK ? malloc((size_t)(slab * row_bytes) + 1) : NULL;
    if (!values) hm_h5_fail(&task, HM_FAILED, "out of memory");
    hm_status status = finish(&task, &item);
    while (status == HM_OK && item.dataset > 0)
        status = read_rows(store, &item, values, hm_min(slab, hm_item_rows_left(&item)), error);
    free(values);
    *entry = (hm_store_entry){.name = name, .type = hm_item_type_name(item.type), .shape = item.shape};
    return status;
}

hm_status hm_store_verify(hm_store *store, hm_arena *arena, const hm_store_entry **entries, int *count,
                          hm_error *error) {
    hm_h5_task task = hm_h5_start(&store->file, NULL, error);
    const char **names = hm_h5_list(&task, arena, count);
    HM_TRY(hm_h5_finish(&task));
    hm_store_entry *found = HM_NEW(arena, hm_store_entry, *count);
    if (!found) return hm_out_of_memory(error);
    for (int i = 0; i < *count; i++) HM_TRY(verify_item(store, names[i], &found[i], error));
    *entries = found;
    return HM_OK;
}
