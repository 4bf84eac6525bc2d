#include "evaluate/each_length.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { DOUBT_BYTES = 256 };

/* Stands between each run and the real supervisor, so that the finished lengths are saved with the run under way. */
typedef struct {
    hm_supervisor supervisor, *outer;
    int64_t done, count;
    bool resumes; /* the saved run is that of the next length */
    hm_registry state;
    int own_entries;
} relay;

static hm_status restore(hm_supervisor *supervisor, const hm_registry *state, hm_error *error) {
    relay *self = (relay *)supervisor;
    const bool resumes = self->resumes;
    self->resumes = false;
    return resumes ? self->outer->restore(self->outer, state, error) : HM_OK;
}

static hm_status pause_run(hm_supervisor *supervisor, const hm_registry *state, const hm_progress *progress,
                           hm_error *error) {
    relay *self = (relay *)supervisor;
    char task[128];
    snprintf(task, sizeof task, "length %" PRId64 " of %" PRId64 ", %s", self->done + 1, self->count, progress->task);
    self->state.count = self->own_entries;
    for (int i = 0; i < state->count; i++) hm_register(&self->state, state->entries[i]);
    return self->outer->pause(self->outer, &self->state,
                              &(hm_progress){task, progress->done, progress->total, progress->detail}, error);
}

/* A model all of whose rows have one length, and the rows that have it. */
typedef struct {
    hm_model model;
    int32_t quantiles[HM_LENGTH_QUANTILES];
    hm_dataset data;
    int64_t *records;
    double least;
} one_length;

static void narrow(one_length *self, const hm_dataset *data, const double *log_weights, const hm_lengths *lengths,
                   int64_t place) {
    for (int i = 0; i < HM_LENGTH_QUANTILES; i++) self->quantiles[i] = lengths->values[place];
    self->model.layers[hm_model_layer_with_lengths(&self->model)].lengths = self->quantiles;
    self->least = -INFINITY;
    if (!data) return;
    self->data = *data;
    self->data.rows = 0;
    self->data.subset = self->records;
    for (int64_t r = 0; r < data->rows; r++) {
        if (lengths->places[r] != place) continue;
        /* Patches of one record differ in length, so none can be chosen. */
        if (data->patches <= 1) self->records[self->data.rows++] = hm_dataset_record(data, r);
        if (!hm_model_is_continuous(&self->model, HM_VISIBLE)) self->least = fmax(self->least, log_weights[r]);
    }
}

hm_status hm_anneal_each_length(hm_arena *arena, const hm_cluster *cluster, const hm_model *model,
                                const hm_dataset *data, const double *log_weights, const hm_lengths *lengths,
                                hm_ais_settings settings, hm_supervisor *supervisor, hm_estimate *estimates,
                                hm_error *error) {
    const int64_t count = lengths->count;
    one_length one = {*model, .records = HM_NEW(arena, int64_t, data ? data->rows : 0)};
    one.model.layers = HM_NEW(arena, hm_layer, model->layer_count);
    char *doubts = HM_NEW(arena, char, (count * DOUBT_BYTES));
    relay self = {{restore, pause_run}, supervisor, .done = -1, .count = count, .state = {.arena = arena}};
    hm_register_counter(&self.state, "/lengths/done", &self.done);
    hm_register(&self.state, (hm_entry){"/lengths/estimates", hm_matrix_shape(count, sizeof *estimates),
                                        .values = estimates, .type = HM_UINT8});
    hm_register(&self.state,
                (hm_entry){"/lengths/doubts", hm_matrix_shape(count, DOUBT_BYTES), .values = doubts, .type = HM_UINT8});
    self.own_entries = self.state.count;
    HM_TRY(hm_cluster_agree(cluster, hm_arena_check(arena, error), error));
    memcpy(one.model.layers, model->layers, (size_t)model->layer_count * sizeof *model->layers);
    if (supervisor) HM_TRY(supervisor->restore(supervisor, &self.state, error));
    self.resumes = self.done >= 0;

    for (self.done = hm_max(self.done, 0); self.done < count; self.done++) {
        hm_estimate *estimate = &estimates[self.done];
        narrow(&one, data, log_weights, lengths, self.done);
        HM_TRY(hm_ais_log_z(cluster, &one.model, one.data.rows ? &one.data : NULL, one.least, settings,
                            supervisor ? &self.supervisor : NULL, estimate, error));
        snprintf(doubts + self.done * DOUBT_BYTES, DOUBT_BYTES, "%s", estimate->doubt ? estimate->doubt : "");
        estimate->doubt = NULL; /* a pointer cannot be saved */
    }
    for (int64_t i = 0; i < count; i++) estimates[i].doubt = doubts[i * DOUBT_BYTES] ? doubts + i * DOUBT_BYTES : NULL;
    return hm_cluster_agree(cluster, hm_arena_check(arena, error), error);
}
