/* log Z by enumerating the smaller side's states and summing the other side out. */
#pragma once
#include "cluster/cluster.h"
#include "evaluate/lengths.h"
#include "evaluate/supervisor.h"
#include "model/model.h"

/* log2 of the unit updates that it takes. A core does about 2^32 of them a second. */
double hm_exact_log2_cost(const hm_model *model);
enum { HM_EXACT_INSTANT = 30, HM_EXACT_QUICK = 35, HM_EXACT_LIMIT = 46 };

/* Local. HM_BAD_INPUT past HM_EXACT_LIMIT. */
HM_MUST_CHECK hm_status hm_exact_check(const hm_model *model, hm_error *error);
/* Collective. The supervisor may be NULL. For a model of counts it is that of the training rows' median length. */
HM_MUST_CHECK hm_status hm_exact_log_z(const hm_cluster *cluster, const hm_model *model, hm_supervisor *supervisor,
                                       double *log_z, hm_error *error);
/* The same for each length, from one enumeration. */
HM_MUST_CHECK hm_status hm_exact_log_z_by_length(const hm_cluster *cluster, const hm_model *model,
                                                 const hm_lengths *lengths, hm_supervisor *supervisor, double *log_z,
                                                 hm_error *error);
