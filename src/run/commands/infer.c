#include "infer/prediction.h"
#include "run/layer_result.h"
#include "run/output.h"

typedef struct {
    hm_producer producer;
    hm_layer_result result;
    hm_predictor *predictor;
} inference;

static hm_status produce(hm_producer *producer, hm_range rows, void *values, hm_error *error) {
    inference *self = (inference *)producer;
    const hm_buffer *means = NULL;
    HM_TRY(hm_predict(self->predictor, rows, &means, error));
    hm_layer_result_read(&self->result, means, rows.count, values);
    return HM_OK;
}

static hm_status infer(const hm_context *context, hm_saved *saved, const char *name, const char *output,
                       hm_error *error) {
    hm_side given = HM_VISIBLE;
    int index = 0;
    HM_TRY(hm_saved_given_side(saved, &given, error));
    HM_TRY(hm_saved_target(saved, name, hm_other_side(given), &index, error));
    const hm_layer *layer = &saved->model.layers[index];
    inference self = {.predictor = hm_predictor_new(&saved->arena, &saved->model, &saved->data, given, index,
                                                    HM_SLAB_ROWS, saved->job.seed)};
    /* The mean of a discrete unit stays a probability. */
    self.result = hm_layer_result_new(&saved->arena, layer, &saved->data, saved->data.rows, HM_SLAB_ROWS,
                                      layer->units->form == HM_REALS);
    self.producer = (hm_producer){"infer", self.result.result, produce};
    HM_TRY(hm_agree(context, hm_arena_check(&saved->arena, error), error));
    if (hm_predictor_method(self.predictor)) hm_note(context, "%s", hm_predictor_method(self.predictor));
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
