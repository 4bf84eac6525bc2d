#include "data/streaming/windows.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <time.h>

#include "data/streaming/disk.h"

struct hm_windows {
    const hm_cluster *cluster;
    const hm_dataset *data;
    const hm_order *order;
    hm_window_share current, next;
    pthread_t thread;
    bool is_reading;
    atomic_bool cancelled;
    /* The rest, with the rows of `next`, are the thread's while it reads. */
    hm_status status;
    hm_error error;
    int64_t *places;       /* by this rank's slots */
    hm_wanted_row *blocks; /* the first row and the first slot of each */
    hm_wanted_row *wanted;
};

static hm_window_share share_new(hm_arena *arena, const hm_dataset *data, int64_t slots, int64_t rows) {
    const hm_window_share share = {.slots = HM_NEW(arena, int64_t, slots),
                                   .positions = HM_NEW(arena, int64_t, rows),
                                   .encoded = HM_NEW(arena, char *, data->layer_count)};
    for (int layer = 0; share.encoded && layer < data->layer_count; layer++)
        if (hm_dataset_streams(data, layer))
            share.encoded[layer] = hm_alloc(arena, (size_t)rows, hm_encoded_bytes(data->matrices[layer]->encoding));
    return share;
}

hm_windows *hm_windows_new(hm_arena *arena, const hm_cluster *cluster, const hm_dataset *data, const hm_order *order) {
    hm_windows *self = HM_NEW(arena, hm_windows, 1);
    if (!self) return NULL;
    const int64_t slots = hm_min(order->rows, order->window_rows);
    const int64_t blocks = hm_divide_up(slots, order->block_rows * cluster->size);
    const int64_t rows = blocks * order->block_rows;
    *self = (hm_windows){cluster,
                         data,
                         order,
                         share_new(arena, data, slots, rows),
                         share_new(arena, data, slots, rows),
                         .places = HM_NEW(arena, int64_t, rows),
                         .blocks = HM_NEW(arena, hm_wanted_row, blocks),
                         .wanted = HM_NEW(arena, hm_wanted_row, rows)};
    return self;
}

static int64_t *place_of(const hm_windows *self, int64_t slot) {
    const int64_t size = self->order->block_rows;
    return &self->places[slot / (size * self->cluster->size) * size + slot % size];
}

static void place_slots(hm_windows *self) {
    hm_window_share *share = &self->next;
    const hm_range all = share->window.positions;
    share->count = 0;
    for (int64_t position = all.first; position < all.first + all.count; position++) {
        const int64_t slot = share->slots[position - all.first] = hm_window_slot(&share->window, position);
        if (hm_rank_of_slot(self->order, self->cluster, slot) != self->cluster->rank) continue;
        *place_of(self, slot) = share->count;
        share->positions[share->count++] = position;
    }
}

/* Returns how many there are. */
static int64_t sort_blocks(hm_windows *self) {
    const hm_window *window = &self->next.window;
    const int64_t size = self->order->block_rows;
    int64_t count = 0;
    for (int64_t slot = self->cluster->rank * size; slot < window->positions.count; slot += self->cluster->size * size)
        self->blocks[count++] = (hm_wanted_row){hm_window_place(self->order, window, slot), slot};
    hm_sort_wanted(self->blocks, count);
    return count;
}

static hm_status read_layer(hm_windows *self, int layer, int64_t blocks) {
    int64_t count = 0;
    for (const hm_wanted_row *block = self->blocks; block < self->blocks + blocks; block++)
        for (int64_t i = 0; i < self->order->block_rows && block->place + i < self->next.window.positions.count; i++)
            self->wanted[count++] =
                (hm_wanted_row){hm_dataset_stored_row(self->data, layer,
                                                      hm_row_at_place(self->order, &self->next.window, block->row + i)),
                                *place_of(self, block->place + i)};
    return hm_cursor_read(&self->data->matrices[layer]->disk->background, self->wanted, count,
                          self->next.encoded[layer], &self->cancelled, &self->error);
}

static void *read_next(void *windows) {
    hm_windows *self = windows;
    /* Where it shares a core, it should not interrupt the training each time that a read ends. */
    pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){0});
    place_slots(self);
    const int64_t blocks = sort_blocks(self);
    for (int layer = 0; self->status == HM_OK && layer < self->data->layer_count; layer++)
        if (hm_dataset_streams(self->data, layer)) self->status = read_layer(self, layer, blocks);
    return NULL;
}

void hm_windows_stop(hm_windows *self) {
    if (!self->is_reading) return;
    self->cancelled = true;
    pthread_join(self->thread, NULL);
    self->is_reading = false;
}

static void start(hm_windows *self, int64_t position) {
    hm_windows_stop(self);
    self->next.window = hm_window_at(self->order, position);
    self->cancelled = false;
    self->status = HM_OK;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int failure = pthread_create(&self->thread, NULL, read_next, self);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    self->is_reading = !failure;
    if (failure) self->status = hm_fail(&self->error, HM_FAILED, "cannot start a thread: %s", strerror(failure));
}

static bool has(const hm_window_share *share, int64_t position) {
    const hm_range all = share->window.positions;
    return position >= all.first && position < all.first + all.count;
}

const hm_window_share *hm_windows_current(const hm_windows *self, int64_t position) {
    return has(&self->current, position) ? &self->current : NULL;
}

hm_status hm_windows_await(hm_windows *self, int64_t position, double seconds, bool *arrived, hm_error *error) {
    if (!has(&self->next, position)) start(self, position);
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    const int64_t nanoseconds = until.tv_nsec + (int64_t)(seconds * 1e9);
    until = (struct timespec){until.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    if (self->is_reading) self->is_reading = pthread_timedjoin_np(self->thread, NULL, &until) != 0;
    *arrived = !self->is_reading;
    if (self->is_reading || self->status == HM_OK) return HM_OK;
    *error = self->error;
    return self->status;
}

void hm_windows_advance(hm_windows *self) {
    const hm_window_share used = self->current;
    self->current = self->next;
    self->next = used;
    start(self, self->current.window.positions.first + self->current.window.positions.count);
}
