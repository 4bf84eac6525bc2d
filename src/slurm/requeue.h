/* After a batch job's command has ended with work left: whether to run again, and how. */
#pragma once
#include <harmonium/slurm.h>

#include "slurm/queue.h"

typedef enum {
    HM_LET_IT_END,
    HM_QUEUE_AGAIN,
    HM_ALREADY_QUEUED_AGAIN, /* by SLURM itself */
} hm_sequel;

/* `job` is this job as SLURM now sees it, and `restarts` its count when this attempt began. Sets `reason`. */
hm_sequel hm_choose_sequel(int exit_status, const hm_queued *job, int restarts, const char **reason);

/* Requeues the job or, where that is forbidden, submits its script again. `successor` is the job that goes on. */
HM_MUST_CHECK hm_status hm_queue_again(hm_arena *arena, const hm_launch_request *request, const hm_queued *job,
                                       const char **successor, hm_error *error);
