/* What a run that goes on takes over from its own files, in place of finding it again in the data. */
#pragma once
#include "run/plan.h"

/* Collective. Gives the plan's inputs their pipelines, shapes, names and words from the newest sound file of the run,
 * or from the seed file. `*file` is NULL if there is none that the job continues. Refuses another mask. */
HM_MUST_CHECK hm_status hm_inherit_inputs(const hm_context *context, hm_training_plan *plan, const char **file,
                                          hm_error *error);
