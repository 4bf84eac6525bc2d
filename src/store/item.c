#include "store/item.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

const char *hm_item_type_name(int type) {
    static const char *const NAMES[] = {[HM_UINT8] = "uint8",     [HM_INT8] = "int8",       [HM_UINT16] = "uint16",
                                        [HM_INT16] = "int16",     [HM_INT32] = "int32",     [HM_INT64] = "int64",
                                        [HM_FLOAT32] = "float32", [HM_FLOAT64] = "float64", [HM_TEXT] = "text"};
    return NAMES[type];
}

hid_t hm_item_h5_type(hm_h5_task *task, const hm_item *item) {
    const hid_t numbers[] = {[HM_UINT8] = H5T_STD_U8LE,     [HM_INT8] = H5T_STD_I8LE,     [HM_UINT16] = H5T_STD_U16LE,
                             [HM_INT16] = H5T_STD_I16LE,    [HM_INT32] = H5T_STD_I32LE,   [HM_INT64] = H5T_STD_I64LE,
                             [HM_FLOAT32] = H5T_IEEE_F32LE, [HM_FLOAT64] = H5T_IEEE_F64LE};
    if (item->type != HM_TEXT) return numbers[item->type];
    const hid_t text = hm_h5_hold(task, H5Tcopy(H5T_C_S1));
    hm_h5_check(task, H5Tset_size(text, item->value_size));
    hm_h5_check(task, H5Tset_cset(text, H5T_CSET_UTF8));
    return text;
}

void hm_item_rewind(hm_h5_task *task, hm_item *item) {
    snprintf(item->name, sizeof item->name, "%s", task->name);
    item->rows_done = 0;
    item->hash = XXH3_createState();
    if (!item->hash) {
        hm_h5_fail(task, HM_FAILED, "out of memory");
        return;
    }
    char line[16 + HM_MAX_AXES * 24];
    int length = sprintf(line, "%s", hm_item_type_name(item->type));
    for (int i = 0; i < item->shape.axes; i++) length += sprintf(line + length, " %" PRId64, item->shape.size[i]);
    line[length++] = '\n';
    XXH3_64bits_reset(item->hash);
    XXH3_64bits_update(item->hash, line, (size_t)length);
}

int64_t hm_item_rows_left(const hm_item *item) {
    return (item->shape.axes > 0 ? item->shape.size[0] : 1) - item->rows_done;
}

size_t hm_item_row_bytes(const hm_item *item) {
    hm_shape row = item->shape;
    row.size[0] = 1;
    return (size_t)hm_h5_array_bytes(&row, item->value_size);
}

hm_h5_slab hm_item_select(hm_h5_task *task, const hm_item *item, int64_t rows) {
    if (item->dataset <= 0 || rows < 0 || rows > hm_item_rows_left(item))
        hm_h5_fail(task, HM_FAILED, "%" PRId64 " rows run past the end of the array", rows);
    return hm_h5_select(task, &item->shape, (hm_range){item->rows_done, rows});
}

bool hm_item_advance(hm_item *item, const void *values, int64_t rows) {
    const size_t bytes = (size_t)rows * hm_item_row_bytes(item);
    if (bytes > 0) XXH3_64bits_update(item->hash, values, bytes);
    item->rows_done += rows;
    return hm_item_rows_left(item) == 0;
}

void hm_item_close(hm_h5_task *task, hm_item *item) {
    hm_h5_close(task, &item->dataset);
    XXH3_freeState(item->hash);
    item->hash = NULL;
}

void hm_store_close(hm_store *store) {
    if (!store) return;
    hm_h5_abandon(&store->file, &store->array.dataset);
    XXH3_freeState(store->array.hash);
    hm_draft_discard(&store->draft);
    free(store);
}
