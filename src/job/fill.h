/* From checked trees to the structs of job.h. Running out of memory shows in the arena. */
#pragma once
#include "job/job.h"
#include "job/node.h"

/* Fills in all but `yaml`. */
void hm_fill_job(hm_arena *arena, const hm_node *root, hm_job *job);
/* `node` may be NULL. */
hm_source hm_fill_source(hm_arena *arena, const hm_node *node);
/* `config` may be NULL. */
hm_slurm_settings hm_fill_slurm(hm_arena *arena, const hm_node *config, const hm_node *job);
