#include "learn/variance.h"

/* A variance that falls faster than the weights can follow leaves the chains stuck. */
static const float SLOWER = 0.25F;

struct hm_variance {
    hm_model *model;
    int layer;
    hm_buffer gradient, term;
    hm_buffer retreat; /* m before the step, less m after it */
    hm_input **inputs; /* by connection: that, times the weights; NULL for those of other layers */
};

hm_variance *hm_variance_new(hm_arena *arena, hm_model *model, int layer) {
    hm_variance *self = HM_NEW(arena, hm_variance, 1);
    hm_input **inputs = HM_NEW(arena, hm_input *, model->connection_count);
    if (!self || !inputs) return NULL;
    const int64_t size = model->layers[layer].size;
    *self = (hm_variance){model,
                          layer,
                          hm_buffer_new(arena, HM_REALS, 1, size),
                          hm_buffer_new(arena, HM_REALS, 1, size),
                          hm_buffer_new(arena, HM_REALS, 1, size),
                          inputs};
    for (int i = 0; i < model->connection_count; i++) {
        const hm_connection *connection = &model->connections[i];
        if (connection->lower == layer)
            inputs[i] = connection->type->input_new(arena, connection->weights, HM_UPWARD, &self->retreat);
    }
    return self;
}

/* Twice the gradient is  <u^2> - (m + a) <u> - pull,  and the second feature is -u^2 / 2. */
hm_buffer *hm_variance_begin(hm_variance *self, const hm_buffer *offset, const hm_own *gradient) {
    hm_kernel_blend(&self->gradient, 0, offset, 1);
    hm_kernel_blend(&self->gradient, 1, &self->model->layers[self->layer].own.terms[0], 1);
    hm_kernel_scale_columns(&self->gradient, &gradient->terms[0], false);
    hm_kernel_blend(&self->gradient, -1, &gradient->terms[1], -2);
    return &self->gradient;
}

void hm_variance_step(hm_variance *self, hm_buffer *offset, hm_moments moments, hm_step_rule rule) {
    hm_layer *layer = &self->model->layers[self->layer];
    hm_kernel_blend(&self->gradient, 0.5F, &self->gradient, 0);
    rule.rate *= SLOWER;
    hm_kernel_step_bias(&layer->log_variance, &self->gradient, moments, rule);

    hm_kernel_blend(&self->term, 0, &layer->own.terms[0], 1);
    hm_kernel_blend(&self->retreat, 0, offset, 1);
    hm_kernel_scale_columns(offset, &layer->deviation, false);
    hm_layer_limit_variance(layer);
    hm_kernel_scale_columns(offset, &layer->deviation, true);
    hm_kernel_blend(&self->retreat, 1, offset, -1);

    hm_kernel_blend(&layer->own.terms[0], 0, &self->term, 1);
    hm_kernel_blend(&layer->own.terms[0], 1, &self->retreat, -1);
    for (int i = 0; i < self->model->connection_count; i++) {
        hm_buffer *above = self->model->layers[self->model->connections[i].upper].own.terms;
        if (self->inputs[i])
            hm_kernel_update(&(hm_layer_update){
                .rows = 1, .inputs = &self->inputs[i], .input_count = 1, .own = above, .fields = above});
    }
}
