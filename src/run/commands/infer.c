#include "infer/conditional.h"
#include "infer/mean_field.h"
#include "run/layer_result.h"
#include "run/output.h"

typedef struct {
    hm_producer producer;
    hm_layer_result result;
    hm_batch batch;
    hm_mean_field *mean_field; /* or NULL */
    hm_loader loader;
    hm_buffer means;
    hm_key key;
    hm_side given;
    int layer;
} inference;

static hm_status produce(hm_producer *producer, hm_range rows, void *values, hm_error *error) {
    inference *self = (inference *)producer;
    HM_TRY(hm_batch_load_range(&self->batch, &self->loader, rows, hm_key_at(self->key, 0), error));
    const hm_buffer *means = &self->batch.layers[self->layer].mean;
    if (self->mean_field)
        hm_infer_hidden(&self->batch, self->mean_field, HM_MEAN_FIELD_PASSES, &(hm_pass){0});
    else
        means = hm_conditional_means(&self->batch, self->given, self->layer, hm_key_at(self->key, 1), &self->means);
    hm_layer_result_read(&self->result, means, rows.count, values);
    return HM_OK;
}

static hm_status infer(const hm_context *context, hm_saved *saved, const char *name, const char *output,
                       hm_error *error) {
    inference self = {.key = hm_key_new(saved->job.seed, HM_FOR_FILLING)};
    HM_TRY(hm_saved_given_side(saved, &self.given, error));
    HM_TRY(hm_saved_target(saved, name, hm_other_side(self.given), &self.layer, error));
    const hm_layer *layer = &saved->model.layers[self.layer];
    /* The mean of a discrete unit stays a probability. */
    self.result = hm_layer_result_new(&saved->arena, layer, &saved->data, saved->data.rows, HM_SLAB_ROWS,
                                      layer->units->form == HM_REALS);
    self.producer = (hm_producer){"infer", self.result.result, produce};
    self.means = hm_buffer_new(&saved->arena, HM_REALS, HM_SLAB_ROWS, layer->size);
    self.batch = hm_batch_new(&saved->arena, &saved->model, &saved->data, HM_FOR_FEATURES, (hm_range){0, HM_SLAB_ROWS});
    if (self.given == HM_VISIBLE && !hm_saved_has_gaps(saved, self.given))
        self.mean_field = hm_mean_field_new(&saved->arena, &self.batch, HM_FOR_FEATURES);
    if (self.mean_field)
        hm_note(context, "the means are those of mean field");
    else if (!hm_saved_is_exact_given(saved, self.given))
        hm_note(context, "%s get means averaged over %d Gibbs sweeps",
                hm_model_has_inner(&saved->model, hm_other_side(self.given)) ? "all rows" : "rows that lack values",
                HM_AVERAGED_SWEEPS);
    self.loader = hm_loader_new(&saved->arena, &saved->data, HM_SLAB_ROWS);
    HM_TRY(hm_agree(context, hm_arena_check(&saved->arena, error), error));
    if (context->rehearses) return hm_check_output(context, saved, output, &self.producer.result, error);
    return hm_write_output(context, saved, output, &self.producer, error);
}

hm_status hm_infer(hm_context *context, const hm_query *query, const char *layer, const char *output, hm_error *error) {
    hm_saved saved = {0};
    hm_status status = hm_saved_open(context, query, false, &saved, error);
    if (status == HM_OK) status = infer(context, &saved, layer, output, error);
    hm_saved_close(&saved);
    return status;
}
