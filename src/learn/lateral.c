#include "learn/lateral.h"

#include "kernel/lateral.h"

struct hm_lateral_stepper {
    hm_layer *layer;
    hm_weights *weights;
    hm_input *input; /* L times the offset */
    hm_buffer before, after;
};

hm_lateral_stepper *hm_lateral_stepper_new(hm_arena *arena, hm_model *model, const hm_connection *connection,
                                           const hm_buffer *offset) {
    hm_lateral_stepper *self = HM_NEW(arena, hm_lateral_stepper, 1);
    hm_layer *layer = &model->layers[connection->lower];
    if (self)
        *self = (hm_lateral_stepper){
            layer, connection->weights, connection->type->input_new(arena, connection->weights, HM_UPWARD, offset),
            hm_buffer_new(arena, HM_REALS, 1, layer->size), hm_buffer_new(arena, HM_REALS, 1, layer->size)};
    return self;
}

static void multiply_offset(hm_lateral_stepper *self, hm_buffer *product) {
    const hm_buffer *own = self->layer->own.terms;
    hm_kernel_update(&(hm_layer_update){.rows = 1,
                                        .inputs = &self->input,
                                        .input_count = 1,
                                        .own = own,
                                        .base = own,
                                        .unrounded = true,
                                        .fields = product});
}

/* With the offset m, the bias loses D m for the step D that is left once the weights are tied. So what the kernel would
 * take from it goes to scratch. */
void hm_lateral_step(hm_lateral_stepper *self, hm_weight_gradient gradient, hm_moments moments, hm_step_rule rule) {
    multiply_offset(self, &self->before);
    gradient.lower.bias = gradient.upper.bias = &self->after;
    hm_kernel_step_weights(self->weights, &gradient, moments, rule);
    hm_weights_tie(self->weights, hm_layer_site_size(self->layer));
    multiply_offset(self, &self->after);
    hm_kernel_blend(&self->after, 1, &self->before, -1);
    hm_kernel_blend(self->layer->own.terms, 1, &self->after, -1);
}
