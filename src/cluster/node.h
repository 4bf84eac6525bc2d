/* Memory that the ranks of a node share. */
#pragma once
#include "base/arena.h"
#include "cluster/cluster.h"

/* Local. The ranks of this rank's node, as a cluster that lasts as long as the whole one and needs no closing. */
hm_cluster hm_cluster_node(const hm_cluster *cluster);

/* Starts as {0}, and is a rank's own until it is joined. */
typedef struct {
    void *bytes;
    size_t size;
    hm_arena own;
    struct hm_window *window; /* NULL unless the bytes are shared */
} hm_pool;

/* Local. Gives an empty pool zeroed bytes. Returns them, or NULL. */
void *hm_pool_allocate(hm_pool *pool, size_t count, size_t size);
/* Collective over a node. Each rank's pool becomes all of theirs, end to end, to be read only. That is one copy, made
 * without holding any part twice; or a copy for each rank, where it is small or shared memory is short. */
HM_MUST_CHECK hm_status hm_pool_join(const hm_cluster *node, hm_pool *pool, hm_error *error);
/* Local. Gives the system back what it can of the bytes from `first` to `end`, which no rank will read again. Returns
 * where the next such call should start. */
size_t hm_pool_release(const hm_pool *pool, size_t first, size_t end);
/* Collective over that node, once joined. */
void hm_pool_free(hm_pool *pool);
