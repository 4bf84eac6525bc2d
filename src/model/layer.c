#include "model/layer.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

#include "base/numbers.h"

static const hm_range ONE_ROW = {0, 1};
enum { SCRATCH_ROWS = 3 + HM_MOST_TERMS };
enum { LENGTH_WITHOUT_DATA = 100 };

static int terms_of(const hm_layer *layer) { return hm_formula_terms(layer->units->formula); }

/* A row of reals as plain floats, in the layer's scratch row `slot`. */
static float *peek(const hm_layer *layer, const hm_buffer *row, int slot) {
    float *values = layer->scratch + slot * layer->size;
    hm_buffer_read(row, ONE_ROW, values);
    return values;
}

hm_own hm_own_new(hm_arena *arena, const hm_layer *layer) {
    hm_own own = {0};
    for (int k = 0; k < terms_of(layer); k++) {
        own.terms[k] = hm_buffer_new(arena, HM_REALS, 1, layer->size);
        if (layer->units->neutral[k] != 0 && !arena->failed) hm_buffer_fill(&own.terms[k], layer->units->neutral[k]);
    }
    return own;
}

void hm_own_blend(hm_own *out, float keep, const hm_own *in, float factor) {
    for (int k = 0; k < HM_MOST_TERMS && out->terms[k].data; k++)
        hm_kernel_blend(&out->terms[k], keep, &in->terms[k], factor);
}

static void add_array(hm_registry *arrays, const char *folder, const hm_layer *layer, const char *name,
                      hm_buffer *row) {
    if (!row->data) *row = hm_buffer_new(arrays->arena, HM_REALS, 1, layer->size);
    hm_register(arrays, (hm_entry){hm_format(arrays->arena, "%s/%s/%s", folder, layer->name, name),
                                   hm_vector_shape(layer->size), .buffer = row});
}

hm_layer hm_layer_description(const hm_layer *layer) {
    hm_layer described = {0};
    memcpy(&described, layer, offsetof(hm_layer, size));
    return described;
}

void hm_layer_allocate(hm_arena *arena, hm_layer *layer, bool knows_data, hm_registry *arrays) {
    const hm_unit_type *units = layer->units;
    layer->size = hm_shape_product(&layer->shape, 0);
    layer->scratch = HM_NEW(arena, float, SCRATCH_ROWS * layer->size);
    layer->own = hm_own_new(arena, layer);
    if (!units->have_deviation) layer->bias = layer->own.terms[0];
    add_array(arrays, "/model/layers", layer, "bias", &layer->bias);
    if (units->have_deviation) {
        add_array(arrays, "/model/layers", layer, "log_variance", &layer->log_variance);
        layer->deviation = hm_buffer_new(arena, HM_REALS, 1, layer->size);
    }
    if (units->have_asymmetry) {
        add_array(arrays, "/model/layers", layer, "threshold", &layer->own.terms[1]);
        add_array(arrays, "/model/layers", layer, "asymmetry", &layer->asymmetry);
    }
    layer->mean_length = LENGTH_WITHOUT_DATA;
    if (units->have_lengths) layer->lengths = HM_NEW(arena, int32_t, HM_LENGTH_QUANTILES);
    for (int i = 0; layer->lengths && i < HM_LENGTH_QUANTILES; i++) layer->lengths[i] = LENGTH_WITHOUT_DATA;
    if (layer->side != HM_VISIBLE || !knows_data) return;
    if (units->have_lengths)
        hm_register(arrays,
                    (hm_entry){hm_format(arena, "/inputs/%s/lengths", layer->name),
                               hm_vector_shape(HM_LENGTH_QUANTILES), .values = layer->lengths, .type = HM_INT32});
    layer->independent = hm_own_new(arena, layer);
    add_array(arrays, "/inputs", layer, "mean", &layer->data_mean);
    if (units->form == HM_REALS) add_array(arrays, "/inputs", layer, "variance", &layer->data_variance);
}

/* The first two scratch rows hold the means and variances of values. */
static void fit_to_scratch(const hm_layer *layer, hm_own *own) {
    const int64_t size = layer->size;
    const float *means = layer->scratch, *variances = means + size;
    const float *deviations = layer->deviation.data ? peek(layer, &layer->deviation, 2) : NULL;
    float *rows = layer->scratch + 3 * size;
    for (int64_t i = 0; i < size; i++) {
        const float deviation = deviations ? deviations[i] : 1;
        float terms[HM_MOST_TERMS] = {0};
        layer->units->independent(means[i] / deviation, variances[i] / (deviation * deviation), layer->states, terms);
        for (int k = 0; k < terms_of(layer); k++) rows[k * size + i] = terms[k];
    }
    for (int k = 0; k < terms_of(layer); k++) hm_buffer_write(&own->terms[k], ONE_ROW, rows + k * size);
}

static void smooth_into_scratch(const hm_layer *layer, const hm_column *columns) {
    for (int64_t i = 0; i < layer->size; i++) {
        const hm_column smoothed = layer->units->smooth(columns[i], layer->states);
        layer->scratch[i] = (float)smoothed.mean;
        layer->scratch[layer->size + i] = (float)smoothed.variance;
    }
}

void hm_layer_fit_own(const hm_layer *layer, const hm_column *columns, hm_own *own) {
    smooth_into_scratch(layer, columns);
    fit_to_scratch(layer, own);
}

void hm_layer_fit(hm_layer *layer, const hm_column *columns) {
    float *means = layer->scratch, *variances = means + layer->size;
    smooth_into_scratch(layer, columns);
    hm_buffer_write(&layer->data_mean, ONE_ROW, means);
    if (layer->data_variance.data) hm_buffer_write(&layer->data_variance, ONE_ROW, variances);
    if (layer->units->have_deviation) {
        for (int64_t i = 0; i < layer->size; i++) variances[i] = (float)hm_log(variances[i]);
        hm_buffer_write(&layer->log_variance, ONE_ROW, variances);
    }
    hm_layer_refresh(layer);
    hm_kernel_blend(&layer->own.terms[0], 0, &layer->independent.terms[0], 1);
    hm_layer_commit(layer);
}

void hm_layer_fit_lengths(hm_layer *layer, const int64_t *tally) {
    int64_t rows = 0, up_to_length = tally[0];
    for (int length = 0; length <= HM_LONGEST_ROW; length++) rows += tally[length];
    for (int32_t i = 0, length = 0; rows && i < HM_LENGTH_QUANTILES; i++) {
        while (up_to_length <= (2 * i + 1) * rows / 2 / HM_LENGTH_QUANTILES) up_to_length += tally[++length];
        layer->lengths[i] = length;
    }
}

static bool is_valid(const hm_layer *layer) {
    bool valid = true;
    for (int k = 0; k < terms_of(layer); k++) valid &= hm_kernel_is_finite(&layer->own.terms[k]);
    return valid && (!layer->deviation.data || hm_kernel_is_finite(&layer->deviation));
}

static void divide_bias(hm_layer *layer) {
    hm_kernel_blend(&layer->own.terms[0], 0, &layer->bias, 1);
    hm_kernel_scale_columns(&layer->own.terms[0], &layer->deviation, true);
}

static bool find_curvatures(hm_layer *layer) {
    if (!hm_kernel_is_finite(&layer->asymmetry)) return false;
    float *above = peek(layer, &layer->asymmetry, 0), *below = above + layer->size;
    for (int64_t i = 0; i < layer->size; i++) {
        above[i] = (float)hm_exp(above[i]);
        below[i] = 1 / above[i];
    }
    hm_buffer_write(&layer->own.terms[2], ONE_ROW, above);
    hm_buffer_write(&layer->own.terms[3], ONE_ROW, below);
    return true;
}

bool hm_layer_refresh(hm_layer *layer) {
    if (layer->units->have_asymmetry && !find_curvatures(layer)) return false;
    if (layer->units->have_deviation) {
        if (!hm_kernel_is_finite(&layer->log_variance)) return false;
        float *values = peek(layer, &layer->log_variance, 0);
        for (int64_t i = 0; i < layer->size; i++) values[i] = (float)hm_exp(values[i] / 2.0);
        hm_buffer_write(&layer->deviation, ONE_ROW, values);
        divide_bias(layer);
    }
    if (layer->data_mean.data) {
        const float *means = peek(layer, &layer->data_mean, 0);
        double length = 0;
        for (int64_t i = 0; i < layer->size; i++) length += means[i];
        layer->mean_length = (float)length;
        if (layer->data_variance.data) peek(layer, &layer->data_variance, 1);
        fit_to_scratch(layer, &layer->independent);
    }
    return is_valid(layer);
}

void hm_layer_limit_variance(hm_layer *layer) {
    float *logs = peek(layer, &layer->log_variance, 0);
    const float *deviations = peek(layer, &layer->deviation, 1);
    const float *variances = layer->data_variance.data ? peek(layer, &layer->data_variance, 2) : NULL;
    for (int64_t i = 0; variances && i < layer->size; i++) {
        const float least = variances[i] / 100;
        if (deviations[i] * deviations[i] < 4 * least) logs[i] = fmaxf(logs[i], (float)hm_log(least)); /* few logs */
    }
    hm_buffer_write(&layer->log_variance, ONE_ROW, logs);
    hm_layer_refresh(layer);
}

/* The term is found again from the bias, so that a run that is resumed from a file has the same bits. */
bool hm_layer_commit(hm_layer *layer) {
    if (layer->units->have_asymmetry && !find_curvatures(layer)) return false;
    if (layer->units->have_deviation) {
        hm_kernel_blend(&layer->bias, 0, &layer->own.terms[0], 1);
        hm_kernel_scale_columns(&layer->bias, &layer->deviation, false);
        divide_bias(layer);
    }
    return is_valid(layer);
}

/* (state - term)^2 / 2 has the constant term^2 / 2. */
double hm_layer_constant(const hm_layer *layer) {
    if (!layer->units->have_deviation) return 0;
    const float *terms = peek(layer, &layer->own.terms[0], 0);
    double sum = 0;
    for (int64_t i = 0; i < layer->size; i++) sum -= (double)terms[i] * terms[i] / 2;
    return sum;
}

double hm_layer_log_volume(const hm_layer *layer) {
    if (!layer->units->have_deviation) return 0;
    const float *log_variances = peek(layer, &layer->log_variance, 0);
    double sum = 0;
    for (int64_t i = 0; i < layer->size; i++) sum += log_variances[i] / 2.0;
    return sum;
}

void hm_layer_read(const hm_layer *layer, const hm_buffer *states, hm_range rows, float *values) {
    hm_buffer_read(states, rows, values);
    if (!layer->units->have_deviation) return;
    const float *deviations = peek(layer, &layer->deviation, 0);
    for (int64_t r = 0; r < rows.count; r++, values += layer->size)
        for (int64_t i = 0; i < layer->size; i++) values[i] *= deviations[i];
}
