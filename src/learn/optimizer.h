/* From reduced statistics to a step of the parameters: centring, penalties, and SGD or Adam. Every call is local. */
#pragma once
#include "learn/statistics.h"

typedef struct hm_optimizer hm_optimizer;

/* Registers its moments and offsets in `state`. */
hm_optimizer *hm_optimizer_new(hm_arena *arena, hm_model *model, const hm_job_stage *stage, hm_registry *state);
/* Takes step number `update` of `updates`. Returns the name of a layer or connection that is no longer finite, if any.
 */
const char *hm_optimizer_step(hm_optimizer *optimizer, const hm_statistics *statistics, int64_t update,
                              int64_t updates);
