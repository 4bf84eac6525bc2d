#include <stdlib.h>
#include <string.h>

#include "store/item.h"

static hm_status create_file(hm_store *store, const char *path, hm_error *error) {
    HM_TRY(hm_draft_begin(&store->draft, path, error));
    HM_TRY(hm_h5_create(&store->file, path, store->draft.draft, error));
    hm_h5_task task = hm_h5_start(&store->file, NULL, error);
    if (!store->plain) hm_h5_put_attribute(&task, store->file.id, HM_STORE_MARK, HM_STORE_VERSION);
    return hm_h5_finish(&task);
}

static hm_status create(const char *path, bool plain, hm_store **out, hm_error *error) {
    *out = NULL;
    hm_store *store = calloc(1, sizeof *store);
    if (!store) return hm_out_of_memory(error);
    store->plain = plain;
    const hm_status status = create_file(store, path, error);
    if (status == HM_OK) {
        *out = store;
    } else {
        hm_store_close(store);
    }
    return status;
}

hm_status hm_store_create(const char *path, hm_store **store, hm_error *error) {
    return create(path, false, store, error);
}

hm_status hm_store_create_plain(const char *path, hm_store **store, hm_error *error) {
    return create(path, true, store, error);
}

static void write_rows(const hm_store *store, hm_h5_task *task, hm_item *item, const void *values, int64_t rows) {
    const hid_t type = hm_item_h5_type(task, item);
    const hm_h5_slab slab = hm_item_select(task, item, rows);
    if (task->status != HM_OK) return;
    if (!hm_h5_check(task, H5Dwrite(item->dataset, type, slab.memory, slab.file, H5P_DEFAULT, values))) return;
    if (!hm_item_advance(item, values, rows)) return;
    if (!store->plain) hm_h5_put_attribute(task, item->dataset, HM_CHECKSUM, XXH3_64bits_digest(item->hash));
    hm_item_close(task, item); /* on a full disk, this may be the only call that fails */
}

static void create_item(hm_h5_task *task, hm_item *item) {
    hm_h5_make_groups(task);
    const hid_t type = hm_item_h5_type(task, item);
    const hid_t space = hm_h5_space(task, &item->shape);
    const hid_t creation = hm_h5_timeless(task, H5P_DATASET_CREATE);
    if (!hm_h5_check(task, H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER))) return;
    item->dataset = H5Dcreate2(task->file->id, task->name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    if (hm_h5_check(task, item->dataset)) hm_item_rewind(task, item);
}

static hm_status finish(hm_store *store, hm_h5_task *task, hm_item *item) {
    if (hm_h5_finish(task) != HM_OK) {
        store->failed = true;
        hm_item_close(task, item);
    }
    return task->status;
}

static void check_no_array_is_open(const hm_store *store, hm_h5_task *task) {
    if (store->array.dataset > 0) hm_h5_fail(task, HM_FAILED, "rows of %s are missing", store->array.name);
}

hm_status hm_store_begin(hm_store *store, const char *name, hm_scalar type, const hm_shape *shape, hm_error *error) {
    hm_h5_task task = hm_h5_start(&store->file, name, error);
    hm_item *array = &store->array;
    check_no_array_is_open(store, &task);
    if (task.status == HM_OK) {
        *array = (hm_item){.type = (int)type, .value_size = hm_scalar_size(type), .shape = *shape};
        create_item(&task, array);
        if (hm_item_rows_left(array) == 0) write_rows(store, &task, array, "", 0);
    }
    return finish(store, &task, array);
}

hm_status hm_store_append(hm_store *store, const void *values, int64_t rows, hm_error *error) {
    if (rows == 0) return HM_OK;
    hm_h5_task task = hm_h5_start(&store->file, store->array.name, error);
    write_rows(store, &task, &store->array, values, rows);
    return finish(store, &task, &store->array);
}

static hm_status put_whole(hm_store *store, const char *name, hm_item *item, const void *values, hm_error *error) {
    hm_h5_task task = hm_h5_start(&store->file, name, error);
    create_item(&task, item);
    write_rows(store, &task, item, values, hm_item_rows_left(item));
    return finish(store, &task, item);
}

hm_status hm_store_put_texts(hm_store *store, const char *name, hm_strings texts, hm_error *error) {
    hm_item item = {.type = HM_TEXT, .value_size = 1, .shape = {1, {texts.count}}};
    for (int i = 0; i < texts.count; i++)
        item.value_size = (size_t)hm_max((int64_t)item.value_size, (int64_t)strlen(texts.items[i]) + 1);
    char *padded = calloc((size_t)texts.count, item.value_size);
    if (!padded) return hm_out_of_memory(error);
    for (int i = 0; i < texts.count; i++) stpcpy(padded + (size_t)i * item.value_size, texts.items[i]);
    const hm_status status = put_whole(store, name, &item, padded, error);
    free(padded);
    return status;
}

hm_status hm_store_put_text(hm_store *store, const char *name, const char *text, hm_error *error) {
    return put_whole(store, name, &(hm_item){.type = HM_TEXT, .value_size = strlen(text) + 1}, text, error);
}

hm_status hm_store_put_integer(hm_store *store, const char *name, int64_t value, hm_error *error) {
    return put_whole(store, name, &(hm_item){.type = HM_INT64, .value_size = sizeof value}, &value, error);
}

hm_status hm_store_commit(hm_store *store, hm_error *error) {
    hm_h5_task task = hm_h5_start(&store->file, NULL, error);
    if (store->failed) hm_h5_fail(&task, HM_FAILED, "an earlier write failed");
    check_no_array_is_open(store, &task);
    if (task.status == HM_OK) hm_h5_close(&task, &store->file.id);
    HM_TRY(finish(store, &task, &store->array));
    return hm_draft_publish(&store->draft, error);
}
