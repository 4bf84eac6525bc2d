/* HDF5 files and their datasets, opened so that nothing outside the file is touched. Private to store/.
 * A step that is given a failed task does no harm, and its result means nothing. */
#pragma once
#include "base/arena.h"
#include "base/shape.h"
#include "store/task.h"

HM_MUST_CHECK hm_status hm_h5_open(hm_h5_file *file, const char *path, hm_error *error);
/* Writes to `draft`, and speaks of `path` in messages. */
HM_MUST_CHECK hm_status hm_h5_create(hm_h5_file *file, const char *path, const char *draft, hm_error *error);
/* Closes a file and its one open dataset where a failure would no longer matter. Either may be closed already. */
void hm_h5_abandon(hm_h5_file *file, hid_t *dataset);

/* A creation list of this class that stores no times, so that equal content gives equal bytes. The task holds it. */
hid_t hm_h5_timeless(hm_h5_task *task, hid_t list_class);

/* Whether the task's name is in the file. */
bool hm_h5_exists(hm_h5_task *task);
/* Opens the task's name, which must exist, whatever it is. The task holds it. */
hid_t hm_h5_open_object(hm_h5_task *task);
/* Creates the missing groups above the task's name. */
void hm_h5_make_groups(hm_h5_task *task);
/* The absolute names of all datasets and external links, sorted. */
const char **hm_h5_list(hm_h5_task *task, hm_arena *arena, int *count);

/* Opens the task's name, for the caller to close. Zero if that is absent or not a dataset, which fails nothing.
 * Refuses values that lie in other files or behind a filter that is not built in. */
hid_t hm_h5_open_dataset(hm_h5_task *task, hm_shape *shape);
/* The bytes of all values, or INT64_MAX if there are more. */
int64_t hm_h5_array_bytes(const hm_shape *shape, size_t value_size);
/* Fails unless the file has room for `bytes` of uncompressed values, and gives that much to the dataset. */
void hm_h5_check_storage(hm_h5_task *task, hid_t dataset, int64_t bytes);

/* The dataspaces for moving some rows; a dataset with no axes is one row. The task holds them. */
typedef struct {
    hid_t memory, file;
} hm_h5_slab;
hm_h5_slab hm_h5_select(hm_h5_task *task, const hm_shape *shape, hm_range rows);
/* The whole dataspace. The task holds it. */
hid_t hm_h5_space(hm_h5_task *task, const hm_shape *shape);

/* Attributes that are one unsigned 64-bit number. Getting is false if there is none. */
void hm_h5_put_attribute(hm_h5_task *task, hid_t object, const char *name, uint64_t value);
bool hm_h5_get_attribute(hm_h5_task *task, hid_t object, const char *name, uint64_t *value);
