/* Settings of a stage that its model cannot follow. Local. */
#pragma once
#include "job/job.h"
#include "model/model.h"

HM_MUST_CHECK hm_status hm_check_penalties(const hm_model *model, const hm_job_stage *stage, hm_error *error);
HM_MUST_CHECK hm_status hm_check_what_is_trained(const hm_model *model, const hm_job_stage *stage, hm_error *error);
/* Refuses to freeze random weights. `reused` is by connection. */
HM_MUST_CHECK hm_status hm_check_frozen(const hm_job *job, const hm_model *model, const bool *reused, hm_error *error);
HM_MUST_CHECK hm_status hm_check_mean_field(const hm_model *model, const hm_job_stage *stage, hm_error *error);
HM_MUST_CHECK hm_status hm_check_tempering(const hm_model *model, const hm_job_stage *stage, hm_error *error);
