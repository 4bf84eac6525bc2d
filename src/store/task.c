#include "store/task.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/shape.h"

static pthread_mutex_t library = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

hm_h5_task hm_h5_start(hm_h5_file *file, const char *name, hm_error *error) {
    pthread_mutex_lock(&library);
    return (hm_h5_task){.file = file, .name = name, .error = error};
}

typedef struct {
    int system_error;
    bool not_hdf5;
    char innermost[256];
} failure;

/* HDF5 makes more system calls as it unwinds, so the errno that counts is the one in its own message. */
static herr_t note_failure(unsigned depth, const H5E_error2_t *entry, void *data) {
    static const char ERRNO[] = ", errno = ";
    failure *cause = data;
    const char *words = entry->desc ? entry->desc : "";
    if (depth == 0) {
        snprintf(cause->innermost, sizeof cause->innermost, "%s", words);
        cause->not_hdf5 = entry->min_num == H5E_NOTHDF5;
        if (entry->maj_num == H5E_RESOURCE && entry->min_num == H5E_NOSPACE) cause->system_error = ENOMEM;
    }
    const char *number = strstr(words, ERRNO);
    if (number && !cause->system_error) cause->system_error = (int)strtol(number + strlen(ERRNO), NULL, 10);
    return 0;
}

bool hm_h5_check(hm_h5_task *task, int64_t result) {
    if (result >= 0 || task->status != HM_OK) return task->status == HM_OK;
    failure cause = {.innermost = "HDF5 gives no reason"};
    if (H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_failure, &cause) < 0) cause.system_error = EIO;
    const bool writing = task->file->writing;
    if (writing || cause.system_error) {
        task->status =
            hm_fail(task->error, HM_FAILED, "%s: cannot %s: %s", task->file->path, writing ? "write" : "read",
                    cause.system_error ? strerror(cause.system_error) : cause.innermost);
    } else if (cause.not_hdf5) {
        hm_h5_fail(task, HM_BAD_INPUT, "it is not an HDF5 file, or its start is damaged");
    } else {
        hm_h5_fail(task, HM_BAD_INPUT, "the file is damaged or cut off (%s)", cause.innermost);
    }
    return false;
}

hid_t hm_h5_hold(hm_h5_task *task, hid_t id) {
    hm_h5_check(task, id);
    if (id < 0) return id;
    if (task->held_count < (int)HM_COUNT(task->held)) return task->held[task->held_count++] = id;
    hm_h5_fail(task, HM_FAILED, "too many HDF5 handles are open");
    hm_h5_close(task, &id);
    return H5I_INVALID_HID;
}

static herr_t close_by_type(hid_t id) {
    switch (H5Iget_type(id)) {
    case H5I_FILE: return H5Fclose(id);
    case H5I_DATASET: return H5Dclose(id);
    default: return H5Idec_ref(id);
    }
}

void hm_h5_close(hm_h5_task *task, hid_t *id) {
    pthread_mutex_lock(&library);
    if (*id > 0) hm_h5_check(task, close_by_type(*id));
    pthread_mutex_unlock(&library);
    *id = 0; /* even after a failure: closing a file again would crash */
}

void hm_h5_fail(hm_h5_task *task, hm_status status, const char *format, ...) {
    if (task->status != HM_OK) return;
    char cause[sizeof task->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    task->status = hm_fail(task->error, status, "%s%s%s: %s", task->file->path, task->name ? ":" : "",
                           task->name ? task->name : "", cause);
}

hm_status hm_h5_finish(hm_h5_task *task) {
    while (task->held_count > 0) hm_h5_close(task, &task->held[--task->held_count]);
    pthread_mutex_unlock(&library);
    return task->status;
}
