/* The rows of each update of a stage, in the order of shuffle.h. */
#pragma once
#include "cluster/cluster.h"
#include "data/dataset.h"

typedef struct hm_feeder hm_feeder;

/* Local, and only allocates. `batch` counts the rows of all ranks. */
hm_feeder *hm_feeder_new(hm_arena *arena, const hm_cluster *cluster, const hm_dataset *data, hm_key key, int64_t batch);
/* Collective. Leaves this rank's share of an update's rows ready in the loader. */
HM_MUST_CHECK hm_status hm_feeder_next(hm_feeder *self, int64_t update, hm_loader *loader, hm_error *error);
/* Local. Before its arena is freed. Accepts NULL. */
void hm_feeder_stop(hm_feeder *self);
