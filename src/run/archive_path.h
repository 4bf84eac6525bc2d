/* The archived models that a run passed through on its way to a model, as a path for AIS. */
#pragma once
#include "evaluate/ais.h"
#include "run/context.h"

typedef struct {
    hm_path path;
    const char *directory;
    const int64_t *updates;
} hm_archive_path;

/* Local. The models in `directory` from before this update. A NULL directory has none. */
HM_MUST_CHECK hm_status hm_archive_path_find(hm_arena *arena, const char *directory, int64_t update,
                                             hm_archive_path *found, hm_error *error);
/* Collective. Gives all ranks the list of rank 0, since they may not see the same files at the same time. */
HM_MUST_CHECK hm_status hm_archive_path_share(const hm_context *context, hm_arena *arena, hm_archive_path *found,
                                              hm_error *error);
