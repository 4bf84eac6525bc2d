/* `model.from`: what a job takes, by name, from a finished model. Every call is local, and does nothing without it. */
#pragma once
#include "job/job.h"
#include "model/model.h"

/* Gives each input that the other model has too, and that has none yet, its fitted preprocessing. */
HM_MUST_CHECK hm_status hm_reuse_inputs(hm_arena *arena, const hm_job *job, hm_model *model, hm_error *error);
/* Copies the parameters of its layers and connections over the initial ones, and adds them to the fingerprint.
 * Marks the connections that it has. */
HM_MUST_CHECK hm_status hm_reuse_parameters(const hm_job *job, hm_model *model, uint64_t *fingerprint, bool *reused,
                                            hm_error *error);
