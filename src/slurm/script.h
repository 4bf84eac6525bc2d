/* Batch scripts, and handing them to sbatch. */
#pragma once
#include <harmonium/slurm.h>

#include "job/job.h"
#include "run/context.h"

typedef struct {
    const char *program, *name;
    const char *folder; /* absolute; for the script and its logs */
    const hm_slurm_settings *settings;
    hm_strings words;
    hm_strings tasks; /* for an array: task i gets item i as its last word */
} hm_script;

/* The job's settings over those of the user's config file. */
HM_MUST_CHECK hm_status hm_settings_for(hm_arena *arena, const hm_job *job, hm_slurm_settings *settings,
                                        hm_error *error);
/* Refuses text that a directive cannot hold. */
HM_MUST_CHECK hm_status hm_script_text(hm_arena *arena, const hm_script *script, const char **text, hm_error *error);
/* Saves the text in the script's folder and queues it. */
HM_MUST_CHECK hm_status hm_script_submit(hm_arena *arena, const hm_script *script, const char *text, const char **job,
                                         hm_error *error);
/* The result of a submission: a job's id or, for a dry run, the script. Takes over `runs`, which may be NULL. */
HM_MUST_CHECK hm_status hm_script_deliver(const hm_context *context, const hm_script *script, const char *text,
                                          const char *job, json_t *runs, hm_error *error);
