#include "evaluate/flips.h"

#include <math.h>
#include <string.h>

#include "data/encoding.h"

enum { PARTIAL_SUMS = 16 };
enum { LARGEST_FLOAT_EXPONENT = 80, LARGEST_DOUBLE_EXPONENT = 680 };

static double largest_of(const float *values, int64_t count) {
    double largest = -INFINITY;
    for (int64_t i = 0; i < count; i++) largest = fmax(largest, values[i]);
    return largest;
}

hm_status hm_flip_model_of(hm_arena *arena, const hm_model *model, hm_flip_model *flips, hm_error *error) {
    *flips = (hm_flip_model){0};
    const hm_layer *counts = &model->layers[0], *hidden = &model->layers[1];
    if (model->layer_count != 2 || !hm_is_bits(hidden->units->form) || hidden->units->are_grouped) return HM_OK;
    const int64_t units = hidden->size, words = hm_divide_up(counts->size, PARTIAL_SUMS) * PARTIAL_SUMS;
    const double off = hidden->units->form == HM_SPINS ? -1 : 0, step = 1 - off;
    float *biases = HM_NEW(arena, float, counts->size), *row = HM_NEW(arena, float, units);
    hm_flip_model made = {units, words, HM_NEW(arena, double, words), .rises = HM_NEW(arena, double, units),
                          .factors = {HM_NEW(arena, float, (units * words)), HM_NEW(arena, float, (units * words))}};
    HM_TRY(hm_arena_check(arena, error));

    hm_buffer_read(&counts->bias, (hm_range){0, 1}, biases);
    hm_buffer_read(&hidden->bias, (hm_range){0, 1}, row);
    const double scale = made.start_offset = largest_of(biases, counts->size);
    for (int64_t j = 0; j < units; j++) {
        made.rises[j] = step * row[j];
        made.start_offset += off * row[j];
    }
    for (int64_t k = 0; k < counts->size; k++) {
        double exponent = biases[k] - scale, reach = -exponent;
        hm_buffer_read(hm_weights_matrix(model->connections->weights), (hm_range){k, 1}, row);
        for (int64_t j = 0; j < units; j++) {
            exponent += off * row[j];
            reach += fabsf(row[j]);
            if (fabs(step * row[j]) > LARGEST_FLOAT_EXPONENT || reach > LARGEST_DOUBLE_EXPONENT) return HM_OK;
            made.factors[0][j * words + k] = (float)exp(step * row[j]);
            made.factors[1][j * words + k] = 1 / made.factors[0][j * words + k];
        }
        made.start_mass[k] = exp(exponent);
    }
    for (int64_t j = 0; j < units; j++)
        for (int64_t k = counts->size; k < words; k++) made.factors[0][j * words + k] = 1;
    *flips = made;
    return HM_OK;
}

hm_flip_chain hm_flip_chain_new(hm_arena *arena, const hm_flip_model *model) {
    return (hm_flip_chain){model, HM_NEW(arena, uint8_t, model->units), HM_NEW(arena, double, model->words),
                           .changes = HM_NEW(arena, double, model->units)};
}

/* The log of the sum of the masses, each times its factor if there are any. */
HM_WIDELY_VECTORISED static double log_sum(const double *mass, const float *factors, int64_t words) {
    double sums[PARTIAL_SUMS] = {0}, total = 0;
    for (int64_t k = 0; factors && k < words; k += PARTIAL_SUMS)
#pragma omp simd
        for (int i = 0; i < PARTIAL_SUMS; i++) sums[i] += mass[k + i] * factors[k + i];
    for (int64_t k = 0; !factors && k < words; k += PARTIAL_SUMS)
#pragma omp simd
        for (int i = 0; i < PARTIAL_SUMS; i++) sums[i] += mass[k + i];
    for (int i = 0; i < PARTIAL_SUMS; i++) total += sums[i];
    return log(total);
}

/* Turning off divides by the factor of turning on, since the error of a float's reciprocal would build up. */
HM_WIDELY_VECTORISED static void turn(hm_flip_chain *chain, int64_t unit, bool on) {
    const int64_t words = chain->model->words;
    const float *restrict factors = chain->model->factors[0] + unit * words;
    double *restrict mass = chain->mass;
    if (on)
        for (int64_t k = 0; k < words; k++) mass[k] *= factors[k];
    else
        for (int64_t k = 0; k < words; k++) mass[k] /= factors[k];
    chain->offset += on ? chain->model->rises[unit] : -chain->model->rises[unit];
    chain->on[unit] = on;
}

static void refresh(hm_flip_chain *chain) {
    chain->log_total = log_sum(chain->mass, NULL, chain->model->words);
    for (int64_t j = 0; j < chain->model->units; j++) chain->changes[j] = NAN;
}

void hm_flip_chain_start(hm_flip_chain *chain) {
    const hm_flip_model *model = chain->model;
    memcpy(chain->mass, model->start_mass, (size_t)model->words * sizeof *chain->mass);
    chain->offset = model->start_offset;
    for (int64_t j = 0; j < model->units; j++)
        if (chain->on[j]) turn(chain, j, true);
    refresh(chain);
}

double hm_flip_change(hm_flip_chain *chain, int64_t unit) {
    const hm_flip_model *model = chain->model;
    const bool on = chain->on[unit];
    if (isnan(chain->changes[unit]))
        chain->changes[unit] = (on ? -model->rises[unit] : model->rises[unit]) - chain->log_total +
                               log_sum(chain->mass, model->factors[on] + unit * model->words, model->words);
    return chain->changes[unit];
}

void hm_flip_sweep(hm_flip_chain *chain, double length, hm_key key) {
    for (int64_t j = 0; j < chain->model->units; j++) {
        const double odds_against = exp(fmin(-length * hm_flip_change(chain, j), LARGEST_FLOAT_EXPONENT));
        if (hm_uniform(hm_key_at(key, j)) * (1 + odds_against) >= 1) continue;
        turn(chain, j, !chain->on[j]);
        refresh(chain);
    }
}
