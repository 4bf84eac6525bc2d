/* Row weights. Training draws each row as often as its weight asks; see shuffle.h. */
#pragma once
#include "cluster/cluster.h"
#include "data/dataset.h"

/* Local. Gives the rows the weights of their records, which must not be negative, nor all 0. */
HM_MUST_CHECK hm_status hm_weigh_records(hm_arena *arena, hm_dataset *data, const float *weights, hm_error *error);

/* Collective. Divides each row's weight by the number of rows, itself included, that agree with it in at least this
 * share of the sites that it has. The layer's data is binary: a site is one bit, or one-hot over `states` of them. */
HM_MUST_CHECK hm_status hm_reweigh_by_identity(hm_arena *arena, const hm_cluster *cluster, hm_dataset *data, int layer,
                                               int64_t states, double identity, hm_error *error);
