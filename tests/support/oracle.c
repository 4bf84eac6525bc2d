#include "support/oracle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "data/survey.h"

void seed_numbers(unsigned seed) { srand48(seed); }
double next_number(void) { return drand48(); }

static double next_parameter(double spread) { return (float)(spread * (2 * next_number() - 1)); }

machine random_machine(int seed, int visible, int hidden, double spread) {
    machine m = {.visible = visible, .hidden = hidden, .first_input = seed % 2 ? visible / 2 : visible};
    seed_numbers((unsigned)seed);
    for (int i = 0; i < visible; i++) {
        m.visible_bias[i] = next_parameter(spread);
        for (int j = 0; j < hidden; j++) m.weight[i][j] = next_parameter(spread);
    }
    for (int j = 0; j < hidden; j++) m.hidden_bias[j] = next_parameter(spread);
    return m;
}

double energy(const machine *m, const double *visible, unsigned hidden) {
    double sum = 0;
    for (int i = 0; i < m->visible; i++) sum += m->visible_bias[i] * visible[i];
    for (int j = 0; j < m->hidden; j++) {
        if (!(hidden >> j & 1)) continue;
        sum += m->hidden_bias[j];
        for (int i = 0; i < m->visible; i++) sum += m->weight[i][j] * visible[i];
    }
    return -sum;
}

static double log_add(double a, double b) { return fmax(a, b) + log1p(exp(-fabs(a - b))); }

static double energy_of_states(const machine *m, unsigned visible, unsigned hidden) {
    double values[MOST_UNITS] = {0};
    for (int i = 0; i < m->visible; i++) values[i] = visible >> i & 1;
    return energy(m, values, hidden);
}

double log_weight_of_values(const machine *m, const double *visible) {
    double sum = -INFINITY;
    for (unsigned h = 0; h < 1U << m->hidden; h++) sum = log_add(sum, -energy(m, visible, h));
    return sum;
}

double log_weight(const machine *m, unsigned visible) {
    double sum = -INFINITY;
    for (unsigned h = 0; h < 1U << m->hidden; h++) sum = log_add(sum, -energy_of_states(m, visible, h));
    return sum;
}

double log_z(const machine *m) {
    double sum = -INFINITY;
    for (unsigned v = 0; v < 1U << m->visible; v++) sum = log_add(sum, log_weight(m, v));
    return sum;
}

double hidden_given(const machine *m, unsigned hidden, unsigned visible) {
    return exp(-energy_of_states(m, visible, hidden) - log_weight(m, visible));
}

double visible_given(const machine *m, unsigned visible, unsigned hidden) {
    double sum = -INFINITY;
    for (unsigned v = 0; v < 1U << m->visible; v++) sum = log_add(sum, -energy_of_states(m, v, hidden));
    return exp(-energy_of_states(m, visible, hidden) - sum);
}

unsigned draw_visible(const machine *m) {
    double left = next_number() * exp(log_z(m));
    unsigned v = 0;
    while (v + 1 < 1U << m->visible && (left -= exp(log_weight(m, v))) > 0) v++;
    return v;
}

void copy_row(hm_buffer *buffer, int64_t row, double *values, bool to_buffer) {
    float floats[MOST_UNITS];
    hm_buffer_read(buffer, (hm_range){row, 1}, floats);
    for (int i = 0; i < buffer->columns; i++)
        if (to_buffer)
            floats[i] = (float)values[i];
        else
            values[i] = floats[i];
    hm_buffer_write(buffer, (hm_range){row, 1}, floats);
}

static void copy_parameters(const hm_model *model, machine *m, bool to_model) {
    for (int i = 0, unit = 0; i < model->connection_count; i++) {
        copy_row(&model->layers[i].bias, 0, m->visible_bias + unit, to_model);
        for (int row = 0; row < model->layers[i].size; row++)
            copy_row(hm_weights_matrix(model->connections[i].weights), row, m->weight[unit++], to_model);
    }
    copy_row(&model->layers[model->layer_count - 1].bias, 0, m->hidden_bias, to_model);
}

hm_model *model_of(const machine *m) {
    const int inputs = m->first_input < m->visible ? 2 : 1;
    hm_model *model = HM_NEW(&arena, hm_model, 1);
    *model = (hm_model){HM_NEW(&arena, hm_layer, 3), HM_NEW(&arena, hm_connection, 2), .layer_count = inputs + 1,
                        .connection_count = inputs};
    for (int i = 0; i < inputs; i++) {
        const hm_shape shape = hm_vector_shape(i ? m->visible - m->first_input : m->first_input);
        model->layers[i] = (hm_layer){i ? "u" : "v", hm_unit_types[0], shape, .side = HM_VISIBLE};
        model->connections[i] = (hm_connection){hm_connection_types[0], .lower = i, .upper = inputs};
    }
    model->layers[inputs] = (hm_layer){"h", hm_unit_types[0], hm_vector_shape(m->hidden), .side = HM_HIDDEN};
    hm_model_allocate(&arena, model);
    machine copy = *m;
    copy_parameters(model, &copy, true);
    ck_assert(hm_model_refresh(model));
    return model;
}

machine machine_of(const hm_model *model) {
    machine m = {.visible = (int)hm_model_side_size(model, HM_VISIBLE),
                 .hidden = (int)hm_model_side_size(model, HM_HIDDEN),
                 .first_input = (int)model->layers[0].size};
    copy_parameters(model, &m, false);
    return m;
}

hm_dataset dataset_of(const hm_model *model, const float *values, int64_t rows) {
    const int64_t visible = hm_model_side_size(model, HM_VISIBLE);
    const hm_matrix **matrices = HM_NEW(&arena, const hm_matrix *, model->layer_count);
    for (int layer = 0; model->layers[layer].side == HM_VISIBLE; values += model->layers[layer++].size) {
        hm_matrix *matrix = HM_NEW(&arena, hm_matrix, 1);
        const int64_t columns = model->layers[layer].size;
        *matrix = (hm_matrix){
            .rows = rows, .patches = 1, .encoding.columns = columns, .domain = hm_layer_domain(&model->layers[layer])};
        for (int64_t r = 0; r < rows; r++)
            ck_assert_int_lt(hm_survey(values + r * visible, columns, matrix->domain, &matrix->encoding), 0);
        const size_t bytes = hm_encoded_bytes(matrix->encoding);
        char *encoded = matrix->values.bytes = hm_alloc(&arena, (size_t)rows, bytes);
        for (int64_t r = 0; r < rows; r++) hm_encode(matrix->encoding, values + r * visible, 1, encoded + r * bytes);
        matrices[layer] = matrix;
    }
    return (hm_dataset){rows, matrices, .layer_count = model->layer_count};
}

hm_dataset dataset_of_states(const hm_model *model, const unsigned *states, int64_t rows) {
    const int64_t visible = hm_model_side_size(model, HM_VISIBLE);
    float *values = HM_NEW(&arena, float, rows *visible);
    for (int64_t i = 0; i < rows * visible; i++) values[i] = (float)(states[i / visible] >> i % visible & 1);
    return dataset_of(model, values, rows);
}

unsigned visible_state(const hm_batch *batch, int64_t row) {
    unsigned state = 0;
    for (int layer = 0, unit = 0; layer < batch->model->connection_count; layer++) {
        float values[MOST_UNITS];
        hm_buffer_read(&batch->layers[layer].state, (hm_range){row, 1}, values);
        for (int i = 0; i < batch->model->layers[layer].size; i++) state |= (unsigned)values[i] << unit++;
    }
    return state;
}

bool counts_match(const int *counts, const double *probabilities, int outcomes) {
    double total = 0, statistic = 0, rare_seen = 0, rare_expected = 0, bins = 0;
    for (int i = 0; i < outcomes; i++) total += counts[i];
    for (int i = 0; i < outcomes; i++) {
        const double expected = total * probabilities[i];
        if (expected < 10) {
            rare_seen += counts[i];
            rare_expected += expected;
        } else {
            statistic += pow(counts[i] - expected, 2) / expected;
            bins++;
        }
    }
    statistic += pow(rare_seen - rare_expected, 2) / fmax(rare_expected, 10);
    return statistic < bins + 5 * sqrt(2 * bins);
}
