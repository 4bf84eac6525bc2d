/* What rows of counts must keep to. Both calls are local, and accept a model that has no such input. */
#pragma once
#include "data/dataset.h"
#include "model/model.h"

/* Refuses a row that is too long, or that lacks only some of its counts. */
HM_MUST_CHECK hm_status hm_check_lengths(const hm_model *model, const hm_dataset *data, hm_error *error);
/* Refuses a stage whose batch or chains could hold more words than the gradient's sums have room for, or that
 * asks for scouts where they cannot search. */
HM_MUST_CHECK hm_status hm_check_words(const hm_model *model, const hm_dataset *train, const hm_job *job,
                                       hm_error *error);
