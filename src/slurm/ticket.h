/* A small file in a run's slurm/ folder that says which SLURM job works on it, and how its attempts have gone. */
#pragma once
#include <harmonium/harmonium.h>

#include "base/arena.h"

/* Texts are empty where unknown. */
typedef struct {
    const char *job;
    const char *logs;     /* the folder of JOB.log */
    const char *progress; /* hm_progress_mark() when the last attempt began */
    int stalls;           /* attempts in a row, before that one, that left the mark as it was */
    const char *outcome;  /* why the job was not queued again */
} hm_ticket;

/* `work` is "train", or tells one evaluation from another. */
const char *hm_ticket_path(hm_arena *arena, const char *run, const char *work);
/* A missing or damaged one is empty. */
hm_ticket hm_ticket_read(hm_arena *arena, const char *path);
HM_MUST_CHECK hm_status hm_ticket_write(hm_arena *arena, const char *path, const hm_ticket *ticket, hm_error *error);

/* Changes whenever one of these runs gains a checkpoint, a model, or an evaluation's progress or result. */
const char *hm_progress_mark(hm_arena *arena, hm_strings runs);
