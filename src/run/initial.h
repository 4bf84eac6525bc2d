/* The parameters that a run starts from. Every call is local. */
#pragma once
#include "data/dataset.h"
#include "model/model.h"

/* Gives each input that has no shape yet the size of the weights that the job's `init` gives it. */
HM_MUST_CHECK hm_status hm_shape_from_init(hm_arena *arena, const hm_job *job, hm_model *model, hm_error *error);

/* Arrays come from `init` where it is given. Otherwise weights are small and random, visible biases are those of
 * independent units fitted to `train`, and other biases are 0. `fingerprint` identifies the arrays given. */
HM_MUST_CHECK hm_status hm_initialise(hm_arena *arena, const hm_job *job, const hm_dataset *train, hm_model *model,
                                      uint64_t *fingerprint, hm_error *error);
