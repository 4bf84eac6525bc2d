#include "cluster/node.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

#include "cluster/link.h"

enum {
    LEAST_SHARED = 1 << 18,
    PIECE = 2 << 20,             /* a huge page */
    SPARED_FOR_A_RANK = 8 << 20, /* MPI's messages go through shared memory too, and claim its pages late */
    CACHE_LINE = 64,
};

struct hm_window {
    MPI_Win handle;
};

hm_cluster hm_cluster_node(const hm_cluster *cluster) {
    hm_cluster node = {.size = cluster->node_size, .node_size = cluster->node_size, .threads = cluster->threads};
    if (node.size == 1) return node;
    node.link = cluster->link->node;
    MPI_Comm_rank(node.link->world, &node.rank);
    return node;
}

void *hm_pool_allocate(hm_pool *pool, size_t count, size_t size) {
    pool->bytes = hm_alloc(&pool->own, count, size);
    pool->size = pool->bytes ? count * size : 0;
    return pool->bytes;
}

void hm_pool_free(hm_pool *pool) {
    if (pool->window) MPI_Win_free(&pool->window->handle);
    hm_arena_free(&pool->own);
    *pool = (hm_pool){0};
}

/* A window is a file in memory. Where it does not fit, MPI may hang, or succeed and leave the first write to crash. */
static bool has_room(const hm_cluster *node, size_t size) {
    const char *folder = getenv("OMPI_MCA_osc_sm_backing_directory");
    const size_t needed = size + (size_t)node->size * SPARED_FOR_A_RANK;
    struct statvfs space;
    struct rlimit limit;
    return statvfs(folder ? folder : "/dev/shm", &space) == 0 && space.f_bavail * space.f_frsize >= needed &&
           getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= needed;
}

static bool on_all(const hm_cluster *node, bool here) {
    int32_t others = !here;
    hm_cluster_sum(node, &others, 1);
    return others == 0;
}

static bool open_window(const hm_cluster *node, hm_pool *pool, size_t size) {
    struct hm_window *window = HM_NEW(&pool->own, struct hm_window, 1);
    if (size < LEAST_SHARED || !on_all(node, window && has_room(node, size)) || !window) return false;
    MPI_Comm ranks = node->link->world;
    MPI_Aint bytes = node->rank == 0 ? (MPI_Aint)size + CACHE_LINE : 0;
    char *start = NULL;
    int unit = 1;
    MPI_Comm_set_errhandler(ranks, MPI_ERRORS_RETURN); /* an MPI may be set up without shared windows */
    const int outcome = MPI_Win_allocate_shared(bytes, unit, MPI_INFO_NULL, ranks, &start, &window->handle);
    MPI_Comm_set_errhandler(ranks, MPI_ERRORS_ARE_FATAL);
    if (!on_all(node, outcome == MPI_SUCCESS)) return false;
    MPI_Win_shared_query(window->handle, 0, &bytes, &unit, &start);
    pool->bytes = start + (-(uintptr_t)start & (CACHE_LINE - 1));
    pool->size = size;
    pool->window = window;
    return true;
}

size_t hm_pool_release(const hm_pool *pool, size_t first, size_t end) {
    first += -((uintptr_t)pool->bytes + first) & (PIECE - 1);
    const size_t size = end > first ? (end - first) / PIECE * PIECE : 0;
    if (size) madvise((char *)pool->bytes + first, size, pool->window ? MADV_REMOVE : MADV_DONTNEED);
    return first + size;
}

static void move(const hm_pool *from, char *to) {
    for (size_t at = 0, kept = 0; at < from->size; at += PIECE) {
        const size_t size = (size_t)hm_min(PIECE, (int64_t)(from->size - at));
        memcpy(to + at, (char *)from->bytes + at, size);
        kept = hm_pool_release(from, kept, at + size);
    }
}

static void send_part(const hm_cluster *node, int sender, char *bytes, uint64_t size) {
    for (uint64_t at = 0; at < size; at += PIECE)
        MPI_Bcast(bytes + at, (int)hm_min(PIECE, (int64_t)(size - at)), MPI_BYTE, sender, node->link->world);
}

/* `starts` has room for an entry for each rank, and one more. */
static hm_status join_parts(const hm_cluster *node, const hm_pool *part, uint64_t *starts, hm_pool *whole,
                            hm_error *error) {
    hm_cluster_join(node, &(uint64_t){part->size}, starts + 1, node->size, sizeof *starts);
    for (int rank = 0; rank < node->size; rank++) starts[rank + 1] += starts[rank];
    if (!open_window(node, whole, starts[node->size])) {
        hm_pool_allocate(whole, starts[node->size], 1);
        HM_TRY(hm_cluster_agree(node, hm_arena_check(&whole->own, error), error));
    }
    if (whole->window) MPI_Win_fence(0, whole->window->handle);
    move(part, (char *)whole->bytes + starts[node->rank]);
    if (whole->window) MPI_Win_fence(0, whole->window->handle);
    for (int rank = 0; !whole->window && rank < node->size; rank++)
        send_part(node, rank, (char *)whole->bytes + starts[rank], starts[rank + 1] - starts[rank]);
    return HM_OK;
}

hm_status hm_pool_join(const hm_cluster *node, hm_pool *pool, hm_error *error) {
    if (node->size == 1) return HM_OK;
    hm_pool part = *pool;
    *pool = (hm_pool){0};
    uint64_t *starts = HM_NEW(&part.own, uint64_t, node->size + 1);
    hm_status status = hm_cluster_agree(node, starts ? HM_OK : hm_out_of_memory(error), error);
    if (status == HM_OK) status = join_parts(node, &part, starts, pool, error);
    hm_pool_free(&part);
    return status;
}
