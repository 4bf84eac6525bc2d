#include "learn/optimizer.h"

#include <math.h>

#include "base/numbers.h"
#include "learn/confinement.h"
#include "learn/lateral.h"
#include "learn/penalties.h"
#include "learn/schedule.h"
#include "learn/variance.h"
#include "model/views.h"

static const double OFFSET_RATE = 0.01;

typedef struct {
    hm_own gradient;
    hm_buffer activity; /* the mean over the batch */
    hm_buffer offset;   /* a running mean over the data; zero without centring */
    hm_buffer zeros;
    hm_moments moments, variance_moments, threshold_moments, asymmetry_moments;
    hm_variance *variance;       /* NULL unless it is learnt */
    hm_lateral_stepper *lateral; /* NULL unless it is */
    hm_confinement *confinement; /* NULL unless it needs one */
    hm_buffer *pull;
} layer_state;

struct hm_optimizer {
    hm_model *model;
    const hm_job_stage *stage;
    layer_state *layers;
    hm_moments *connections;
    hm_weight_gradient *gradients; /* by connection */
    hm_penalties *penalties;
};

bool hm_is_frozen(const hm_job_stage *stage, const hm_model *model, int layer) {
    if (!stage->frozen) return false;
    return model->source ? !hm_view_is_middle(model, layer) && stage->frozen[model->origins[layer]]
                         : stage->frozen[layer];
}

static hm_buffer *moment_new(hm_arena *arena, const char *name, hm_shape shape, hm_registry *state) {
    hm_buffer *moment = HM_NEW(arena, hm_buffer, 1);
    if (!moment) return NULL;
    *moment = hm_buffer_new(arena, HM_REALS, shape.axes == 1 ? 1 : shape.size[0], shape.size[shape.axes - 1]);
    hm_register(state, (hm_entry){name, shape, .buffer = moment});
    return moment;
}

static hm_moments moments_new(hm_arena *arena, const hm_job_optimizer *settings, const char *owner, hm_shape shape,
                              hm_registry *state) {
    hm_moments moments = {0};
    if (settings->momentum.from > 0 || settings->momentum.to > 0)
        moments.first = moment_new(arena, hm_format(arena, "/state/optimizer/%s/first_moment", owner), shape, state);
    if (settings->method == HM_ADAM)
        moments.second = moment_new(arena, hm_format(arena, "/state/optimizer/%s/second_moment", owner), shape, state);
    return moments;
}

hm_optimizer *hm_optimizer_new(hm_arena *arena, hm_model *model, const hm_job_stage *stage, hm_registry *state) {
    hm_optimizer *optimizer = HM_NEW(arena, hm_optimizer, 1);
    layer_state *layers = HM_NEW(arena, layer_state, model->layer_count);
    hm_moments *connections = HM_NEW(arena, hm_moments, model->connection_count);
    if (!optimizer || !layers || !connections) return NULL;
    *optimizer = (hm_optimizer){model,
                                stage,
                                layers,
                                connections,
                                HM_NEW(arena, hm_weight_gradient, model->connection_count),
                                hm_penalties_new(arena, model, stage)};
    for (int i = 0; i < model->layer_count; i++) {
        const hm_layer *layer = &model->layers[i];
        const hm_shape shape = hm_vector_shape(layer->size);
        layers[i].gradient = hm_own_new(arena, layer);
        layers[i].activity = hm_buffer_new(arena, HM_REALS, 1, layer->size);
        layers[i].offset = hm_buffer_new(arena, HM_REALS, 1, layer->size);
        layers[i].zeros = hm_buffer_new(arena, HM_REALS, 1, layer->size);
        layers[i].moments = moments_new(arena, &stage->optimizer, layer->name, shape, state);
        if (!hm_is_frozen(stage, model, i)) layers[i].confinement = hm_confinement_new(arena, model, i);
        if (layer->lateral)
            layers[i].lateral = hm_lateral_stepper_new(arena, model, hm_model_lateral(model, i), &layers[i].offset);
        if (layer->learns_variance && !hm_is_frozen(stage, model, i)) {
            layers[i].variance = hm_variance_new(arena, model, i);
            layers[i].variance_moments =
                moments_new(arena, &stage->optimizer, hm_format(arena, "%s/log_variance", layer->name), shape, state);
        }
        if (layer->units->have_asymmetry) {
            layers[i].threshold_moments =
                moments_new(arena, &stage->optimizer, hm_format(arena, "%s/threshold", layer->name), shape, state);
            layers[i].asymmetry_moments =
                moments_new(arena, &stage->optimizer, hm_format(arena, "%s/asymmetry", layer->name), shape, state);
        }
        if (stage->centering)
            hm_register(state, (hm_entry){hm_format(arena, "/state/optimizer/%s/offset", layer->name), shape,
                                          .buffer = &layers[i].offset});
    }
    for (int i = 0; i < model->connection_count; i++) {
        const hm_buffer *matrix = hm_weights_matrix(model->connections[i].weights);
        connections[i] = moments_new(arena, &stage->optimizer, model->connections[i].name,
                                     hm_matrix_shape(matrix->rows, matrix->columns), state);
    }
    return optimizer;
}

/* 1 - beta^steps: the weight that a moment which started at zero has gathered. */
static double gathered(double beta, int64_t steps) { return beta > 0 ? 1 - hm_exp((double)steps * hm_log(beta)) : 1; }

static hm_step_rule rule_at(const hm_job_optimizer *settings, int64_t update, int64_t updates) {
    const double rate = hm_schedule_at(&settings->rate, update, updates);
    const double momentum = hm_schedule_at(&settings->momentum, update, updates);
    if (settings->method == HM_SGD) return (hm_step_rule){.rate = (float)rate, .momentum = (float)momentum};
    /* Adam's corrections of both moments, moved into the rate and epsilon. */
    const double root = sqrt(gathered(settings->beta2, update + 1));
    return (hm_step_rule){(float)(rate * root / gathered(momentum, update + 1)), (float)momentum,
                          (float)settings->beta2, (float)(settings->epsilon * root)};
}

static hm_centre centre_of(hm_optimizer *optimizer, int layer) {
    const layer_state *state = &optimizer->layers[layer];
    return (hm_centre){&state->offset, state->gradient.terms, optimizer->model->layers[layer].own.terms, state->pull};
}

/* Where rows have lengths, an offset is a mean for each word. Other neighbours of a layer whose bias follows the length
 * have none: theirs would shift its fields by the same amount in every row, which that bias cannot take back. */
static float offset_scale(const hm_optimizer *optimizer, int layer) {
    const hm_model *model = optimizer->model;
    const int counted = hm_model_layer_with_lengths(model);
    if (!optimizer->stage->centering) return 0;
    if (layer == counted || model->layers[layer].follows_length) return 1 / model->layers[counted].mean_length;
    for (const hm_connection *each = model->connections; each < model->connections + model->connection_count; each++)
        if ((each->lower == layer && model->layers[each->upper].follows_length) ||
            (each->upper == layer && model->layers[each->lower].follows_length))
            return 0;
    return 1;
}

/* The curvatures are exp(+-asymmetry). */
static void step_sides(hm_layer *layer, layer_state *state, hm_step_rule rule) {
    hm_buffer *gradient = state->gradient.terms, *own = layer->own.terms;
    hm_kernel_step_bias(&own[1], &gradient[1], state->threshold_moments, rule);
    hm_kernel_scale_columns(&gradient[2], &own[2], false);
    hm_kernel_scale_columns(&gradient[3], &own[3], false);
    hm_kernel_blend(&gradient[2], 1, &gradient[3], -1);
    hm_kernel_step_bias(&layer->asymmetry, &gradient[2], state->asymmetry_moments, rule);
}

static void step_layer(hm_optimizer *optimizer, const hm_statistics *statistics, int index, int64_t update,
                       hm_step_rule rule) {
    const float offset_rate = (float)fmax(OFFSET_RATE, 1 / ((double)update + 1)); /* at first, the plain mean */
    hm_layer *layer = &optimizer->model->layers[index];
    layer_state *state = &optimizer->layers[index];
    hm_buffer *gradient = state->gradient.terms;
    hm_statistics_blend(statistics, index, 0, HM_POSITIVE, 0, 1, &state->activity);
    hm_kernel_blend(&state->offset, 1 - offset_rate, &state->activity, offset_rate * offset_scale(optimizer, index));
    const int counted = hm_model_layer_with_lengths(optimizer->model);
    const float length = layer->follows_length ? optimizer->model->layers[counted].mean_length : 1;
    if (layer->typical.data) hm_kernel_blend(&layer->typical, 1 - offset_rate, &state->activity, offset_rate / length);
    for (int k = 0; k < hm_layer_learnt_terms(layer); k++) {
        hm_statistics_blend(statistics, index, k, HM_POSITIVE, 0, 1, &gradient[k]);
        hm_statistics_blend(statistics, index, k, HM_NEGATIVE, 1, -1, &gradient[k]);
    }
    if (hm_is_frozen(optimizer->stage, optimizer->model, index)) return;
    if (state->variance) state->pull = hm_variance_begin(state->variance, &state->offset, &state->gradient);
    if (layer->units->have_asymmetry) step_sides(layer, state, rule);
    hm_kernel_step_bias(layer->own.terms,
                        hm_penalise_activity(optimizer->penalties, index, &state->activity, length, gradient),
                        state->moments, rule);
}

const char *hm_optimizer_step(hm_optimizer *optimizer, const hm_statistics *statistics, int64_t update,
                              int64_t updates) {
    hm_model *model = optimizer->model;
    const hm_step_rule rule = rule_at(&optimizer->stage->optimizer, update, updates);
    for (int i = 0; i < model->layer_count; i++) step_layer(optimizer, statistics, i, update, rule);
    for (int i = 0; i < model->connection_count; i++) {
        const hm_connection *connection = &model->connections[i];
        if (hm_is_frozen(optimizer->stage, model, connection->upper)) continue;
        const hm_pair_statistics *pairs = &statistics->connections[i];
        hm_weight_gradient *gradient = &optimizer->gradients[i];
        *gradient = (hm_weight_gradient){
            .terms = {pairs->terms[HM_POSITIVE], pairs->terms[HM_NEGATIVE]},
            .term_count = pairs->term_count,
            .lower = centre_of(optimizer, connection->lower),
            .upper = centre_of(optimizer, connection->upper),
        };
        /* An offset above would move the bias below. */
        if (hm_is_frozen(optimizer->stage, model, connection->lower))
            gradient->upper.offset = &optimizer->layers[connection->upper].zeros;
        hm_penalise_weights(optimizer->penalties, i, gradient);
        if (hm_is_lateral(connection))
            hm_lateral_step(optimizer->layers[connection->lower].lateral, *gradient, optimizer->connections[i], rule);
        else
            hm_kernel_step_weights(connection->weights, gradient, optimizer->connections[i], rule);
        if (!isfinite(hm_weights_largest(connection->weights))) return connection->name;
    }
    for (int i = 0; i < model->layer_count; i++)
        if (!hm_is_frozen(optimizer->stage, model, i)) hm_limit_norms(optimizer->penalties, i, optimizer->gradients);
    for (int i = 0; i < model->layer_count; i++)
        if (optimizer->layers[i].confinement)
            hm_confine(optimizer->layers[i].confinement, optimizer->gradients, update + 1 == updates,
                       hm_key_at(hm_key_new(update, HM_FOR_WEIGHTS), i));
    for (layer_state *state = optimizer->layers; state < optimizer->layers + model->layer_count; state++)
        if (state->variance) hm_variance_step(state->variance, &state->offset, state->variance_moments, rule);
    for (int i = 0; i < model->layer_count; i++)
        if (!hm_is_frozen(optimizer->stage, model, i) && !hm_layer_commit(&model->layers[i]))
            return model->layers[i].name;
    return NULL;
}
