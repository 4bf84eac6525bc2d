/* The end of a SLURM job's time. A run watches it for itself, since SLURM's warning may come late or not at all. */
#pragma once
#include <harmonium/harmonium.h>

#include "base/arena.h"

/* The id by which SLURM's commands know this job, or NULL. By its plain id, a task of an array may be the whole array.
 */
const char *hm_own_slurm_job(hm_arena *arena);

/* This process's environment, for SLURM's commands. Both lists end with NULL: variables that start with a word of the
 * first are left out, unless they start with one of the second. */
char *const *hm_environment_without(hm_arena *arena, const char *const *dropped, const char *const *kept);

/* Runs squeue with these options, and without the variables by which users filter and format their own listings. */
HM_MUST_CHECK hm_status hm_ask_squeue(hm_arena *arena, hm_strings options, const char **answer, hm_error *error);

/* Starts as {0}, which is no deadline. */
typedef struct {
    bool asked;
    double stop_at; /* on the clock of hm_now(), with a margin; 0 for never */
    double looked_at, longest_gap;
} hm_deadline;

/* Asks SLURM, once, if this process is in a job. */
void hm_deadline_watch(hm_deadline *deadline);
/* Whether it would be too late to stop at the next look, judging by the longest time between two looks so far. */
bool hm_deadline_is_near(hm_deadline *deadline);
