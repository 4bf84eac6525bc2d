#pragma once
#include <mpi.h>

#include "cluster/cluster.h"

struct hm_link {
    MPI_Comm world;       /* a duplicate, so that no message meets the caller's */
    struct hm_link *node; /* the same for the ranks of this node, and its own `node` */
    bool owns_mpi;
    int counts[]; /* room for a gather's counts and offsets */
};
