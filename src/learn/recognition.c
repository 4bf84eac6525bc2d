#include "learn/recognition.h"

#include <string.h>

/* It is a plain regression, so the stage's settings have no bearing on it. */
static const hm_job_stage SETTINGS = {
    .optimizer = {HM_ADAM, .rate = {.from = 0.001}, .beta2 = 0.999, .epsilon = 1e-8, .weight_decay = 1e-5}};

struct hm_recogniser {
    hm_batch phases[HM_PHASES]; /* both show the guesses; the first has mean field's result as its means */
    hm_statistics *statistics;
    hm_optimizer *optimizer;
};

static hm_batch phase_of(hm_arena *arena, const hm_batch *rows, const hm_mean_field *mean_field, hm_phase_index phase) {
    const hm_model *model = rows->model->recognition;
    const hm_batch batch = {model, rows->rows, HM_NEW(arena, hm_batch_layer, model->layer_count),
                            .lengths = rows->lengths};
    for (int i = 0; batch.layers && i < model->layer_count; i++) {
        hm_batch_layer *layer = &batch.layers[i];
        *layer = rows->layers[i];
        layer->shows_means = model->layers[i].side == HM_HIDDEN;
        if (layer->shows_means) layer->state = *hm_mean_field_guess(mean_field, i);
        if (layer->shows_means && phase == HM_NEGATIVE) layer->mean = layer->state;
    }
    return batch;
}

hm_recogniser *hm_recogniser_new(hm_arena *arena, const hm_cluster *cluster, const hm_batch *rows, int64_t count,
                                 const hm_mean_field *mean_field, hm_registry *state) {
    hm_recogniser *self = rows->model->recognition ? HM_NEW(arena, hm_recogniser, 1) : NULL;
    if (!self || arena->failed) return NULL;
    for (int phase = 0; phase < HM_PHASES; phase++) self->phases[phase] = phase_of(arena, rows, mean_field, phase);
    self->statistics =
        hm_statistics_new(arena, cluster, &self->phases[HM_POSITIVE], count, &self->phases[HM_NEGATIVE], count);
    const int first = state->count;
    self->optimizer = hm_optimizer_new(arena, rows->model->recognition, &SETTINGS, state);
    for (hm_entry *entry = state->entries + first; entry < state->entries + state->count; entry++)
        entry->name = hm_format(arena, "/state/recognition%s", entry->name + strlen("/state"));
    return self;
}

const char *hm_recogniser_step(hm_recogniser *self, int64_t update, int64_t updates) {
    hm_statistics_gather(self->statistics);
    hm_statistics_reduce(self->statistics, (hm_votes){0});
    return hm_optimizer_step(self->optimizer, self->statistics, update, updates);
}
