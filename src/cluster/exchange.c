#include "cluster/exchange.h"

#include <string.h>

#include "cluster/link.h"

hm_traffic hm_traffic_new(hm_arena *arena, const hm_cluster *cluster) {
    return (hm_traffic){HM_NEW(arena, int, cluster->size), HM_NEW(arena, int, cluster->size)};
}

void hm_cluster_exchange(const hm_cluster *cluster, const void *sent, hm_traffic out, void *received, hm_traffic in,
                         size_t row_bytes) {
    if (cluster->size == 1) {
        memcpy((char *)received + (size_t)in.starts[0] * row_bytes,
               (const char *)sent + (size_t)out.starts[0] * row_bytes, (size_t)in.counts[0] * row_bytes);
        return;
    }
    MPI_Datatype row = MPI_DATATYPE_NULL;
    MPI_Type_contiguous((int)row_bytes, MPI_BYTE, &row);
    MPI_Type_commit(&row);
    MPI_Alltoallv(sent, out.counts, out.starts, row, received, in.counts, in.starts, row, cluster->link->world);
    MPI_Type_free(&row);
}
