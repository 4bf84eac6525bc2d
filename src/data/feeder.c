/* Rows in memory are looked up. Rows on disk come from the ranks that hold them in a window. */
#include "data/feeder.h"

#include <math.h>

#include "base/clock.h"
#include "cluster/exchange.h"
#include "data/streaming/windows.h"

/* While a window is late, an update now and then fetches its own rows, so that the trainer can still save or stop. */
static const double LEAST_PATIENCE = 0.5; /* seconds */
enum { WAITS_PER_FETCH = 8, FEWEST_UPDATES_PER_WINDOW = 16 };

struct hm_feeder {
    const hm_cluster *cluster;
    hm_order order;
    int64_t batch;
    hm_range share;
    hm_windows *windows; /* NULL unless a layer streams */
    double patience;
    hm_traffic out, in;
    int64_t *places; /* of this rank's rows in the loader */
};

hm_feeder *hm_feeder_new(hm_arena *arena, const hm_cluster *cluster, const hm_dataset *data, hm_key key,
                         int64_t batch) {
    hm_feeder *self = HM_NEW(arena, hm_feeder, 1);
    if (!self) return NULL;
    int64_t width = 0;
    bool streams = false;
    for (int layer = 0; layer < data->layer_count; layer++) {
        if (data->matrices[layer]) width += data->matrices[layer]->encoding.columns;
        streams |= hm_dataset_streams(data, layer);
    }
    *self = (hm_feeder){cluster, hm_order_new(key, data->rows, width), batch, hm_cluster_share(cluster, batch),
                        .patience = LEAST_PATIENCE};
    self->order.weights_before = data->weights_before;
    if (!streams) return self;
    self->windows = hm_windows_new(arena, cluster, data, &self->order);
    self->out = hm_traffic_new(arena, cluster);
    self->in = hm_traffic_new(arena, cluster);
    self->places = HM_NEW(arena, int64_t, self->share.count);
    return self;
}

/* Collective. `*window` is the one with this position, or NULL on all ranks if one has not read it yet. */
static hm_status reach(hm_feeder *self, int64_t position, const hm_window_share **window, hm_error *error) {
    *window = hm_windows_current(self->windows, position);
    if (*window) return HM_OK;
    bool arrived = false;
    const hm_status status = hm_windows_await(self->windows, position, self->patience, &arrived, error);
    HM_TRY(hm_cluster_agree(self->cluster, status, error));
    int32_t late = !arrived;
    hm_cluster_sum(self->cluster, &late, 1);
    if (late) return HM_OK;
    hm_windows_advance(self->windows);
    *window = hm_windows_current(self->windows, position);
    return HM_OK;
}

static int rows_before(const hm_window_share *held, int64_t position) {
    int64_t low = 0;
    for (int64_t high = held->count; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (held->positions[middle] < position)
            low = middle + 1;
        else
            high = middle;
    }
    return (int)low;
}

static void plan_sending(hm_feeder *self, const hm_window_share *held, int64_t batch_start) {
    for (int rank = 0; rank < self->cluster->size; rank++) {
        const hm_range theirs = hm_share_of(rank, self->cluster->size, self->batch);
        self->out.starts[rank] = rows_before(held, batch_start + theirs.first);
        self->out.counts[rank] = rows_before(held, batch_start + theirs.first + theirs.count) - self->out.starts[rank];
    }
}

/* Finds those of this rank's rows that are in the window. They arrive rank by rank, and in order from each. */
static void plan_receiving(hm_feeder *self, const hm_window_share *held, int64_t batch_start, int64_t *rows) {
    const hm_window *window = &held->window;
    const int64_t start = batch_start + self->share.first, window_start = window->positions.first - start;
    const int64_t first = hm_max(0, hm_min(self->share.count, window_start));
    const int64_t end = hm_min(self->share.count, window_start + window->positions.count);
    int *counts = self->in.counts, *starts = self->in.starts;
    for (int rank = 0; rank < self->cluster->size; rank++) counts[rank] = 0;
    for (int64_t r = first; r < end; r++) {
        const int64_t slot = held->slots[r - window_start];
        rows[r] = hm_row_at_place(&self->order, window, hm_window_place(&self->order, window, slot));
        self->places[r] = hm_rank_of_slot(&self->order, self->cluster, slot);
        counts[self->places[r]]++;
    }
    for (int rank = 0, so_far = (int)first; rank < self->cluster->size; rank++) starts[rank] = so_far += counts[rank];
    for (int64_t r = end - 1; r >= first; r--) self->places[r] = --starts[self->places[r]];
}

/* Collective. Brings the batch's rows that are in this window. */
static void exchange(hm_feeder *self, const hm_window_share *held, int64_t batch_start, hm_loader *loader) {
    const hm_dataset *data = loader->data;
    plan_sending(self, held, batch_start);
    plan_receiving(self, held, batch_start, loader->rows);
    for (int layer = 0; layer < data->layer_count; layer++)
        if (hm_dataset_streams(data, layer))
            hm_cluster_exchange(self->cluster, held->encoded[layer], self->out, loader->encoded[layer], self->in,
                                hm_encoded_bytes(data->matrices[layer]->encoding));
}

static hm_status fetch(const hm_feeder *self, int64_t batch_start, hm_loader *loader, hm_error *error) {
    hm_order_rows(&self->order, (hm_range){batch_start + self->share.first, self->share.count}, loader->rows);
    return hm_loader_fetch(loader, self->share.count, error);
}

static hm_status fetch_meanwhile(hm_feeder *self, int64_t batch_start, hm_loader *loader, hm_error *error) {
    const double began = hm_now();
    const hm_status status = fetch(self, batch_start, loader, error);
    self->patience = fmax(LEAST_PATIENCE, WAITS_PER_FETCH * (hm_now() - began));
    return hm_cluster_agree(self->cluster, status, error);
}

hm_status hm_feeder_next(hm_feeder *self, int64_t update, hm_loader *loader, hm_error *error) {
    const int64_t start = update * self->batch;
    if (!self->windows) return fetch(self, start, loader, error);
    for (int64_t position = start; position < start + self->batch;) {
        const hm_window_share *held = NULL;
        HM_TRY(reach(self, position, &held, error));
        if (!held && self->batch * FEWEST_UPDATES_PER_WINDOW <= self->order.window_rows)
            return fetch_meanwhile(self, start, loader, error);
        if (!held) continue;
        exchange(self, held, start, loader);
        position = held->window.positions.first + held->window.positions.count;
    }
    hm_loader_locate(loader, self->share.count, self->places);
    return HM_OK;
}

void hm_feeder_stop(hm_feeder *self) {
    if (self && self->windows) hm_windows_stop(self->windows);
}
