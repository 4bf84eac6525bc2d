/* The names in a run folder. Every call is local. */
#pragma once
#include "base/arena.h"
#include "base/shape.h"

typedef struct {
    const char *root, *job, *model, *best, *metrics, *state, *origin, *lock;
    const char *checkpoints, *archive, *evaluations, *slurm;
} hm_folder;

hm_folder hm_folder_at(hm_arena *arena, const char *root);
/* Whether Harmonium has trained in it, or it has all that a finished run leaves. */
bool hm_folder_is_run(const hm_folder *folder);
/* The run folder that a model file, a checkpoint or an archived model is in; NULL if it is in none. */
const char *hm_folder_around(hm_arena *arena, const char *file);

/* In `checkpoints` or `archive`. Names sort by update. */
const char *hm_file_of_update(hm_arena *arena, const char *directory, int64_t update);

typedef struct {
    const int64_t *items; /* ascending */
    int count;
} hm_updates;

/* Those that a directory has a file of. A missing directory has none. */
HM_MUST_CHECK hm_status hm_list_updates(hm_arena *arena, const char *directory, hm_updates *updates, hm_error *error);
