/* Rows from every rank to every other. */
#pragma once
#include "base/arena.h"
#include "cluster/cluster.h"

/* By rank: how many rows go to it or come from it, and where they start in the buffer. */
typedef struct {
    int *counts, *starts;
} hm_traffic;

/* Local. */
hm_traffic hm_traffic_new(hm_arena *arena, const hm_cluster *cluster);
/* Collective. */
void hm_cluster_exchange(const hm_cluster *cluster, const void *sent, hm_traffic out, void *received, hm_traffic in,
                         size_t row_bytes);
