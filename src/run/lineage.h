/* Whether a saved file and a job belong to one run. Every call is local. */
#pragma once
#include "run/plan.h"
#include "run/snapshot.h"

/* The job, its data and its initial arrays are the file's, but for what is free to change. */
HM_MUST_CHECK hm_status hm_check_same_run(const hm_training_plan *plan, const hm_snapshot *saved, hm_error *error);
/* That, and training can go on from the file. */
HM_MUST_CHECK hm_status hm_check_can_continue(const hm_training_plan *plan, const hm_snapshot *saved, hm_error *error);
/* Whether the job would train its way to this very model. */
bool hm_will_be_reached(const hm_training_plan *plan, const hm_snapshot *saved);

/* A line that identifies the file that a run branches off from. */
HM_MUST_CHECK hm_status hm_origin_of(hm_arena *arena, const char *file, const char **origin, hm_error *error);
