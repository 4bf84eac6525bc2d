/* A run of HDF5 calls on one file. The task keeps the first failure and closes what it holds, so the calls need no
 * branch between them: HDF5 refuses the negative handle that a failed call returns. Private to store/.
 * HDF5 is often built without thread safety, so from its start to its finish a task keeps other threads' tasks out. */
#pragma once
#include <hdf5.h>
#include <limits.h>
#include <stdbool.h>

#include "base/error.h"

typedef struct {
    hid_t id;      /* not positive unless open */
    bool writing;  /* then every failure is the machine's; in reading, most are the file's */
    int64_t bytes; /* of a file being read */
    char path[PATH_MAX];
} hm_h5_file;

typedef struct {
    hm_h5_file *file;
    const char *name; /* of the object at hand, for messages; may be NULL */
    hm_error *error;
    hm_status status;
    int held_count;
    hid_t held[16];
} hm_h5_task;

/* Each start needs one finish. Tasks may nest. */
hm_h5_task hm_h5_start(hm_h5_file *file, const char *name, hm_error *error);

/* Takes what an HDF5 call returned, before any other is made. True if nothing in the task has failed. */
bool hm_h5_check(hm_h5_task *task, int64_t result);
/* Checks a new handle, and returns it. It is closed when the task finishes. */
hid_t hm_h5_hold(hm_h5_task *task, hid_t id);
/* Closes an open handle at once, and zeroes it. Does nothing to one that is not open. May follow the finish. */
void hm_h5_close(hm_h5_task *task, hid_t *id);
/* Fails the task with "PATH:NAME: MESSAGE", unless it has failed already. */
HM_PRINTF(3) void hm_h5_fail(hm_h5_task *task, hm_status status, const char *format, ...);
HM_MUST_CHECK hm_status hm_h5_finish(hm_h5_task *task);
