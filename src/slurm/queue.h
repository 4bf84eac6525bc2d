/* Asking and telling SLURM's controller, through its own commands. */
#pragma once
#include <harmonium/harmonium.h>

#include "base/arena.h"

typedef struct {
    const char *id; /* 12, or 12_3 for a task of an array */
    const char *state, *reason, *time_left, *time_limit, *working_folder;
    bool preempted;
    int restarts;
} hm_queued;

typedef struct {
    const hm_queued *jobs;
    int count;
} hm_queue;

/* One job or, for NULL, all of this user's, with those that ended in the last minutes. */
HM_MUST_CHECK hm_status hm_queue_read(hm_arena *arena, const char *id, hm_queue *queue, hm_error *error);
/* NULL if it is not there. */
const hm_queued *hm_queue_find(const hm_queue *queue, const char *id);
/* Whether it is running, or will. Accepts NULL. */
bool hm_queued_is_alive(const hm_queued *job);

/* Calls sbatch with these arguments, and returns the new job's id. */
HM_MUST_CHECK hm_status hm_queue_submit(hm_arena *arena, hm_strings arguments, const char **id, hm_error *error);
