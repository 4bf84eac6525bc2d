/* A result of many rows, computed by all ranks and written in order by rank 0. */
#pragma once
#include "data/writers/writer.h"
#include "evaluate/scorer.h"
#include "job/sources.h"
#include "run/saved.h"

typedef struct hm_producer {
    const char *task;
    hm_result result;
    /* Local. Computes at most HM_SLAB_ROWS rows. */
    hm_status (*produce)(struct hm_producer *self, hm_range rows, void *values, hm_error *error);
} hm_producer;

/* Local. Refuses a path that is NULL, or holds a model. */
HM_MUST_CHECK hm_status hm_check_output_name(const char *path, hm_error *error);
/* Local. Refuses a path that is, by any name, a file that one of the sources stands for. */
HM_MUST_CHECK hm_status hm_check_not_overwritten(hm_arena *arena, const char *path, hm_sources sources,
                                                 hm_error *error);
#define hm_stopped_before_writing(path, error)                                                                         \
    hm_fail(error, HM_FAILED, "stopped before the end, so %s was not written", path)

/* Collective. Refuses what hm_write_output would, at once, for a command that has long work to do before that. */
HM_MUST_CHECK hm_status hm_check_output(const hm_context *context, const hm_saved *saved, const char *path,
                                        const hm_result *result, hm_error *error);
/* Collective. Never overwrites the model or the data. */
HM_MUST_CHECK hm_status hm_write_output(const hm_context *context, const hm_saved *saved, const char *path,
                                        hm_producer *producer, hm_error *error);
