/* A value that log Z is sure to exceed: the log of the total weight of the distinct states that some chains are in. */
#pragma once
#include "cluster/cluster.h"
#include "infer/batch.h"

/* Collective. The higher of the two sides' sums; minus infinity if both have real states. `chains` is this rank's
 * share of `count`, and `scratch` has room for twice that many values. The totals start and end at zero. */
double hm_log_z_floor(const hm_cluster *cluster, hm_batch *chains, int64_t count, hm_totals *totals, double *scratch);
