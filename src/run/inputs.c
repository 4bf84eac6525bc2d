#include "run/inputs.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "data/column_names.h"
#include "data/splits.h"
#include "run/graph.h"

struct hm_held_matrix {
    hm_matrix matrix;
    struct hm_held_matrix *next;
};

static hm_shape shape_of_a_row(const hm_shape *array) {
    hm_shape row = {.axes = (int)hm_max(1, array->axes - 1), .size = {1}};
    memcpy(row.size, array->size + 1, (size_t)(array->axes - 1) * sizeof *row.size);
    return row;
}

static hm_status read_feed(hm_inputs *inputs, const hm_feed *feed, bool preprocessed, const hm_matrix **matrices,
                           hm_dataset *data, hm_error *error) {
    const hm_model *model = inputs->model;
    const int index = feed->layer ? hm_model_find_layer(model, feed->layer) : 0;
    if (index < 0)
        return hm_fail(error, HM_BAD_INPUT, "%s: the model has no layer \"%s\"; its input is \"%s\"",
                       feed->source.place, feed->layer, model->layers[0].name);
    hm_layer *layer = &model->layers[index];
    if (matrices[index])
        return hm_fail(error, HM_BAD_INPUT, "%s: \"%s\" is given twice", feed->source.place, layer->name);
    struct hm_held_matrix *held = HM_NEW(inputs->arena, struct hm_held_matrix, 1);
    if (!held) return hm_out_of_memory(error);
    held->next = inputs->held;
    inputs->held = held;

    const hm_expectation expected = {layer->name, layer->units->name, layer->units->domain,
                                     layer->shape.axes ? hm_shape_product(&layer->shape, 0) : 0,
                                     preprocessed ? (hm_preprocessing){0} : hm_preprocessing_of(inputs->job, index)};
    const hm_matrix *matrix = matrices[index] = &held->matrix;
    const hm_job_split *train = &inputs->job->splits[HM_TRAIN];
    hm_source source = feed->source;
    source.options.zero_based_by_default =
        index < train->feed_count && train->feeds[index].source.options.zero_based == HM_YES;
    HM_TRY(hm_matrix_read(inputs->arena, &source, &expected, &held->matrix, error));
    if (hm_check_column_order(matrix->column_names, layer->unit_names, error) != HM_OK) {
        hm_error_prefix(error, "%s: %s", feed->source.place, matrix->path);
        return error->status;
    }
    if (!layer->shape.axes) layer->shape = shape_of_a_row(&matrix->shape);
    if (data->rows && data->rows != matrix->rows)
        return hm_fail(error, HM_BAD_INPUT, "%s: %s has %" PRId64 " rows, but the file before it has %" PRId64,
                       feed->source.place, matrix->path, matrix->rows, data->rows);
    data->rows = matrix->rows;
    return HM_OK;
}

hm_status hm_inputs_read_feeds(hm_inputs *inputs, const hm_feed *feeds, int count, bool preprocessed, hm_dataset *data,
                               hm_error *error) {
    const hm_matrix **matrices = HM_NEW(inputs->arena, const hm_matrix *, inputs->model->layer_count);
    if (!matrices) return hm_out_of_memory(error);
    *data = (hm_dataset){.matrices = matrices, .layer_count = inputs->model->layer_count};
    for (int i = 0; i < count; i++) HM_TRY(read_feed(inputs, &feeds[i], preprocessed, matrices, data, error));
    return HM_OK;
}

/* A fraction is of all the training file's rows; a fold is of those that are left. */
static hm_status hold_out(hm_inputs *inputs, hm_split split, int64_t all_rows, hm_error *error) {
    const hm_job_split *asked = &inputs->job->splits[split];
    hm_dataset *train = &inputs->splits[HM_TRAIN], *held = &inputs->splits[split];
    hm_split_labels labels;
    HM_TRY(hm_labels_read(inputs->arena, &asked->stratify, all_rows, &labels.strata, error));
    HM_TRY(hm_labels_read(inputs->arena, &asked->group, all_rows, &labels.groups, error));
    const double low = asked->folds ? (double)asked->fold / (double)asked->folds : 0;
    const double high = asked->folds ? (double)(asked->fold + 1) / (double)asked->folds
                                     : round(asked->fraction * (double)all_rows) / (double)train->rows;
    HM_TRY(hm_hold_out(inputs->arena, train, labels, low, high,
                       hm_key_at(hm_key_new(inputs->job->data_seed, HM_FOR_SPLITS), split), held, error));
    if (held->rows && train->rows) return HM_OK;
    return hm_fail(error, HM_BAD_INPUT, "%s: a fraction of %g of %" PRId64 " rows%s leaves no rows for %s",
                   asked->place, asked->fraction, all_rows, labels.groups ? ", in whole groups," : "",
                   hm_split_names[held->rows ? HM_TRAIN : split]);
}

/* The test rows go first, so that they stay the same when the validation rows change. */
static hm_status hold_out_fractions(hm_inputs *inputs, hm_error *error) {
    const int64_t rows = inputs->splits[HM_TRAIN].rows;
    for (int split = HM_TEST; split > HM_TRAIN; split--)
        if (inputs->job->splits[split].fraction > 0) HM_TRY(hold_out(inputs, split, rows, error));
    return HM_OK;
}

bool hm_job_has_split(const hm_job *job, hm_split split) {
    return job->splits[split].feed_count > 0 || job->splits[split].fraction > 0;
}

hm_status hm_inputs_read_split(hm_inputs *inputs, hm_split split, hm_error *error) {
    const hm_job_split *asked = &inputs->job->splits[split];
    if (inputs->splits[split].rows || !hm_job_has_split(inputs->job, split)) return HM_OK;
    if (asked->fraction > 0) return hm_inputs_read_split(inputs, HM_TRAIN, error);
    HM_TRY(hm_inputs_read_feeds(inputs, asked->feeds, asked->feed_count, false, &inputs->splits[split], error));
    if (split != HM_TRAIN) return HM_OK;
    for (int i = 0; i < asked->feed_count; i++)
        if (!inputs->model->layers[i].unit_names)
            inputs->model->layers[i].unit_names = inputs->splits[split].matrices[i]->column_names;
    return hold_out_fractions(inputs, error);
}

hm_status hm_check_likelihood_exists(const hm_model *model, const hm_dataset *data, hm_error *error) {
    const int layer = hm_dataset_layer_of_probabilities(data);
    if (layer < 0) return HM_OK;
    return hm_fail(error, HM_BAD_INPUT,
                   "%s: values between 0 and 1 have no likelihood under the %s units of \"%s\"; give 0s and 1s, or add "
                   "a `binarize` step to `preprocess`",
                   data->matrices[layer]->path, model->layers[layer].units->name, model->layers[layer].name);
}

size_t hm_inputs_bytes(const hm_inputs *inputs) {
    size_t bytes = 0;
    for (const struct hm_held_matrix *held = inputs->held; held; held = held->next) bytes += held->matrix.memory.bytes;
    return bytes;
}

void hm_inputs_free(hm_inputs *inputs) {
    for (; inputs->held; inputs->held = inputs->held->next) hm_matrix_free(&inputs->held->matrix);
}
