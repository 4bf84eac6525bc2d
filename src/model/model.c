#include "model/model.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "data/preprocess/pipeline.h"
#include "model/views.h"

static const float WEIGHT_DEVIATION = 0.01F;

static void sum_if_possible(hm_model *model, hm_layer *layer) {
    layer->summed = layer->side == HM_HIDDEN;
    layer->summed &= !hm_model_has_inner(model, HM_SUMMED);
}

/* From the bottom up, but first those whose biases follow a length: a kept layer's energy would have to. */
static void choose_summed(hm_model *model) {
    hm_layer *layers = model->layers, *end = layers + model->layer_count;
    for (const hm_connection *each = model->connections; each < model->connections + model->connection_count; each++)
        layers[each->upper].follows_length |= layers[each->lower].units->have_lengths;
    for (hm_layer *layer = layers; layer < end; layer++)
        if (layer->follows_length) sum_if_possible(model, layer);
    for (hm_layer *layer = layers; layer < end; layer++) sum_if_possible(model, layer);
}

static void register_weights(hm_model *model, const char *folder, const hm_connection *connection) {
    hm_buffer *matrix = hm_weights_matrix(connection->weights);
    hm_register(&model->arrays, (hm_entry){hm_format(model->arrays.arena, "%s/%s/weight", folder, connection->name),
                                           hm_matrix_shape(matrix->rows, matrix->columns), .buffer = matrix});
}

static void add_upward_biases(hm_arena *arena, hm_model *model) {
    for (const hm_connection *each = model->connections; each < model->connections + model->connection_count; each++) {
        hm_layer *layer = &model->layers[each->lower];
        if (layer->side != HM_HIDDEN || hm_is_lateral(each) || layer->is_middle) continue;
        layer->is_middle = true;
        layer->upward_bias = hm_buffer_new(arena, HM_REALS, 1, layer->size);
        const char *name =
            hm_format(arena, "%s/%s/bias_up", model->directed ? "/model/layers" : "/hidden", layer->name);
        hm_register(&model->arrays, (hm_entry){name, hm_vector_shape(layer->size), .buffer = &layer->upward_bias});
    }
}

static void add_recognition(hm_arena *arena, hm_model *model) {
    hm_model *added = model->recognition = HM_NEW(arena, hm_model, 1);
    hm_layer *layers = HM_NEW(arena, hm_layer, model->layer_count);
    hm_connection *connections = HM_NEW(arena, hm_connection, model->connection_count);
    if (arena->failed) return;
    *added = (hm_model){layers, connections, .layer_count = model->layer_count};
    for (int i = 0; i < model->layer_count; i++) {
        layers[i] = hm_layer_description(&model->layers[i]);
        layers[i].lateral = layers[i].learns_variance = false;
    }
    for (int i = 0; i < model->connection_count && !hm_is_lateral(&model->connections[i]); i++)
        connections[added->connection_count++] = model->connections[i];
    hm_model_allocate(arena, added);
    for (hm_layer *layer = layers; layer < layers + model->layer_count; layer++) {
        layer->follows_length = false;
        if (layer->side == HM_VISIBLE) continue;
        hm_register(&model->arrays, (hm_entry){hm_format(arena, "/recognition/%s/bias", layer->name),
                                               hm_vector_shape(layer->size), .buffer = &layer->bias});
    }
    for (int i = 0; !arena->failed && i < added->connection_count; i++)
        register_weights(model, "/recognition", &connections[i]);
}

void hm_model_allocate(hm_arena *arena, hm_model *model) {
    model->arrays = (hm_registry){.arena = arena};
    choose_summed(model);
    for (int i = 0; i < model->layer_count; i++)
        hm_layer_allocate(arena, &model->layers[i], model->knows_data, &model->arrays);
    for (int i = 0; i < model->connection_count; i++) {
        hm_connection *connection = &model->connections[i];
        const hm_layer *lower = &model->layers[connection->lower], *upper = &model->layers[connection->upper];
        connection->name = hm_format(arena, "%s-%s", lower->name, upper->name);
        connection->weights = connection->type->weights_new(arena, &lower->shape, &upper->shape);
        if (!connection->weights) return;
        register_weights(model, "/model/connections", connection);
    }
    add_upward_biases(arena, model);
    for (hm_layer *layer = model->layers;
         !hm_model_has_free_energy(model) && layer < model->layers + model->layer_count; layer++) {
        if (layer->side != HM_HIDDEN) continue;
        layer->typical = hm_buffer_new(arena, HM_REALS, 1, layer->size);
        hm_register(&model->arrays, (hm_entry){hm_format(arena, "/hidden/%s/mean", layer->name),
                                               hm_vector_shape(layer->size), .buffer = &layer->typical});
    }
    if (model->recognises) add_recognition(arena, model);
    model->top = model->directed ? hm_view_new(arena, model, model->layer_count - 1) : NULL;
}

void hm_model_randomise(const hm_model *model, int connection, int64_t seed) {
    if (hm_is_lateral(&model->connections[connection])) return;
    hm_weights *weights = model->connections[connection].weights;
    hm_kernel_fill_uniform(hm_weights_matrix(weights), hm_key_at(hm_key_new(seed, HM_FOR_WEIGHTS), connection),
                           WEIGHT_DEVIATION);
    hm_weights_refresh(weights);
}

bool hm_model_refresh(hm_model *model) {
    bool finite = true;
    for (int i = 0; i < model->layer_count; i++) finite &= hm_layer_refresh(&model->layers[i]);
    for (int i = 0; i < model->connection_count; i++) {
        hm_weights_refresh(model->connections[i].weights);
        finite &= isfinite(hm_weights_largest(model->connections[i].weights)) != 0;
    }
    if (model->top) hm_view_follow(model->top);
    return finite && (!model->recognition || hm_model_refresh(model->recognition));
}

int hm_model_find_layer(const hm_model *model, const char *name) {
    for (int i = 0; i < model->layer_count; i++)
        if (strcmp(model->layers[i].name, name) == 0) return i;
    return -1;
}

const hm_connection *hm_model_lateral(const hm_model *model, int layer) {
    for (const hm_connection *each = model->connections; each < model->connections + model->connection_count; each++)
        if (each->lower == layer && hm_is_lateral(each)) return each;
    return NULL;
}

/* Connections are in the order of their upper layers, so one pass follows every path. */
bool hm_model_is_beneath(const hm_model *model, int lower, int upper) {
    bool above[HM_MOST_LAYERS] = {false};
    for (const hm_connection *each = model->connections; each < model->connections + model->connection_count; each++)
        if (each->upper <= upper && !hm_is_lateral(each))
            above[each->upper] |= each->lower == lower || above[each->lower];
    return above[upper];
}

bool hm_is_inner(const hm_model *model, const hm_connection *connection, hm_side side) {
    return hm_layer_is_on(&model->layers[connection->lower], side) &&
           hm_layer_is_on(&model->layers[connection->upper], side);
}

bool hm_model_has_inner(const hm_model *model, hm_side side) {
    for (int i = 0; i < model->connection_count; i++)
        if (hm_is_inner(model, &model->connections[i], side)) return true;
    return false;
}

int64_t hm_model_side_size(const hm_model *model, hm_side side) {
    int64_t size = 0;
    for (int i = 0; i < model->layer_count; i++)
        size += hm_layer_is_on(&model->layers[i], side) ? model->layers[i].size : 0;
    return size;
}

int64_t hm_model_widest_layer(const hm_model *model) {
    int64_t widest = 0;
    for (int i = 0; i < model->layer_count; i++) widest = hm_max(widest, model->layers[i].size);
    return widest;
}

float hm_model_largest_weight(const hm_model *model) {
    float largest = 0;
    for (int i = 0; i < model->connection_count; i++)
        largest = fmaxf(largest, hm_weights_largest(model->connections[i].weights));
    return largest;
}

static bool is_parameter(const hm_entry *entry) { return strncmp(entry->name, "/model/", strlen("/model/")) == 0; }

int64_t hm_model_parameter_count(const hm_model *model) {
    int64_t count = 0;
    for (int i = 0; i < model->arrays.count; i++)
        if (is_parameter(&model->arrays.entries[i])) count += hm_shape_product(&model->arrays.entries[i].shape, 0);
    return count;
}

hm_status hm_model_digest(const hm_model *model, uint64_t *digest, hm_error *error) {
    hm_arena scratch = {0};
    float *row = HM_NEW(&scratch, float, hm_model_widest_layer(model));
    if (!row) return hm_out_of_memory(error);
    *digest = 0;
    for (int i = 0; i < model->arrays.count; i++) {
        const hm_entry *entry = &model->arrays.entries[i];
        for (int64_t r = 0; is_parameter(entry) && r < entry->buffer->rows; r++) {
            hm_buffer_read(entry->buffer, (hm_range){r, 1}, row);
            *digest = XXH3_64bits_withSeed(row, (size_t)entry->buffer->columns * sizeof *row, *digest);
        }
    }
    hm_arena_free(&scratch);
    return HM_OK;
}

bool hm_model_is_continuous(const hm_model *model, hm_side side) {
    for (int i = 0; i < model->layer_count; i++)
        if (hm_layer_is_on(&model->layers[i], side) && model->layers[i].units->form == HM_REALS) return true;
    return false;
}

double hm_model_log_weight_offset(const hm_model *model) {
    double offset = 0;
    for (const hm_layer *layer = model->layers; layer < model->layers + model->layer_count; layer++)
        offset += hm_layer_constant(layer) + (layer->side == HM_HIDDEN ? hm_layer_log_volume(layer) : 0);
    return offset;
}

double hm_model_log_z_offset(const hm_model *model) {
    double offset = 0;
    for (const hm_layer *layer = model->layers; layer < model->layers + model->layer_count; layer++)
        offset += hm_layer_constant(layer) + hm_layer_log_volume(layer);
    return offset;
}

double hm_model_log_jacobian(const hm_model *model) {
    double sum = 0;
    for (const hm_layer *layer = model->layers; layer < model->layers + model->layer_count; layer++)
        if (layer->pipeline && layer->units->form == HM_REALS) sum += hm_pipeline_log_jacobian(layer->pipeline);
    return sum;
}

int hm_model_layer_with_lengths(const hm_model *model) {
    for (int i = 0; i < model->layer_count; i++)
        if (model->layers[i].units->have_lengths) return i;
    return -1;
}

hm_status hm_model_needs_energy(const hm_model *model, const char *what, hm_error *error) {
    for (const hm_layer *layer = model->layers; layer < model->layers + model->layer_count; layer++)
        if (layer->units->with_energy)
            return hm_fail(error, HM_BAD_INPUT,
                           "%s needs an energy, and the %s units of \"%s\" have none; the nearest that do are %s", what,
                           layer->units->name, layer->name, layer->units->with_energy);
    return HM_OK;
}
