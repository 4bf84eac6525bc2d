/* Integrating the real inputs out leaves the hidden states with the precision S = curvature - W'W and the field
 * c = b + W'a. Taking each unit's least curvature, and whole Gaussians for rectified ones, can only make Z larger. */
#include "evaluate/quadratic.h"

#include <math.h>

bool hm_is_all_gaussian(const hm_model *model) {
    for (int i = 0; i < model->layer_count; i++)
        if (model->layers[i].units->formula != HM_FORMULA_GAUSSIAN) return false;
    return true;
}

typedef struct {
    int64_t size;
    double *precision, *field; /* only the lower triangle of the first */
    double log_z;
} quadratic;

static void start_with_hidden(quadratic *form, const hm_layer *hidden, float *row) {
    hm_buffer_read(hidden->own.terms, (hm_range){0, 1}, row);
    for (int64_t j = 0; j < form->size; j++) form->field[j] = row[j];
    if (hidden->units->have_asymmetry) hm_buffer_read(&hidden->asymmetry, (hm_range){0, 1}, row);
    for (int64_t j = 0; j < form->size; j++)
        form->precision[j * form->size + j] = hidden->units->have_asymmetry ? expf(-fabsf(row[j])) : 1;
}

static void integrate_input(quadratic *form, const hm_layer *input, const hm_buffer *weights, float *row,
                            float *terms) {
    hm_buffer_read(input->own.terms, (hm_range){0, 1}, terms);
    for (int64_t i = 0; i < input->size; i++) {
        hm_buffer_read(weights, (hm_range){i, 1}, row);
        form->log_z += ((double)terms[i] * terms[i] + log(2 * M_PI)) / 2;
        for (int64_t j = 0; j < form->size; j++) {
            form->field[j] += (double)row[j] * terms[i];
            for (int64_t k = 0; k <= j; k++) form->precision[j * form->size + k] -= (double)row[j] * row[k];
        }
    }
}

static double dot(const double *a, const double *b, int64_t count) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < count; i++) sum += a[i] * b[i];
    return sum;
}

/* By Cholesky's factors, since a determinant can be positive where S is not. Returns whether it is. */
static bool integrate_hidden(quadratic *form) {
    for (int64_t j = 0; j < form->size; j++) {
        double *row = form->precision + j * form->size;
        for (int64_t k = 0; k < j; k++) {
            const double *earlier = form->precision + k * form->size;
            row[k] = (row[k] - dot(row, earlier, k)) / earlier[k];
        }
        const double pivot = row[j] - dot(row, row, j);
        if (!(pivot > 0)) return false;
        row[j] = sqrt(pivot);
        form->field[j] = (form->field[j] - dot(row, form->field, j)) / row[j];
        form->log_z += (form->field[j] * form->field[j] + log(2 * M_PI / pivot)) / 2;
    }
    return true;
}

static hm_status integrate(hm_arena *arena, const hm_model *model, double *log_z, hm_error *error) {
    const hm_layer *hidden = &model->layers[model->layer_count - 1];
    const int64_t size = hidden->size, widest = hm_model_widest_layer(model);
    quadratic form = {size, HM_NEW(arena, double, (size * size)), HM_NEW(arena, double, size),
                      hm_model_log_z_offset(model)};
    float *row = HM_NEW(arena, float, widest), *terms = HM_NEW(arena, float, widest);
    HM_TRY(hm_arena_check(arena, error));
    start_with_hidden(&form, hidden, row);
    bool is_exact = hidden->units->formula == HM_FORMULA_GAUSSIAN;
    for (const hm_connection *each = model->connections; each < model->connections + model->connection_count; each++) {
        const hm_layer *input = &model->layers[each->lower];
        if (input->units->form != HM_REALS) continue;
        is_exact &= input->units->formula == HM_FORMULA_GAUSSIAN;
        integrate_input(&form, input, hm_weights_matrix(each->weights), row, terms);
    }
    if (!integrate_hidden(&form))
        return hm_fail(
            error, HM_BAD_INPUT,
            "Z %s infinite, so there is no likelihood: the weights between the real inputs and \"%s\" outweigh "
            "their curvatures; more weight_decay or a lower rate would prevent that, and bernoulli hidden units always "
            "do",
            is_exact ? "is" : "may be", hidden->name);
    if (hm_is_all_gaussian(model)) *log_z = form.log_z;
    return HM_OK;
}

hm_status hm_integrate_quadratic(const hm_model *model, double *log_z, hm_error *error) {
    if (!hm_model_is_continuous(model, HM_VISIBLE) || !hm_model_is_continuous(model, HM_HIDDEN)) return HM_OK;
    hm_arena arena = {0};
    const hm_status status = integrate(&arena, model, log_z, error);
    hm_arena_free(&arena);
    return status;
}
