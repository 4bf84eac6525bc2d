#include "store/dataset.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "store/conventions.h"
#include "store/input_file.h"

enum {
    USUAL_BAND_BYTES = 1 << 20,
    MOST_BAND_BYTES = 256 << 20,
    USUAL_BAND_CHUNKS = 1024, /* HDF5 takes some kilobytes for each chunk that a read touches */
};

struct hm_dataset {
    hm_arena arena;
    hm_h5_file file;
    hid_t id;
    bool as_doubles; /* HDF5 converts, slowly, the types that no hm_element describes */
    hm_dataset_layout layout;
};

static const char *name_list(hm_arena *arena, const char **names, int count) {
    return hm_list_of_keys(arena, (hm_strings){names, count}, "datasets");
}

/* The datasets, with a sparse matrix in place of its parts, and without the lists beside them. */
static const char **list_arrays(hm_h5_task *task, hm_arena *arena, int *count) {
    const char **names = hm_h5_list(task, arena, count), *group = NULL;
    int kept = 0;
    for (int i = 0; i < *count; i++) {
        const char *name = names[i];
        if (group && strncmp(name, group, strlen(group)) == 0 && name[strlen(group)] == '/') continue;
        if (hm_ends_with(name, HM_IDS_ENDING) || hm_ends_with(name, HM_COLUMNS_ENDING) ||
            hm_ends_with(name, HM_WORDS_ENDING) || strncmp(name, "/#", 2) == 0) /* MATLAB's own */
            continue;
        const char *parent = hm_format(arena, "%.*s", (int)(strrchr(name, '/') - name), name);
        group = hm_h5_is_sparse(task, parent) ? parent : NULL;
        names[kept++] = !group ? name : *group ? group : "/";
    }
    *count = kept;
    return names;
}

static void find(hm_h5_task *task, hm_dataset *dataset, const char *key) {
    hm_arena *arena = &dataset->arena;
    int count = 0;
    if (key) {
        task->name = hm_format(arena, "%s%s", key[0] == '/' ? "" : "/", key);
    } else {
        const char **names = list_arrays(task, arena, &count);
        if (count == 0) hm_h5_fail(task, HM_BAD_INPUT, "%s", name_list(arena, names, count));
        if (count > 1)
            hm_h5_fail(task, HM_BAD_INPUT, "name a dataset, as in FILE:%s; %s", names[0],
                       name_list(arena, names, count));
        if (count != 1) return;
        task->name = names[0];
    }
    dataset->layout.name = task->name;
    if (hm_h5_describe_sparse(task, arena, &dataset->layout)) return;
    dataset->id = hm_h5_open_dataset(task, &dataset->layout.shape);
    if (dataset->id > 0) hm_h5_check_matlab_class(task, dataset->id);
    if (dataset->id > 0 || task->status != HM_OK) return;
    const char **names = list_arrays(task, arena, &count);
    hm_h5_fail(task, HM_BAD_INPUT, "there is no such dataset; %s", name_list(arena, names, count));
}

/* Whether a real type has the fields of IEEE 754's format of its size. */
static bool is_ieee(hm_h5_task *task, hid_t type, size_t size) {
    size_t sign = 0, exponent_at = 0, exponent_bits = 0, fraction_at = 0, fraction_bits = 0;
    if (!hm_h5_check(task, H5Tget_fields(type, &sign, &exponent_at, &exponent_bits, &fraction_at, &fraction_bits)))
        return false;
    const size_t wanted = size == 2 ? 5 : size == 4 ? 8 : 11;
    return size > 1 && exponent_bits == wanted && H5Tget_ebias(type) == ((size_t)1 << (wanted - 1)) - 1 &&
           sign == 8 * size - 1 && fraction_at == 0 && fraction_bits == sign - wanted && exponent_at == fraction_bits;
}

/* Returns the size of a value in the file. */
static size_t describe_element(hm_h5_task *task, hm_dataset *dataset) {
    hid_t type = hm_h5_hold(task, H5Dget_type(dataset->id));
    if (H5Tget_class(type) == H5T_ENUM) type = hm_h5_hold(task, H5Tget_super(type)); /* h5py's bool is one */
    const H5T_class_t family = H5Tget_class(type);
    if (hm_h5_check(task, family) && family != H5T_INTEGER && family != H5T_FLOAT)
        hm_h5_fail(task, HM_BAD_INPUT, "it holds %s, not plain numbers",
                   family == H5T_STRING     ? "strings"
                   : family == H5T_COMPOUND ? "records or complex numbers"
                                            : "lists, references or raw bytes");
    const H5T_order_t order = H5Tget_order(type);
    if (!hm_h5_check(task, order)) return 0;
    const size_t size = H5Tget_size(type), bits = H5Tget_precision(type);
    if (bits == 0 || size > 16 || bits + (size_t)H5Tget_offset(type) > 8 * size)
        hm_h5_fail(task, HM_BAD_INPUT, "the description of its numbers is damaged");
    const bool usual = (size == 1 || size == 2 || size == 4 || size == 8) && bits == 8 * size && order <= H5T_ORDER_BE;
    const hm_number_kind kind = family == H5T_FLOAT                 ? HM_REAL
                                : H5Tget_sign(type) == H5T_SGN_NONE ? HM_UNSIGNED
                                                                    : HM_SIGNED;
    dataset->as_doubles = !usual || (kind == HM_REAL && !is_ieee(task, type, size));
    dataset->layout.element = dataset->as_doubles ? (hm_element){HM_REAL, sizeof(double), false}
                                                  : (hm_element){kind, (unsigned)size, order == H5T_ORDER_BE};
    return size;
}

/* Chunks that were never written read as the fill value. That is data only if the file's author chose it. */
static void check_chunks_written(hm_h5_task *task, hid_t dataset, hid_t creation, int64_t chunks) {
    hsize_t written = 0;
    H5D_fill_value_t fill = H5D_FILL_VALUE_UNDEFINED;
    H5D_fill_time_t fill_time = H5D_FILL_TIME_NEVER;
    hm_h5_check(task, H5Dget_num_chunks(dataset, hm_h5_hold(task, H5Dget_space(dataset)), &written));
    hm_h5_check(task, H5Pfill_value_defined(creation, &fill));
    hm_h5_check(task, H5Pget_fill_time(creation, &fill_time));
    if (written < (hsize_t)chunks && (fill != H5D_FILL_VALUE_USER_DEFINED || fill_time == H5D_FILL_TIME_NEVER))
        hm_h5_fail(task, HM_BAD_INPUT,
                   "only %" PRIu64 " of its %" PRId64 " chunks were written; if the rest is meant to be zeros, "
                   "create it with fillvalue=0",
                   (uint64_t)written, chunks);
}

static void plan_chunks(hm_h5_task *task, hm_dataset *dataset, hid_t creation, int64_t row_bytes) {
    hm_dataset_layout *layout = &dataset->layout;
    hsize_t size[HM_MAX_AXES] = {0};
    if (!hm_h5_check(task, H5Pget_chunk(creation, HM_MAX_AXES, size))) return;
    hm_shape chunk = layout->shape, grid = layout->shape;
    for (int i = 0; i < grid.axes; i++) {
        chunk.size[i] = hm_max(1, hm_min((int64_t)size[i], layout->shape.size[i]));
        grid.size[i] = (layout->shape.size[i] - 1) / chunk.size[i] + 1;
    }
    layout->chunk_rows = chunk.size[0];
    const int64_t chunks = hm_h5_array_bytes(&grid, 1);
    check_chunks_written(task, dataset->id, creation, chunks);
    const int64_t chunks_down = hm_min(layout->band / chunk.size[0], USUAL_BAND_CHUNKS / (chunks / grid.size[0]));
    /* HDF5 holds a whole chunk in any case. Only a band that is larger than both limits is unpacked more than once. */
    const int64_t most_bytes = hm_max(MOST_BAND_BYTES, hm_h5_array_bytes(&chunk, layout->element.size));
    layout->band = hm_min(hm_max(1, chunks_down) * chunk.size[0], hm_max(1, most_bytes / row_bytes));
}

static void plan_reads(hm_h5_task *task, hm_dataset *dataset, size_t stored_size) {
    hm_dataset_layout *layout = &dataset->layout;
    const int64_t stored_bytes = hm_h5_array_bytes(&layout->shape, stored_size);
    layout->band = 1;
    if (layout->shape.axes == 0 || stored_bytes == 0) return;
    const int64_t row_bytes = hm_h5_array_bytes(&layout->shape, layout->element.size) / layout->shape.size[0];
    layout->band = hm_max(1, USUAL_BAND_BYTES / row_bytes);
    H5D_space_status_t space = H5D_SPACE_STATUS_ERROR;
    if (hm_h5_check(task, H5Dget_space_status(dataset->id, &space)) && space == H5D_SPACE_STATUS_NOT_ALLOCATED)
        hm_h5_fail(task, HM_BAD_INPUT, "it was created, but its values were never written");
    const hid_t creation = hm_h5_hold(task, H5Dget_create_plist(dataset->id));
    if (H5Pget_layout(creation) == H5D_CHUNKED) {
        plan_chunks(task, dataset, creation, row_bytes);
    } else {
        hm_h5_check_storage(task, dataset->id, stored_bytes);
        const haddr_t offset = task->status == HM_OK && !dataset->as_doubles ? H5Dget_offset(dataset->id) : HADDR_UNDEF;
        if (offset != HADDR_UNDEF && offset <= (haddr_t)(task->file->bytes - stored_bytes))
            layout->offset = (int64_t)offset;
    }
    layout->band = hm_min(layout->band, layout->shape.size[0]);
}

static hm_status open_in(hm_dataset *dataset, const char *path, const char *key, hm_error *error) {
    HM_TRY(hm_h5_open(&dataset->file, path, error));
    hm_h5_task task = hm_h5_start(&dataset->file, NULL, error);
    find(&task, dataset, key);
    if (dataset->layout.starts) return hm_h5_finish(&task);
    const size_t stored_size = task.status == HM_OK ? describe_element(&task, dataset) : 0;
    if (task.status == HM_OK) plan_reads(&task, dataset, stored_size);
    return hm_h5_finish(&task);
}

hm_status hm_dataset_open(const char *path, const char *key, hm_dataset **dataset, hm_dataset_layout *layout,
                          hm_error *error) {
    *dataset = calloc(1, sizeof **dataset);
    if (!*dataset) return hm_out_of_memory(error);
    const hm_status status = open_in(*dataset, path, key, error);
    *layout = (*dataset)->layout;
    if (status != HM_OK) {
        hm_dataset_close(*dataset);
        *dataset = NULL;
    }
    return status;
}

hm_status hm_dataset_read(hm_dataset *dataset, hm_range rows, void *elements, hm_error *error) {
    hm_h5_task task = hm_h5_start(&dataset->file, dataset->layout.name, error);
    hm_h5_check(&task, H5Eset_auto2(H5E_DEFAULT, NULL, NULL)); /* each thread may have its own setting */
    const hid_t type = dataset->as_doubles ? H5T_NATIVE_DOUBLE : hm_h5_hold(&task, H5Dget_type(dataset->id));
    const hm_h5_slab slab = hm_h5_select(&task, &dataset->layout.shape, rows);
    if (task.status == HM_OK)
        hm_h5_check(&task, H5Dread(dataset->id, type, slab.memory, slab.file, H5P_DEFAULT, elements));
    return hm_h5_finish(&task);
}

static void read_texts(hm_h5_task *task, hm_arena *arena, hid_t list, const hm_shape *shape, hm_strings *texts) {
    const hid_t type = hm_h5_hold(task, H5Tcopy(hm_h5_hold(task, H5Dget_type(list))));
    if (shape->axes != 1 || shape->size[0] > INT_MAX || H5Tget_class(type) != H5T_STRING || H5Tis_variable_str(type)) {
        hm_h5_fail(task, HM_BAD_INPUT,
                   "it is not a list of fixed-length strings, which h5py writes from NumPy's dtype \"S\"");
        return;
    }
    const size_t size = H5Tget_size(type), count = (size_t)shape->size[0];
    hm_h5_check_storage(task, list, hm_h5_array_bytes(shape, size));
    if (!hm_h5_check(task, H5Tset_size(type, size + 1))) return;
    char *letters = hm_alloc(arena, count, size + 1);
    const char **items = HM_NEW(arena, const char *, count + 1); /* ends with NULL */
    if (!letters || !items) {
        hm_h5_fail(task, HM_FAILED, "out of memory");
    } else if (hm_h5_check(task, H5Dread(list, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, letters))) {
        for (size_t i = 0; i < count; i++) items[i] = letters + i * (size + 1);
        *texts = (hm_strings){items, (int)count};
    }
}

hm_status hm_dataset_texts(hm_dataset *dataset, const char *ending, hm_strings *texts, hm_error *error) {
    hm_h5_task task =
        hm_h5_start(&dataset->file, hm_format(&dataset->arena, "%s%s", dataset->layout.name, ending), error);
    hm_shape shape = {0};
    hid_t list = hm_h5_open_dataset(&task, &shape);
    *texts = (hm_strings){0};
    if (list > 0) read_texts(&task, &dataset->arena, list, &shape, texts);
    hm_h5_close(&task, &list);
    return hm_h5_finish(&task);
}

void hm_dataset_close(hm_dataset *dataset) {
    if (!dataset) return;
    hm_h5_abandon(&dataset->file, &dataset->id);
    hm_arena_free(&dataset->arena);
    free(dataset);
}
