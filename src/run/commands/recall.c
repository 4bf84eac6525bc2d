#include "evaluate/scorer.h"
#include "run/layer_result.h"
#include "run/output.h"

/* Each change lowers the energy, so a descent ends, and seldom takes over a few dozen. */
enum { MOST_SWEEPS = 100000 };

typedef struct {
    hm_producer producer;
    hm_layer_result result;
    hm_batch batch;
    hm_loader loader;
    hm_key key;
} recollection;

static hm_status descend(hm_batch *batch, bool only_gaps, hm_error *error) {
    const hm_pass pass = {.draws = true, .descends = true, .only_gaps = only_gaps, .unrounded = true};
    for (int sweep = 0; sweep < MOST_SWEEPS; sweep++)
        if (hm_batch_update(batch, HM_VISIBLE, &pass) == 0) return HM_OK;
    return hm_fail(error, HM_FAILED, "a row has reached no minimum of the energy in %d sweeps", MOST_SWEEPS);
}

/* What a row lacks goes first, so that it cannot mislead the rest. */
static hm_status produce(hm_producer *producer, hm_range rows, void *values, hm_error *error) {
    recollection *self = (recollection *)producer;
    HM_TRY(hm_batch_load_range(&self->batch, &self->loader, rows, self->key, error));
    HM_TRY(descend(&self->batch, true, error));
    HM_TRY(descend(&self->batch, false, error));
    hm_layer_result_read(&self->result, &self->batch.layers->state, rows.count, values);
    return HM_OK;
}

static hm_status recall(const hm_context *context, hm_saved *saved, const char *output, hm_error *error) {
    hm_arena *arena = &saved->arena;
    const hm_dataset *data = &saved->data;
    if (saved->model.layer_count > 1)
        return hm_fail(
            error, HM_BAD_INPUT,
            "%s: recall needs one lateral input and no hidden layer; `infer` fills in what rows lack under any model",
            saved->file);
    HM_TRY(hm_saved_needs_inputs(saved, error));
    if (hm_dataset_layer_of_probabilities(data) >= 0)
        return hm_fail(error, HM_BAD_INPUT,
                       "%s: a cue cannot have values between 0 and 1; make those that are not known NaN",
                       saved->data_name);
    recollection self = {.result =
                             hm_layer_result_new(arena, saved->model.layers, data, data->rows, HM_SLAB_ROWS, true),
                         .batch = hm_batch_new(arena, &saved->model, data, HM_FOR_RESULTS, (hm_range){0, HM_SLAB_ROWS}),
                         .loader = hm_loader_new(arena, data, HM_SLAB_ROWS),
                         .key = hm_key_new(saved->job.seed, HM_FOR_FILLING)};
    self.producer = (hm_producer){"recall", self.result.result, produce};
    HM_TRY(hm_agree(context, hm_arena_check(arena, error), error));
    if (context->rehearses) return hm_check_output(context, saved, output, &self.producer.result, error);
    return hm_write_output(context, saved, output, &self.producer, error);
}

hm_status hm_recall(hm_context *context, const hm_query *query, const char *output, hm_error *error) {
    hm_saved saved = {0};
    hm_status status = hm_saved_open(context, query, false, &saved, error);
    if (status == HM_OK) status = recall(context, &saved, output, error);
    hm_saved_close(&saved);
    return status;
}
