/* The form is positive if every singular value of the weights is under 1, once each unit's are divided by the root of
 * its least curvature. A layer that is in several such matrices gives each an even share of its curvatures,
 * as does one that doubles its field in a view. */
#include "learn/confinement.h"

#include <math.h>

#include "base/numbers.h"
#include "learn/spectrum.h"

enum { USUAL_PATIENCE = 20 };
static const double MOST_SQUARE = 0.999;

struct hm_confinement {
    hm_model *model;
    int layer;
    hm_spectrum *spectrum;
    float *matrix;                      /* the scaled weights of each connection in turn */
    float *lower_scales, *upper_scales; /* by unit */
    float *row;
    hm_buffer *changes; /* by connection */
    hm_buffer *zeros;   /* by layer */
};

static bool is_confined(const hm_model *model, const hm_connection *connection, int layer) {
    return connection->upper == layer && hm_joins_reals(model, connection);
}

hm_confinement *hm_confinement_new(hm_arena *arena, hm_model *model, int layer) {
    const int64_t columns = model->layers[layer].size;
    int64_t rows = 0;
    for (const hm_connection *each = model->connections; each < model->connections + model->connection_count; each++)
        if (is_confined(model, each, layer)) rows += model->layers[each->lower].size;
    if (!rows || hm_model_needs_energy(model, "", &(hm_error){0}) != HM_OK) return NULL;
    hm_confinement *self = HM_NEW(arena, hm_confinement, 1);
    hm_buffer *changes = HM_NEW(arena, hm_buffer, model->connection_count),
              *zeros = HM_NEW(arena, hm_buffer, model->layer_count);
    if (!self || !changes || !zeros) return NULL;
    *self = (hm_confinement){model,
                             layer,
                             hm_spectrum_new(arena, rows, columns),
                             HM_NEW(arena, float, (rows * columns)),
                             HM_NEW(arena, float, rows),
                             HM_NEW(arena, float, columns),
                             HM_NEW(arena, float, columns),
                             changes,
                             zeros};
    for (int i = 0; i < model->layer_count; i++) zeros[i] = hm_buffer_new(arena, HM_REALS, 1, model->layers[i].size);
    for (int i = 0; i < model->connection_count; i++)
        if (is_confined(model, &model->connections[i], layer))
            changes[i] = hm_buffer_new(arena, HM_REALS, model->layers[model->connections[i].lower].size, columns);
    return self;
}

static void find_scales(const hm_model *model, int index, float *scales) {
    const hm_layer *layer = &model->layers[index];
    int above = 0, below = 0;
    for (const hm_connection *each = model->connections; each < model->connections + model->connection_count; each++) {
        above += each->lower == index && hm_joins_reals(model, each);
        below |= is_confined(model, each, index);
    }
    if (layer->units->have_asymmetry) hm_buffer_read(&layer->asymmetry, (hm_range){0, 1}, scales);
    for (int64_t i = 0; i < layer->size; i++)
        scales[i] = (float)sqrt((above + below + layer->doubled) *
                                (layer->units->have_asymmetry ? hm_exp(fabsf(scales[i])) : 1));
}

static void read_scaled(hm_confinement *self, const hm_connection *connection, int64_t first) {
    const hm_buffer *weights = hm_weights_matrix(connection->weights);
    float *row = self->matrix + first * weights->columns;
    find_scales(self->model, connection->lower, self->lower_scales + first);
    hm_buffer_read(weights, (hm_range){0, weights->rows}, row);
    for (int64_t i = first; i < first + weights->rows; i++, row += weights->columns)
        for (int64_t j = 0; j < weights->columns; j++) row[j] *= self->lower_scales[i] * self->upper_scales[j];
}

/* It is a step at rate 1, whose gradient is the change. */
static void step_to_scaled(hm_confinement *self, int index, const hm_weight_gradient *last, int64_t first) {
    const hm_connection *connection = &self->model->connections[index];
    hm_buffer *change = &self->changes[index];
    for (int64_t i = 0; i < change->rows; i++) {
        const float *scaled = self->matrix + (first + i) * change->columns;
        hm_buffer_read(hm_weights_matrix(connection->weights), (hm_range){i, 1}, self->row);
        for (int64_t j = 0; j < change->columns; j++)
            self->row[j] = scaled[j] / (self->lower_scales[first + i] * self->upper_scales[j]) - self->row[j];
        hm_buffer_write(change, (hm_range){i, 1}, self->row);
    }
    const hm_weight_gradient gradient = {
        .terms = {{.expanded = change, .factor = 1}},
        .term_count = 1,
        .lower = {last->lower.offset, &self->zeros[connection->lower], last->lower.bias, NULL},
        .upper = {last->upper.offset, &self->zeros[connection->upper], last->upper.bias, NULL},
    };
    hm_kernel_step_weights(connection->weights, &gradient, (hm_moments){0}, (hm_step_rule){.rate = 1});
}

void hm_confine(hm_confinement *self, const hm_weight_gradient *gradients, bool everywhere, hm_key key) {
    const hm_model *model = self->model;
    find_scales(model, self->layer, self->upper_scales);
    for (int64_t i = 0, first = 0; i < model->connection_count; first += self->changes[i++].rows)
        if (self->changes[i].rows) read_scaled(self, &model->connections[i], first);
    if (!hm_spectrum_limit(self->spectrum, self->matrix, MOST_SQUARE, everywhere ? INT64_MAX : USUAL_PATIENCE, key))
        return;
    for (int64_t i = 0, first = 0; i < model->connection_count; first += self->changes[i++].rows)
        if (self->changes[i].rows) step_to_scaled(self, (int)i, &gradients[i], first);
}
