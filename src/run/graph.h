/* A job's model, checked against the tables. Every call is local. */
#pragma once
#include "job/job.h"
#include "model/model.h"

/* The layers and connections, without parameters. The first layers are the pathways' inputs, in the job's order.
 * An input's shape has no axes where the job gives none. */
HM_MUST_CHECK hm_status hm_graph_of(hm_arena *arena, const hm_job *job, hm_model *model, hm_error *error);
/* Once every shape is known. Refuses a model past the limit of size, or past this machine's memory. */
HM_MUST_CHECK hm_status hm_graph_allocate(hm_arena *arena, const hm_job *job, hm_model *model, hm_error *error);

/* The job's entry for a hidden layer of its model, and its `init` for a connection. */
const hm_job_layer *hm_job_layer_of(const hm_job *job, int layer);
const hm_source *hm_initial_weights(const hm_job *job, const hm_model *model, int connection);

/* HM_BAD_INPUT if `bytes` on each of `ranks` are more than this machine has. */
HM_MUST_CHECK hm_status hm_check_memory(size_t bytes, int ranks, const char *what, hm_error *error);
