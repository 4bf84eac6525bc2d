#include <inttypes.h>

#include "base/numbers.h"
#include "data/column_names.h"
#include "evaluate/errors.h"
#include "infer/prediction.h"
#include "run/coding.h"
#include "run/layer_result.h"
#include "run/output.h"

typedef struct {
    hm_producer producer;
    hm_layer_result result;
    hm_predictor *predictor;
    int64_t top; /* 0 for all the means; otherwise these are room to rank them: */
    float *means;
    int64_t *places;
} inference;

static hm_status rank_units(inference *self, int64_t rows, float *units, hm_error *error) {
    const int64_t size = self->result.layer->size;
    for (int64_t r = 0; r < rows; r++) {
        if (hm_find_largest(self->means + r * size, size, self->top, self->places) < self->top)
            return hm_fail(error, HM_FAILED, "the means of \"%s\" overflow", self->result.layer->name);
        for (int64_t i = 0; i < self->top; i++) *units++ = (float)self->places[i];
    }
    return HM_OK;
}

static hm_status produce(hm_producer *producer, hm_range rows, void *values, hm_error *error) {
    inference *self = (inference *)producer;
    const hm_buffer *means = NULL;
    HM_TRY(hm_predict(self->predictor, rows, &means, error));
    hm_layer_result_read(&self->result, means, rows.count, self->top ? self->means : values);
    return self->top ? rank_units(self, rows.count, values, error) : HM_OK;
}

/* Turns the result from the means into the numbers of the likeliest units, with their words if they have any. */
static hm_status ask_for_top(hm_arena *arena, int64_t top, inference *self, hm_error *error) {
    const hm_layer *layer = self->result.layer;
    const bool has_classes = layer->units->are_grouped;
    if (layer->units->form == HM_REALS || (has_classes && hm_layer_sites(layer) > 1))
        return hm_fail(error, HM_BAD_INPUT,
                       "the likeliest words need bits, counts or one column of classes, not the %" PRId64
                       " %s units of \"%s\"",
                       layer->size, layer->units->name, layer->name);
    self->top = top ? top : has_classes ? 1 : hm_min(HM_USUAL_TOP, layer->size);
    if (self->top < 1 || self->top > layer->size)
        return hm_fail(error, HM_BAD_INPUT, "--top is from 1 to the %" PRId64 " units of \"%s\"", layer->size,
                       layer->name);
    self->means = HM_NEW(arena, float, (HM_SLAB_ROWS * layer->size));
    self->places = HM_NEW(arena, int64_t, self->top);
    const hm_strings words =
        has_classes ? hm_words_of_states(arena, layer) : hm_split_column_names(arena, layer->unit_names);
    hm_result *result = &self->producer.result;
    *result = (hm_result){layer->name,
                          .type = HM_FLOAT32,
                          .shape = {2, {result->shape.size[0], self->top}},
                          .ids = result->ids,
                          .words = words.count == layer->size ? words : (hm_strings){0},
                          .word_columns = {0, self->top}};
    return HM_OK;
}

static hm_status infer(const hm_context *context, hm_saved *saved, const char *name, int64_t top, const char *output,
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
    if (top || hm_is_file_of_words(output)) HM_TRY(ask_for_top(&saved->arena, top, &self, error));
    HM_TRY(hm_agree(context, hm_arena_check(&saved->arena, error), error));
    HM_TRY(hm_check_output(context, saved, output, &self.producer.result, error));
    if (context->rehearses) return HM_OK;
    if (hm_predictor_method(self.predictor)) hm_note(context, "%s", hm_predictor_method(self.predictor));
    return hm_write_output(context, saved, output, &self.producer, error);
}

hm_status hm_infer_top(hm_context *context, const hm_query *query, const char *layer, int64_t top, const char *output,
                       hm_error *error) {
    hm_saved saved = {0};
    hm_status status = hm_saved_open(context, query, false, &saved, error);
    if (status == HM_OK) status = infer(context, &saved, layer, top, output, error);
    hm_saved_close(&saved);
    return status;
}

hm_status hm_infer(hm_context *context, const hm_query *query, const char *layer, const char *output, hm_error *error) {
    return hm_infer_top(context, query, layer, 0, output, error);
}
