/* Every source that a job names, whatever key it stands under. */
#pragma once
#include "job/job.h"

/* Starts as {0}. */
typedef struct {
    hm_source *items;
    int count, capacity;
} hm_sources;

/* Running out of memory shows in the arena. */
void hm_sources_add(hm_arena *arena, hm_sources *sources, hm_source source);
void hm_sources_add_job(hm_arena *arena, hm_sources *sources, const hm_job *job);
