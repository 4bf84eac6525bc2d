/* Each column's mean and variance, over the values that are present in rows spread over the ranks. */
#pragma once
#include "base/arena.h"
#include "cluster/cluster.h"
#include "data/preprocess/supply.h"

/* By column; all 0 for one with no values. The variance is divided by the count, and is 0 for a constant column. */
typedef struct {
    double *count, *mean, *variance;
} hm_moments;

/* Collective, and fails on all ranks alike. The bits do not depend on the ranks, the slabs or the order of the rows. */
HM_MUST_CHECK hm_status hm_measure_moments(hm_arena *arena, const hm_cluster *cluster, hm_supply *supply,
                                           hm_moments *moments, hm_error *error);
