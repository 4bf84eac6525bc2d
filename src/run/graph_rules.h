/* Graphs that a job can describe, but that have no meaning or are past a limit. Every call is local. */
#pragma once
#include "job/job.h"
#include "model/model.h"

/* Of the layers and connections. */
HM_MUST_CHECK hm_status hm_check_graph(const hm_job *job, const hm_model *model, hm_error *error);
/* Once every shape is known. */
HM_MUST_CHECK hm_status hm_check_graph_sizes(const hm_job *job, const hm_model *model, hm_error *error);
