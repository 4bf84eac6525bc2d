#include "run/output.h"

typedef struct {
    hm_producer producer;
    hm_batch batch;
    hm_loader loader;
    int layer;
} inference;

static hm_status produce(hm_producer *producer, hm_range rows, void *values, hm_error *error) {
    inference *self = (inference *)producer;
    HM_TRY(hm_batch_load_range(&self->batch, &self->loader, rows, (hm_key){0}, error));
    hm_batch_update(&self->batch, self->batch.model->layers[self->layer].side,
                    &(hm_pass){.means = true, .unrounded = true});
    hm_layer_read(&self->batch.model->layers[self->layer], &self->batch.layers[self->layer].mean,
                  (hm_range){0, rows.count}, values);
    return HM_OK;
}

static hm_status infer(const hm_context *context, hm_saved *saved, const char *layer, const char *output,
                       hm_error *error) {
    inference self = {0};
    hm_side given = HM_VISIBLE;
    HM_TRY(hm_saved_given_side(saved, &given, error));
    HM_TRY(hm_saved_target(saved, layer, hm_other_side(given), &self.layer, error));
    self.producer = (hm_producer){
        "infer", hm_result_of_layer(&saved->arena, &saved->model.layers[self.layer], saved->data.rows, 1), produce};
    self.batch = hm_batch_new(&saved->arena, &saved->model, &saved->data, HM_FOR_FEATURES, (hm_range){0, HM_SLAB_ROWS});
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
