/* Asking SLURM about jobs. */
#pragma once
#include <harmonium/harmonium.h>

#include "base/arena.h"

/* This job's id for SLURM's commands, or NULL. By its plain id, a task of an array may be the whole array. */
const char *hm_own_slurm_job(hm_arena *arena);

/* Runs squeue with these options, and without the variables by which users filter and format their own listings. */
HM_MUST_CHECK hm_status hm_ask_squeue(hm_arena *arena, hm_strings options, const char **answer, hm_error *error);
