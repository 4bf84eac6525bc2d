#include <limits.h>
#include <string.h>

#include "cluster/link.h"

enum { PIECE = 1 << 28 }; /* MPI counts are ints */

hm_status hm_cluster_first_failure(const hm_cluster *cluster, hm_status status, hm_error *error) {
    if (cluster->size == 1) return status;
    int first = status == HM_OK ? INT_MAX : cluster->rank;
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, cluster->link->world);
    if (first == INT_MAX) return HM_OK;
    MPI_Bcast(error, sizeof *error, MPI_BYTE, first, cluster->link->world);
    if (first > 0) hm_error_prefix(error, "rank %d", first);
    return error->status;
}

static void sum_words(const hm_cluster *cluster, void *values, size_t count, MPI_Datatype type) {
    for (size_t at = 0; cluster->size > 1 && at < count; at += PIECE)
        MPI_Allreduce(MPI_IN_PLACE, (int32_t *)values + at, (int)hm_min(PIECE, (int64_t)(count - at)), type, MPI_SUM,
                      cluster->link->world);
}

void hm_cluster_sum(const hm_cluster *cluster, int32_t *values, size_t count) {
    sum_words(cluster, values, count, MPI_INT32_T);
}

void hm_cluster_sum_reals(const hm_cluster *cluster, float *values, size_t count) {
    sum_words(cluster, values, count, MPI_FLOAT);
}

void hm_cluster_broadcast(const hm_cluster *cluster, void *bytes, size_t size) {
    for (size_t at = 0; cluster->size > 1 && at < size; at += PIECE)
        MPI_Bcast((char *)bytes + at, (int)hm_min(PIECE, (int64_t)(size - at)), MPI_BYTE, 0, cluster->link->world);
}

/* Counts are in rows, which HM_MAX_ROWS keeps within an int, as HM_MAX_UNITS does a row's bytes. */
static void collect(const hm_cluster *cluster, const void *share, void *all, int64_t rows, size_t row_bytes,
                    bool everywhere) {
    if (cluster->size == 1) {
        memcpy(all, share, (size_t)rows * row_bytes);
        return;
    }
    int *counts = cluster->link->counts, *offsets = counts + cluster->size;
    for (int rank = 0; rank < cluster->size; rank++) {
        const hm_range range = hm_share_of(rank, cluster->size, rows);
        counts[rank] = (int)range.count;
        offsets[rank] = (int)range.first;
    }
    MPI_Datatype row = MPI_DATATYPE_NULL;
    MPI_Type_contiguous((int)row_bytes, MPI_BYTE, &row);
    MPI_Type_commit(&row);
    if (everywhere)
        MPI_Allgatherv(share, counts[cluster->rank], row, all, counts, offsets, row, cluster->link->world);
    else
        MPI_Gatherv(share, counts[cluster->rank], row, all, counts, offsets, row, 0, cluster->link->world);
    MPI_Type_free(&row);
}

void hm_cluster_join(const hm_cluster *cluster, const void *share, void *all, int64_t rows, size_t row_bytes) {
    collect(cluster, share, all, rows, row_bytes, true);
}

void hm_cluster_gather(const hm_cluster *cluster, const void *share, void *all, int64_t rows, size_t row_bytes) {
    collect(cluster, share, all, rows, row_bytes, false);
}
