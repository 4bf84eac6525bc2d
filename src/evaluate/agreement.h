/* How well chains reproduce the means and the pair correlations of rows of data. */
#pragma once
#include "cluster/cluster.h"
#include "infer/batch.h"

/* Pearson's r between the two: over units, and over the covariances of units at different sites. */
typedef struct {
    double means, pairs;
} hm_agreement;

/* This rank's share of `count` rows. */
typedef struct {
    const hm_batch *batch;
    int64_t count;
} hm_batch_share;

typedef struct hm_comparer hm_comparer;

/* Local. Of wide inputs, it takes 128 evenly spread units. */
hm_comparer *hm_comparer_new(hm_arena *arena, const hm_cluster *cluster, hm_batch_share rows, hm_batch_share chains);
/* Collective. Of the batches' present visible states, with the same bits on any ranks. */
hm_agreement hm_comparer_read(hm_comparer *comparer);
