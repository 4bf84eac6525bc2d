/* A registry in an HDF5 file. Arrays are in logical order, by global row, so any number of ranks can read them. */
#pragma once
#include "base/registry.h"
#include "cluster/cluster.h"
#include "store/store.h"

/* Collective. Only rank 0 has a store. */
HM_MUST_CHECK hm_status hm_arrays_write(const hm_cluster *cluster, hm_store *store, const hm_registry *registry,
                                        hm_error *error);
/* Local. Each rank has its own store, and keeps its share of the arrays that are split. */
HM_MUST_CHECK hm_status hm_arrays_read(const hm_cluster *cluster, hm_store *store, const hm_registry *registry,
                                       hm_error *error);
