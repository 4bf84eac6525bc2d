/* This rank's share of the shuffle's windows, for the layers whose rows stay on disk. While one window is in use,
 * another thread reads the next. That thread never calls MPI and takes no signals. Every call is local. */
#pragma once
#include "cluster/cluster.h"
#include "data/dataset.h"
#include "data/shuffle.h"

/* The blocks of a window are dealt to the ranks in turn. */
static inline int hm_rank_of_slot(const hm_order *order, const hm_cluster *cluster, int64_t slot) {
    return (int)(slot / order->block_rows % cluster->size);
}

typedef struct {
    hm_window window;
    int64_t *slots; /* of all the window's positions */
    int64_t count;  /* of this rank's rows, which are in the order of their positions */
    int64_t *positions;
    char **encoded; /* by layer */
} hm_window_share;

typedef struct hm_windows hm_windows;

/* Only allocates. */
hm_windows *hm_windows_new(hm_arena *arena, const hm_cluster *cluster, const hm_dataset *data, const hm_order *order);
/* The window in use, if it has this position; otherwise NULL. */
const hm_window_share *hm_windows_current(const hm_windows *self, int64_t position);
/* Has the window with this position read, and waits for it for at most this long. */
HM_MUST_CHECK hm_status hm_windows_await(hm_windows *self, int64_t position, double seconds, bool *arrived,
                                         hm_error *error);
/* Puts the window that has arrived in use, and starts on the one after it. */
void hm_windows_advance(hm_windows *self);
/* Does not wait for the rest of a window. Before its arena is freed. */
void hm_windows_stop(hm_windows *self);
