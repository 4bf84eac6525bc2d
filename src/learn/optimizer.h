/* From reduced statistics to a step of the parameters: centring, penalties, and SGD or Adam. Every call is local. */
#pragma once
#include "job/job.h"
#include "learn/statistics.h"

typedef struct hm_optimizer hm_optimizer;

/* Whether a layer's parameters, and its connections from below, stay as they are. A middle layer that a view has as
 * an input shows it a bias of the view's own. */
bool hm_is_frozen(const hm_job_stage *stage, const hm_model *model, int layer);

/* Registers its moments and offsets in `state`. */
hm_optimizer *hm_optimizer_new(hm_arena *arena, hm_model *model, const hm_job_stage *stage, hm_registry *state);
/* Takes step number `update` of `updates`. Returns the name of a layer or connection that is no longer finite, if any.
 */
const char *hm_optimizer_step(hm_optimizer *optimizer, const hm_statistics *statistics, int64_t update,
                              int64_t updates);
