#include "learn/penalties.h"

#include <math.h>

/* Rows of a layer. */
typedef struct {
    hm_buffer pull, zeros;
} layer_rows;

struct hm_penalties {
    hm_model *model;
    const hm_job_stage *stage;
    layer_rows *layers;
    float *row;
};

hm_penalties *hm_penalties_new(hm_arena *arena, hm_model *model, const hm_job_stage *stage) {
    hm_penalties *self = HM_NEW(arena, hm_penalties, 1);
    layer_rows *layers = HM_NEW(arena, layer_rows, model->layer_count);
    if (!self || !layers) return NULL;
    *self = (hm_penalties){model, stage, layers, HM_NEW(arena, float, hm_model_widest_layer(model))};
    for (int i = 0; i < model->layer_count; i++) {
        const int64_t size = model->layers[i].size;
        layers[i] = (layer_rows){hm_buffer_new(arena, HM_REALS, 1, size), hm_buffer_new(arena, HM_REALS, 1, size)};
    }
    return self;
}

/* l1 sum |w| + l1_squared / (2 lower units) * the sum over upper units of (sum |w|)^2 */
void hm_penalise_weights(hm_penalties *self, int index, hm_weight_gradient *gradient) {
    const hm_job_optimizer *settings = &self->stage->optimizer;
    const hm_connection *connection = &self->model->connections[index];
    hm_buffer *pull = &self->layers[connection->upper].pull;
    gradient->decay = (float)settings->weight_decay;
    if (settings->l1 == 0 && settings->l1_squared == 0) return;
    hm_buffer_fill(pull, (float)settings->l1);
    if (settings->l1_squared > 0)
        hm_weights_add_norms(connection->weights, 1,
                             (float)(settings->l1_squared / (double)self->model->layers[connection->lower].size), pull);
    gradient->shrinks = pull;
}

/* From squared norms to the share of each unit's weights that must go. Returns whether any must. */
static bool find_excess(hm_penalties *self, hm_buffer *norms) {
    const float most = (float)self->stage->optimizer.max_norm;
    bool any = false;
    hm_buffer_read(norms, (hm_range){0, 1}, self->row);
    for (int64_t unit = 0; unit < norms->columns; unit++) {
        self->row[unit] = fmaxf(0, 1 - most / sqrtf(self->row[unit]));
        any |= self->row[unit] > 0;
    }
    hm_buffer_write(norms, (hm_range){0, 1}, self->row);
    return any;
}

static bool comes_from_below(const hm_connection *connection, int layer) {
    return connection->upper == layer && !hm_is_lateral(connection);
}

/* It is a step at rate 1 with no gradient but a decay. */
void hm_limit_norms(hm_penalties *self, int layer, const hm_weight_gradient *gradients) {
    const hm_model *model = self->model;
    hm_buffer *excess = &self->layers[layer].pull;
    if (self->stage->optimizer.max_norm == 0) return;
    hm_buffer_fill(excess, 0);
    for (int i = 0; i < model->connection_count; i++)
        if (comes_from_below(&model->connections[i], layer))
            hm_weights_add_norms(model->connections[i].weights, 2, 1, excess);
    if (!find_excess(self, excess)) return;
    for (int i = 0; i < model->connection_count; i++) {
        const hm_connection *connection = &model->connections[i];
        const hm_centre *lower = &gradients[i].lower, *upper = &gradients[i].upper;
        const hm_weight_gradient decay = {
            .lower = {lower->offset, &self->layers[connection->lower].zeros, lower->bias, NULL},
            .upper = {upper->offset, &self->layers[layer].zeros, upper->bias, NULL},
            .decays = excess,
        };
        if (comes_from_below(connection, layer))
            hm_kernel_step_weights(connection->weights, &decay, (hm_moments){0}, (hm_step_rule){.rate = 1});
    }
}

/* Only the biases follow it, as in Lee, Ekanadham and Ng 2008. */
const hm_buffer *hm_penalise_activity(hm_penalties *self, int layer, const hm_buffer *activity, float scale,
                                      const hm_buffer *gradient) {
    const float cost = (float)self->stage->sparsity.cost;
    hm_buffer *pulled = &self->layers[layer].pull;
    if (cost == 0 || self->model->layers[layer].side != HM_HIDDEN) return gradient;
    hm_buffer_fill(pulled, scale * (float)self->stage->sparsity.target);
    hm_kernel_blend(pulled, cost, activity, -cost);
    hm_kernel_blend(pulled, 1, gradient, 1);
    return pulled;
}
