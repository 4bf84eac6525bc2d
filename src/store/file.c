#include "store/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "store/input_file.h"

/* Must come before any other use of HDF5, even of its constants. Returns a file access list that the task holds. */
static hid_t prepare(hm_h5_task *task, const char *path) {
    snprintf(task->file->path, sizeof task->file->path, "%s", path);
    (void)H5dont_atexit(); /* HDF5's exit handler crashes after a failed close; this fails only when it is repeated */
    hm_h5_check(task, H5Eset_auto2(H5E_DEFAULT, NULL, NULL));
    hm_h5_check(task, H5PLset_loading_state(0));
    const hid_t access = hm_h5_hold(task, H5Pcreate(H5P_FILE_ACCESS));
    hm_h5_check(task, H5Pset_file_locking(access, false, true)); /* some clusters refuse locks; renaming needs none */
    return access;
}

hm_status hm_h5_open(hm_h5_file *file, const char *path, hm_error *error) {
    HM_TRY(hm_input_file_size(path, &file->bytes, error));
    hm_h5_task task = hm_h5_start(file, NULL, error);
    const hid_t access = prepare(&task, path);
    if (task.status == HM_OK) file->id = H5Fopen(path, H5F_ACC_RDONLY, access);
    hm_h5_check(&task, file->id);
    return hm_h5_finish(&task);
}

hm_status hm_h5_create(hm_h5_file *file, const char *path, const char *draft, hm_error *error) {
    file->writing = true;
    hm_h5_task task = hm_h5_start(file, NULL, error);
    const hid_t access = prepare(&task, path);
    const hid_t creation = hm_h5_timeless(&task, H5P_FILE_CREATE);
    /* The default format has no checksums on its metadata. */
    if (hm_h5_check(&task, H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110)))
        file->id = H5Fcreate(draft, H5F_ACC_TRUNC, creation, access);
    hm_h5_check(&task, file->id);
    return hm_h5_finish(&task);
}

void hm_h5_abandon(hm_h5_file *file, hid_t *dataset) {
    hm_error ignored;
    hm_h5_task task = hm_h5_start(file, NULL, &ignored);
    hm_h5_close(&task, dataset);
    hm_h5_close(&task, &file->id);
    ignored.status = hm_h5_finish(&task);
}

hid_t hm_h5_timeless(hm_h5_task *task, hid_t list_class) {
    const hid_t list = hm_h5_hold(task, H5Pcreate(list_class));
    hm_h5_check(task, H5Pset_obj_track_times(list, false));
    return list;
}

// NOLINTBEGIN(readability-non-const-parameter): HDF5 fixes the signature
static herr_t refuse_link(const char *file, const char *group, const char *other_file, const char *other_name,
                          unsigned *flags, hid_t access, void *task) {
    (void)file, (void)group, (void)other_name, (void)flags, (void)access;
    hm_h5_fail(task, HM_BAD_INPUT, "it is an external link, which is not followed; name %s itself", other_file);
    return -1;
}
// NOLINTEND(readability-non-const-parameter)

static hid_t local_links(hm_h5_task *task) {
    const hid_t links = hm_h5_hold(task, H5Pcreate(H5P_LINK_ACCESS));
    hm_h5_check(task, H5Pset_elink_cb(links, refuse_link, task));
    return links;
}

/* Goes down the groups above the task's name, since HDF5 takes a missing one for an error, and would put times in
 * those that it makes itself. True if they are all there. */
static bool reach_parent(hm_h5_task *task, hid_t links, bool make) {
    char name[PATH_MAX];
    if (snprintf(name, sizeof name, "%s", task->name) >= PATH_MAX || name[0] != '/') return false;
    const hid_t creation = make ? hm_h5_timeless(task, H5P_GROUP_CREATE) : H5P_DEFAULT;
    bool reached = task->status == HM_OK;
    for (char *slash = strchr(name + 1, '/'); slash && reached; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        const htri_t exists = H5Lexists(task->file->id, name, links);
        if (!hm_h5_check(task, exists) || (!exists && !make)) return false;
        hid_t group = exists ? H5Oopen(task->file->id, name, links)
                             : H5Gcreate2(task->file->id, name, H5P_DEFAULT, creation, H5P_DEFAULT);
        reached = hm_h5_check(task, group) && H5Iget_type(group) == H5I_GROUP;
        hm_h5_close(task, &group);
        *slash = '/';
    }
    return reached;
}

bool hm_h5_exists(hm_h5_task *task) {
    const hid_t links = local_links(task);
    if (!reach_parent(task, links, false)) return false;
    const htri_t exists = H5Lexists(task->file->id, task->name, links);
    return hm_h5_check(task, exists) && exists;
}

hid_t hm_h5_open_object(hm_h5_task *task) {
    return hm_h5_hold(task, H5Oopen(task->file->id, task->name, local_links(task)));
}

void hm_h5_make_groups(hm_h5_task *task) {
    if (!reach_parent(task, H5P_DEFAULT, true)) hm_h5_fail(task, HM_FAILED, "no dataset can have this name");
}

typedef struct {
    hm_h5_task *task;
    hm_arena *arena;
    const char **names;
    int count, capacity;
} listing;

static herr_t list_link(hid_t root, const char *name, const H5L_info_t *link, void *data) {
    listing *list = data;
    bool wanted = link->type == H5L_TYPE_EXTERNAL;
    if (link->type == H5L_TYPE_HARD) {
        hid_t object = H5Oopen(root, name, H5P_DEFAULT);
        wanted = hm_h5_check(list->task, object) && H5Iget_type(object) == H5I_DATASET;
        hm_h5_close(list->task, &object);
    }
    if (wanted && list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 16;
        const char **names = HM_NEW(list->arena, const char *, list->capacity);
        if (!names) return 1;
        for (int i = 0; i < list->count; i++) names[i] = list->names[i];
        list->names = names;
    }
    if (wanted) list->names[list->count++] = hm_format(list->arena, "/%s", name);
    return list->task->status != HM_OK; /* positive stops the visit */
}

static int by_name(const void *a, const void *b) { return strcmp(*(const char *const *)a, *(const char *const *)b); }

const char **hm_h5_list(hm_h5_task *task, hm_arena *arena, int *count) {
    listing list = {.task = task, .arena = arena};
    /* In any order but the native one, HDF5 builds a table first, and frees it wrongly if the group is damaged. */
    hm_h5_check(task, H5Lvisit(task->file->id, H5_INDEX_NAME, H5_ITER_NATIVE, list_link, &list));
    if (arena->failed) hm_h5_fail(task, HM_FAILED, "out of memory");
    *count = task->status == HM_OK ? list.count : 0;
    if (*count > 0) qsort(list.names, (size_t)*count, sizeof *list.names, by_name);
    return list.names;
}

static void check_self_contained(hm_h5_task *task, hid_t dataset) {
    const hid_t creation = hm_h5_hold(task, H5Dget_create_plist(dataset));
    const H5D_layout_t layout = H5Pget_layout(creation);
    if (hm_h5_check(task, layout) && layout == H5D_VIRTUAL)
        hm_h5_fail(task, HM_BAD_INPUT, "it is a virtual dataset, which is not read; save its values in the file");
    const int external_files = H5Pget_external_count(creation);
    if (hm_h5_check(task, external_files) && external_files > 0)
        hm_h5_fail(task, HM_BAD_INPUT, "it has external storage, which is not read; save its values in the file");
    const int filters = H5Pget_nfilters(creation);
    for (int i = 0; hm_h5_check(task, filters) && i < filters; i++) {
        char name[64] = "";
        const H5Z_filter_t filter = H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, sizeof name, name, NULL);
        if (hm_h5_check(task, filter) && H5Zfilter_avail(filter) <= 0)
            hm_h5_fail(task, HM_BAD_INPUT, "it needs the filter \"%s\" (%d), which is not built in; save it with gzip",
                       name, filter);
    }
}

static hm_shape read_shape(hm_h5_task *task, hid_t dataset) {
    hsize_t size[H5S_MAX_RANK];
    const hid_t space = hm_h5_hold(task, H5Dget_space(dataset));
    const int axes = H5Sget_simple_extent_dims(space, size, NULL);
    if (hm_h5_check(task, axes) && axes > HM_MAX_AXES)
        hm_h5_fail(task, HM_BAD_INPUT, "the array has %d axes; at most %d are read", axes, HM_MAX_AXES);
    hm_shape shape = {.axes = task->status == HM_OK ? axes : 0};
    for (int i = 0; i < shape.axes; i++) shape.size[i] = size[i] > INT64_MAX ? INT64_MAX : (int64_t)size[i];
    return shape;
}

hid_t hm_h5_open_dataset(hm_h5_task *task, hm_shape *shape) {
    if (!hm_h5_exists(task)) return 0;
    hid_t dataset = H5Oopen(task->file->id, task->name, local_links(task));
    if (hm_h5_check(task, dataset) && H5Iget_type(dataset) == H5I_DATASET) {
        check_self_contained(task, dataset); /* first, since asking for a virtual dataset's shape opens its sources */
        if (task->status == HM_OK) *shape = read_shape(task, dataset);
        if (task->status == HM_OK) return dataset;
    }
    hm_h5_close(task, &dataset);
    return 0;
}

int64_t hm_h5_array_bytes(const hm_shape *shape, size_t value_size) {
    int64_t bytes = (int64_t)value_size;
    for (int i = 0; i < shape->axes; i++)
        if (__builtin_mul_overflow(bytes, shape->size[i], &bytes)) bytes = INT64_MAX;
    return bytes;
}

void hm_h5_check_storage(hm_h5_task *task, hid_t dataset, int64_t bytes) {
    if (bytes > task->file->bytes || H5Dget_storage_size(dataset) != (hsize_t)bytes)
        hm_h5_fail(task, HM_BAD_INPUT, "its shape does not match the bytes that the file holds for it");
}

hid_t hm_h5_space(hm_h5_task *task, const hm_shape *shape) {
    hsize_t size[HM_MAX_AXES] = {0};
    for (int i = 0; i < shape->axes; i++) size[i] = (hsize_t)shape->size[i];
    return hm_h5_hold(task, shape->axes > 0 ? H5Screate_simple(shape->axes, size, NULL) : H5Screate(H5S_SCALAR));
}

hm_h5_slab hm_h5_select(hm_h5_task *task, const hm_shape *shape, hm_range rows) {
    hm_shape part = *shape;
    part.size[0] = rows.count;
    const hm_h5_slab slab = {.memory = hm_h5_space(task, &part), .file = hm_h5_space(task, shape)};
    const hsize_t start[HM_MAX_AXES] = {(hsize_t)rows.first};
    hsize_t count[HM_MAX_AXES] = {0};
    if (shape->axes > 0 && hm_h5_check(task, H5Sget_simple_extent_dims(slab.memory, count, NULL)))
        hm_h5_check(task, H5Sselect_hyperslab(slab.file, H5S_SELECT_SET, start, NULL, count, NULL));
    return slab;
}

void hm_h5_put_attribute(hm_h5_task *task, hid_t object, const char *name, uint64_t value) {
    const hid_t space = hm_h5_space(task, &(hm_shape){0});
    hid_t attribute = H5Acreate2(object, name, H5T_STD_U64LE, space, H5P_DEFAULT, H5P_DEFAULT);
    if (hm_h5_check(task, attribute)) hm_h5_check(task, H5Awrite(attribute, H5T_NATIVE_UINT64, &value));
    hm_h5_close(task, &attribute);
}

bool hm_h5_get_attribute(hm_h5_task *task, hid_t object, const char *name, uint64_t *value) {
    const htri_t exists = H5Aexists(object, name);
    if (!hm_h5_check(task, exists) || !exists) return false;
    const hid_t attribute = hm_h5_hold(task, H5Aopen(object, name, H5P_DEFAULT));
    const hid_t space = hm_h5_hold(task, H5Aget_space(attribute));
    const hid_t type = hm_h5_hold(task, H5Aget_type(attribute));
    if (H5Sget_simple_extent_npoints(space) != 1 || H5Tget_class(type) != H5T_INTEGER) return false;
    return hm_h5_check(task, H5Aread(attribute, H5T_NATIVE_UINT64, value));
}
