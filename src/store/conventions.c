#include "store/conventions.h"

#include <stdio.h>
#include <string.h>

#include "base/files.h"

enum { WORD_BYTES = 32 };

/* Takes on the outcome of a task that was started so as to hold its own handles. */
static void absorb(hm_h5_task *task, hm_h5_task *inner) {
    if (hm_h5_finish(inner) != HM_OK) task->status = inner->status;
}

static bool has_member(hm_h5_task *task, const char *group, const char *member) {
    char name[PATH_MAX];
    if (task->status != HM_OK || snprintf(name, sizeof name, "%s/%s", group, member) >= PATH_MAX) return false;
    hm_h5_task inner = hm_h5_start(task->file, name, task->error);
    const bool exists = hm_h5_exists(&inner);
    absorb(task, &inner);
    return exists;
}

/* A small value, which one program makes an attribute and another a dataset. */
typedef struct {
    hid_t id, type; /* zero if there is none */
    hssize_t count;
} property;

static property attribute_of(hm_h5_task *task, hid_t object, const char *name) {
    if (task->status != HM_OK || H5Aexists(object, name) <= 0) return (property){0};
    const hid_t id = hm_h5_hold(task, H5Aopen(object, name, H5P_DEFAULT));
    const hid_t type = hm_h5_hold(task, H5Aget_type(id));
    return (property){id, type, H5Sget_simple_extent_npoints(hm_h5_hold(task, H5Aget_space(id)))};
}

static property dataset_of(hm_h5_task *task, const char *name) {
    hm_h5_task inner = hm_h5_start(task->file, name, task->error);
    hm_shape shape = {0};
    const hid_t id = task->status == HM_OK ? hm_h5_open_dataset(&inner, &shape) : 0;
    absorb(task, &inner);
    if (id <= 0) return (property){0};
    hm_h5_hold(task, id);
    return (property){id, hm_h5_hold(task, H5Dget_type(id)), hm_h5_array_bytes(&shape, 1)};
}

static bool read_property(hm_h5_task *task, property found, hid_t type, void *value) {
    return hm_h5_check(task, H5Iget_type(found.id) == H5I_ATTR
                                 ? H5Aread(found.id, type, value)
                                 : H5Dread(found.id, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, value));
}

/* Leaves `word` as it is unless the property is one short string. */
static void read_word(hm_h5_task *task, property found, char word[WORD_BYTES]) {
    if (found.count != 1 || H5Tget_class(found.type) != H5T_STRING) return;
    char *text = NULL;
    if (H5Tis_variable_str(found.type) <= 0) {
        if (H5Tget_size(found.type) < WORD_BYTES) read_property(task, found, found.type, word);
    } else if (read_property(task, found, found.type, &text) && text) {
        snprintf(word, WORD_BYTES, "%s", text);
        H5free_memory(text);
    }
}

/* The first of a group's attributes with these names, or else its dataset with the first name. */
static property property_of(hm_h5_task *task, hm_arena *arena, hid_t object, const char *group,
                            const char *const *names) {
    property found = {0};
    for (const char *const *name = names; *name && !found.id; name++) found = attribute_of(task, object, *name);
    return found.id ? found : dataset_of(task, hm_format(arena, "%s/%s", group, names[0]));
}

bool hm_h5_is_sparse(hm_h5_task *task, const char *group) {
    return has_member(task, group, "jc") ||
           (has_member(task, group, "indptr") && has_member(task, group, "indices") && has_member(task, group, "data"));
}

static void describe_scipy(hm_h5_task *task, hm_arena *arena, hid_t object, const char *group, int64_t lines,
                           hm_dataset_layout *layout) {
    int64_t *size = layout->shape.size;
    const property shape = property_of(task, arena, object, group, (const char *[]){"shape", "h5sparse_shape", NULL});
    if (shape.count != 2 || H5Tget_class(shape.type) != H5T_INTEGER) {
        hm_h5_fail(task, HM_BAD_INPUT, "a sparse group needs a dataset or attribute \"shape\", with two integers");
        return;
    }
    read_property(task, shape, H5T_NATIVE_INT64, size);
    static const char *const FORMAT[] = {"format", "encoding-type", "h5sparse_format", NULL};
    char stated[WORD_BYTES] = "";
    read_word(task, property_of(task, arena, object, group, FORMAT), stated);
    const char *format = stated;
    if (!*format && has_member(task, group, "barcodes")) format = "csc"; /* 10x */
    if (!*format && size[0] != size[1]) format = lines == size[1] ? "csc" : "csr";
    layout->by_columns = strncmp(format, "csc", 3) == 0;
    if (!layout->by_columns && strncmp(format, "csr", 3) != 0)
        hm_h5_fail(task, HM_BAD_INPUT, "this sparse group needs an attribute \"format\" that is \"csr\" or \"csc\"");
}

bool hm_h5_describe_sparse(hm_h5_task *task, hm_arena *arena, hm_dataset_layout *layout) {
    const char *group = hm_format(arena, "%.*s", (int)strlen(task->name) - hm_ends_with(task->name, "/"), task->name);
    if (!hm_h5_is_sparse(task, group)) return false;
    const bool matlab = has_member(task, group, "jc"), has_entries = has_member(task, group, "data");
    layout->starts = hm_format(arena, "%s/%s", group, matlab ? "jc" : "indptr");
    layout->indices = has_entries ? hm_format(arena, "%s/%s", group, matlab ? "ir" : "indices") : NULL;
    layout->values = has_entries ? hm_format(arena, "%s/data", group) : NULL;
    layout->shape.axes = 2;
    const hid_t object = hm_h5_open_object(task);
    const int64_t lines = dataset_of(task, layout->starts).count - 1;
    uint64_t rows = 0;
    if (!matlab) {
        describe_scipy(task, arena, object, group, lines, layout);
    } else if (hm_h5_get_attribute(task, object, "MATLAB_sparse", &rows)) {
        layout->shape = (hm_shape){2, {(int64_t)rows, lines}};
        layout->by_columns = true;
    } else {
        hm_h5_fail(task, HM_BAD_INPUT, "it is a group, not an array");
    }
    return true;
}

void hm_h5_check_matlab_class(hm_h5_task *task, hid_t dataset) {
    hm_h5_task inner = hm_h5_start(task->file, task->name, task->error);
    char name[WORD_BYTES] = "";
    read_word(&inner, attribute_of(&inner, dataset, "MATLAB_class"), name);
    if (H5Aexists(dataset, "MATLAB_empty") > 0) hm_h5_fail(&inner, HM_BAD_INPUT, "the array is empty");
    if (strcmp(name, "char") == 0 || strcmp(name, "cell") == 0 || H5Aexists(dataset, "MATLAB_object_decode") > 0)
        hm_h5_fail(&inner, HM_BAD_INPUT, "it is a MATLAB %s, not plain numbers", name);
    absorb(task, &inner);
}
