/* A job's training, validation and test rows: held out, weighed, and with the preprocessing fitted to the first. */
#pragma once
#include "run/inputs.h"

bool hm_job_has_split(const hm_job *job, hm_split split);
/* Collective. Does nothing for a split that is already read, or that the job does not have. */
HM_MUST_CHECK hm_status hm_inputs_read_split(hm_inputs *inputs, hm_split split, hm_error *error);
/* Collective. Applies the job's `reweight` to the training rows, for drawing them. */
HM_MUST_CHECK hm_status hm_inputs_reweigh(hm_inputs *inputs, hm_error *error);
