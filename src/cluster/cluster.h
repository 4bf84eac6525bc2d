/* The ranks of a run. Functions are collective unless they say otherwise. A fault in MPI itself ends the job. */
#pragma once
#include <stdbool.h>

#include "base/error.h"
#include "base/shape.h"

typedef struct {
    int rank, size;
    int node_size; /* ranks on this rank's node */
    int threads;   /* for each rank: OMP_NUM_THREADS, or an even share of the processors that the node's ranks have */
    struct hm_link *link; /* NULL for a process on its own, which never calls MPI */
} hm_cluster;

/* Joins the other ranks if a launcher started this process, or the caller has started MPI. Close it even on failure. */
HM_MUST_CHECK hm_status hm_cluster_open(hm_cluster *cluster, hm_error *error);
void hm_cluster_close(hm_cluster *cluster);

/* Local. This process by itself. */
static inline hm_cluster hm_cluster_alone(void) { return (hm_cluster){.size = 1, .node_size = 1, .threads = 1}; }

/* Local. A rank's part of `count` items. Parts differ by at most one item, and may be empty. */
static inline hm_range hm_share_of(int rank, int size, int64_t count) {
    return (hm_range){count / size * rank + hm_min(rank, count % size), count / size + (rank < count % size)};
}

static inline hm_range hm_cluster_share(const hm_cluster *cluster, int64_t count) {
    return hm_share_of(cluster->rank, cluster->size, count);
}

hm_status hm_cluster_first_failure(const hm_cluster *cluster, hm_status status, hm_error *error);

/* All ranks get the status and message of the lowest rank that failed. Every step that can fail on one rank alone
 * ends with this. */
HM_MUST_CHECK static inline hm_status hm_cluster_agree(const hm_cluster *cluster, hm_status status, hm_error *error) {
    const hm_status agreed = hm_cluster_first_failure(cluster, status, error);
    return agreed == HM_OK ? status : agreed; /* shows static analysis that a local failure is never lost */
}

/* In place. Integer sums are exact, so they do not depend on the ranks or on MPI's algorithm. */
void hm_cluster_sum(const hm_cluster *cluster, int32_t *values, size_t count);
/* Its last bits depend on the ranks, but all of them get the same. */
void hm_cluster_sum_reals(const hm_cluster *cluster, float *values, size_t count);
/* From rank 0. */
void hm_cluster_broadcast(const hm_cluster *cluster, void *bytes, size_t size);
/* Joins the ranks' shares of `rows` rows, in order, into `all`: on every rank, or on rank 0 alone. */
void hm_cluster_join(const hm_cluster *cluster, const void *share, void *all, int64_t rows, size_t row_bytes);
void hm_cluster_gather(const hm_cluster *cluster, const void *share, void *all, int64_t rows, size_t row_bytes);
