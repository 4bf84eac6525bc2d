/* Fast persistent contrastive divergence (Tieleman and Hinton 2009). The chains run under the parameters plus fast
 * ones, which learn at a rate that does not fall, and decay. That pushes the chains out of wherever they have been.
 *
 * The fast ones take the optimiser's own step, times gain = fast rate / rate. So  fast' = decay * fast + gain * (slow'
 * - slow), and all that need be kept is  memory = decay * fast - gain * slow. */
#include <math.h>

#include "infer/samplers/samplers.h"

static const double MOST_GAIN = 1000; /* it also multiplies the rounding of the parameters */

typedef struct {
    const hm_model *slow;
    hm_model sum;      /* shares all but the weights and the first terms */
    hm_buffer *memory; /* by layer, then by connection */
    double gain;       /* of the last step */
} fast_state;

static void add_memory(hm_arena *arena, hm_buffer *memory, const char *owner, hm_shape shape, hm_registry *state) {
    *memory = hm_buffer_new(arena, HM_REALS, shape.axes == 1 ? 1 : shape.size[0], shape.size[shape.axes - 1]);
    hm_register(state, (hm_entry){hm_format(arena, "/state/fast/%s/memory", owner), shape, .buffer = memory});
}

static void allocate(hm_arena *arena, hm_sampler *sampler, hm_registry *state) {
    const hm_model *slow = sampler->model;
    fast_state *self = sampler->own = HM_NEW(arena, fast_state, 1);
    hm_layer *layers = HM_NEW(arena, hm_layer, slow->layer_count);
    hm_connection *connections = HM_NEW(arena, hm_connection, slow->connection_count);
    hm_buffer *memory = HM_NEW(arena, hm_buffer, slow->layer_count + slow->connection_count);
    if (!self || !layers || !connections || !memory) return;
    *self = (fast_state){slow, *slow, memory, 0};
    self->sum.layers = layers;
    self->sum.connections = connections;
    for (int i = 0; i < slow->layer_count; i++) {
        layers[i] = slow->layers[i];
        layers[i].own.terms[0] = hm_buffer_new(arena, HM_REALS, 1, layers[i].size);
        add_memory(arena, memory++, layers[i].name, hm_vector_shape(layers[i].size), state);
    }
    for (int i = 0; i < slow->connection_count; i++) {
        hm_connection *connection = &connections[i];
        *connection = slow->connections[i];
        const hm_layer *lower = &layers[connection->lower], *upper = &layers[connection->upper];
        connection->weights = connection->type->weights_new(arena, &lower->shape, &upper->shape);
        add_memory(arena, memory++, connection->name, hm_matrix_shape(lower->size, upper->size), state);
    }
    hm_register(state, (hm_entry){"/state/fast/gain", hm_vector_shape(1), .values = &self->gain, .type = HM_FLOAT64});
    sampler->model = &self->sum;
    hm_sampler_allocate_chains(arena, sampler, state);
    sampler->model = slow;
}

static void add_fast_to_slow(fast_state *self, double decay, double gain) {
    const hm_model *slow = self->slow;
    const hm_fast_rule rule = {(float)self->gain, (float)decay, (float)gain};
    hm_buffer *memory = self->memory;
    for (int i = 0; i < slow->layer_count; i++)
        hm_kernel_add_fast(self->sum.layers[i].own.terms, slow->layers[i].own.terms, memory++, rule);
    for (int i = 0; i < slow->connection_count; i++) {
        hm_weights *sum = self->sum.connections[i].weights;
        hm_kernel_add_fast(hm_weights_matrix(sum), hm_weights_matrix(slow->connections[i].weights), memory++, rule);
        hm_weights_refresh(sum);
    }
    self->gain = gain;
}

static hm_status start(hm_sampler *sampler, hm_loader *loader, hm_key key, hm_error *error) {
    add_fast_to_slow(sampler->own, 0, 0);
    return hm_sampler_start_at_data(sampler, loader, key, error);
}

static void advance(hm_sampler *sampler, const hm_batch *rows, int64_t sweeps, hm_key key) {
    const hm_job_sampler *settings = sampler->settings;
    add_fast_to_slow(sampler->own, settings->fast_decay,
                     sampler->rate > 0 ? fmin(settings->fast_rate / sampler->rate, MOST_GAIN) : 0);
    hm_sampler_pcd.advance(sampler, rows, sweeps, key);
}

const hm_sampler_type hm_sampler_fpcd = {.name = "fpcd", .allocate = allocate, .start = start, .advance = advance};
