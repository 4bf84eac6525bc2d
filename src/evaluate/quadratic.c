/* Integrating the real inputs out leaves the hidden states with the precision S = curvature - W'W, less the weights
 * between them, and the field c = b + W'a. Taking each unit's least curvature, and whole Gaussians for rectified ones,
 * can only make Z larger. */
#include "evaluate/quadratic.h"

#include <math.h>
#include <string.h>

bool hm_is_all_gaussian(const hm_model *model) {
    for (int i = 0; i < model->layer_count; i++)
        if (model->layers[i].units->formula != HM_FORMULA_GAUSSIAN) return false;
    return true;
}

typedef struct {
    int64_t size;
    int64_t *places;           /* by layer: where the units of a real hidden one start */
    double *precision, *field; /* only the lower triangle of the first */
    double log_z;
    float *row, *terms; /* scratch */
} quadratic;

static bool is_real(const hm_layer *layer) { return layer->units->form == HM_REALS; }

/* A unit's weights to all the real hidden units, in the form's row. */
static void read_weights_above(quadratic *form, const hm_model *model, int layer, int64_t unit) {
    memset(form->row, 0, (size_t)form->size * sizeof *form->row);
    for (const hm_connection *each = model->connections; each < model->connections + model->connection_count; each++)
        if (each->lower == layer && hm_joins_reals(model, each))
            hm_buffer_read(hm_weights_matrix(each->weights), (hm_range){unit, 1},
                           form->row + form->places[each->upper]);
}

static void add_hidden(quadratic *form, const hm_model *model, int index) {
    const hm_layer *hidden = &model->layers[index];
    const int64_t first = form->places[index];
    hm_buffer_read(hidden->own.terms, (hm_range){0, 1}, form->terms);
    for (int64_t j = 0; j < hidden->size; j++) form->field[first + j] += form->terms[j];
    if (hidden->units->have_asymmetry) hm_buffer_read(&hidden->asymmetry, (hm_range){0, 1}, form->terms);
    for (int64_t j = 0; j < hidden->size; j++) {
        double *column = form->precision + first + j;
        column[(first + j) * form->size] += hidden->units->have_asymmetry ? expf(-fabsf(form->terms[j])) : 1;
        read_weights_above(form, model, index, j);
        for (int64_t k = first + hidden->size; k < form->size; k++) column[k * form->size] -= form->row[k];
    }
}

static void integrate_input(quadratic *form, const hm_model *model, int index) {
    const float *row = form->row, *terms = form->terms;
    hm_buffer_read(model->layers[index].own.terms, (hm_range){0, 1}, form->terms);
    for (int64_t i = 0; i < model->layers[index].size; i++) {
        read_weights_above(form, model, index, i);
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

static hm_status integrate(hm_arena *arena, const hm_model *model, const char *culprit, double *log_z,
                           hm_error *error) {
    quadratic form = {.places = HM_NEW(arena, int64_t, model->layer_count), .log_z = hm_model_log_z_offset(model)};
    if (!form.places) return hm_out_of_memory(error);
    for (int i = 0; i < model->layer_count; i++) {
        form.places[i] = form.size;
        if (model->layers[i].side == HM_HIDDEN && is_real(&model->layers[i])) form.size += model->layers[i].size;
    }
    form.precision = HM_NEW(arena, double, (form.size * form.size));
    form.field = HM_NEW(arena, double, form.size);
    form.row = HM_NEW(arena, float, form.size);
    form.terms = HM_NEW(arena, float, hm_model_widest_layer(model));
    HM_TRY(hm_arena_check(arena, error));
    bool is_exact = true;
    for (int i = 0; i < model->layer_count; i++) {
        if (!is_real(&model->layers[i])) continue;
        is_exact &= model->layers[i].units->formula == HM_FORMULA_GAUSSIAN;
        (model->layers[i].side == HM_HIDDEN ? add_hidden : integrate_input)(&form, model, i);
    }
    if (!integrate_hidden(&form))
        return hm_fail(error, HM_BAD_INPUT,
                       "Z %s infinite, so there is no likelihood and no free sample: the weights between real units, "
                       "as in \"%s\", "
                       "outweigh their curvatures; a stage of training that runs to its end brings them back",
                       is_exact ? "is" : "may be", culprit);
    if (hm_is_all_gaussian(model)) *log_z = form.log_z;
    return HM_OK;
}

hm_status hm_integrate_quadratic(const hm_model *model, double *log_z, hm_error *error) {
    for (const hm_connection *each = model->connections; each < model->connections + model->connection_count; each++) {
        if (!hm_joins_reals(model, each)) continue;
        hm_arena arena = {0};
        const hm_status status = integrate(&arena, model, each->name, log_z, error);
        hm_arena_free(&arena);
        return status;
    }
    return HM_OK;
}
