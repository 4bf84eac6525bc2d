#include "run/splits.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "data/fitting.h"
#include "data/join.h"
#include "data/preprocess/pipeline.h"
#include "data/splits.h"
#include "data/weights.h"

static hm_status read_labels(hm_inputs *inputs, const hm_source *source, const hm_dataset *data, int64_t records,
                             bool are_words, const float **labels, hm_error *error) {
    *labels = NULL;
    if (!source->file) return HM_OK;
    float *values = HM_NEW(inputs->arena, float, records);
    HM_TRY(hm_agree(inputs->context, hm_arena_check(inputs->arena, error), error));
    HM_TRY(hm_on_root(inputs->context, hm_labels_read(source, data, records, are_words, values, error), error));
    hm_cluster_broadcast(&inputs->context->cluster, values, (size_t)records * sizeof *values);
    *labels = values;
    return HM_OK;
}

/* Of a split's files, and so of the splits that are held out of them. */
static hm_status read_weights(hm_inputs *inputs, hm_split split, int64_t records, hm_error *error) {
    const hm_source *source = &inputs->job->splits[split].weight;
    const float *weights = NULL;
    HM_TRY(read_labels(inputs, source, &inputs->splits[split], records, false, &weights, error));
    for (int each = 0; weights && each < HM_SPLITS; each++) {
        if (each != (int)split && (split != HM_TRAIN || inputs->job->splits[each].fraction == 0)) continue;
        const hm_status status = hm_weigh_records(inputs->arena, &inputs->splits[each], weights, error);
        if (status != HM_OK) hm_error_prefix(error, "%s: among the %s rows", source->place, hm_split_names[each]);
        HM_TRY(hm_agree(inputs->context, status, error));
    }
    return HM_OK;
}

hm_status hm_inputs_reweigh(hm_inputs *inputs, hm_error *error) {
    const hm_job *job = inputs->job;
    hm_dataset *train = &inputs->splits[HM_TRAIN];
    if (job->reweight.identity == 0 || !hm_inputs_are_ready(inputs)) return HM_OK;
    const hm_layer *layer = inputs->model->layers;
    if (!hm_is_bits(layer->units->form) || !hm_dataset_is_binary(train, 0))
        return hm_fail(
            error, HM_BAD_INPUT,
            "%s: rows are compared by the first input, \"%s\", which must hold letters, classes, spins or bits; "
            "for other data, give data.train a `weight`",
            job->reweight.place, layer->name);
    if (inputs->context->rehearses) return HM_OK;
    return hm_reweigh_by_identity(inputs->arena, &inputs->context->cluster, train, 0,
                                  layer->units->are_grouped ? layer->states : 1, job->reweight.identity, error);
}

/* A fraction is of all the training records; a fold is of those that are left. */
static hm_status hold_out(hm_inputs *inputs, hm_split split, int64_t records, hm_error *error) {
    const hm_job_split *asked = &inputs->job->splits[split];
    hm_dataset *train = &inputs->splits[HM_TRAIN], *held = &inputs->splits[split];
    hm_split_labels labels;
    HM_TRY(read_labels(inputs, &asked->stratify, train, records, true, &labels.strata, error));
    HM_TRY(read_labels(inputs, &asked->group, train, records, true, &labels.groups, error));
    const double low = asked->folds ? (double)asked->fold / (double)asked->folds : 0;
    const double high = asked->folds ? (double)(asked->fold + 1) / (double)asked->folds
                                     : round(asked->fraction * (double)records) / (double)train->rows;
    const hm_key key = hm_key_at(hm_key_new(inputs->job->data_seed, HM_FOR_SPLITS), split);
    HM_TRY(hm_agree(inputs->context, hm_hold_out(inputs->arena, train, labels, low, high, key, held, error), error));
    if (held->rows && train->rows) return hm_count_patches(held, error);
    return hm_fail(error, HM_BAD_INPUT, "%s: a fraction of %g of %" PRId64 " rows%s leaves no rows for %s",
                   asked->place, asked->fraction, records, labels.groups ? ", in whole groups," : "",
                   hm_split_names[held->rows ? HM_TRAIN : split]);
}

static hm_status count_gaps(hm_inputs *inputs, hm_error *error) {
    const hm_dataset *train = &inputs->splits[HM_TRAIN];
    inputs->gaps = HM_NEW(inputs->arena, hm_gap_count, inputs->job->pathway_count);
    HM_TRY(hm_arena_check(inputs->arena, error));
    for (int i = 0; i < inputs->job->pathway_count; i++) {
        const hm_matrix *matrix = train->matrices[i];
        const hm_layer *layer = &inputs->model->layers[i];
        hm_gap_count *gaps = &inputs->gaps[i];
        HM_TRY(hm_dataset_count_gaps(train, i, gaps, error));
        const bool has_sites = layer->units->are_grouped && matrix->steps == hm_pipeline_length(layer->pipeline);
        if (has_sites) gaps->values /= layer->states;
        if (has_sites && gaps->empty_column > 0) gaps->empty_column /= layer->states;
        if (gaps->rows == train->rows)
            return hm_fail(error, HM_BAD_INPUT, "%s: %s: \"%s\" is missing in every training row", matrix->source.place,
                           matrix->path, layer->name);
        if (gaps->empty_column >= 0)
            return hm_fail(error, HM_BAD_INPUT,
                           "%s: %s: column %" PRId64
                           " (counted from 0%s) is missing in every training row; leave it out",
                           matrix->source.place, matrix->path, gaps->empty_column,
                           matrix->steps && inputs->job->pathways[i].step_count ? ", after preprocessing" : "");
    }
    return HM_OK;
}

static hm_status fit(hm_inputs *inputs, hm_error *error) {
    if (hm_inputs_are_ready(inputs) || inputs->context->rehearses) return HM_OK;
    HM_TRY(hm_agree(inputs->context, count_gaps(inputs, error), error)); /* before a step spreads them */
    const hm_dataset *train = &inputs->splits[HM_TRAIN];
    for (int i = 0; i < inputs->job->pathway_count; i++) {
        const hm_status status =
            hm_fit_pipeline(&inputs->context->cluster, train, i, inputs->model->layers[i].pipeline, error);
        if (status == HM_BAD_INPUT) hm_error_prefix(error, "%s", train->matrices[i]->path);
        HM_TRY(status);
    }
    inputs->has_fitted = true;
    return HM_OK;
}

static hm_status read_and_hold_out(hm_inputs *inputs, int64_t *records, hm_error *error) {
    const hm_job_split *asked = inputs->job->splits;
    hm_dataset *train = &inputs->splits[HM_TRAIN];
    HM_TRY(hm_inputs_read_records(inputs, asked[HM_TRAIN].feeds, asked[HM_TRAIN].feed_count, false, train, error));
    /* The test rows go first, so that they stay the same when the validation rows change. */
    *records = train->rows;
    for (int split = HM_TEST; split > HM_TRAIN; split--)
        if (asked[split].fraction > 0) HM_TRY(hold_out(inputs, split, *records, error));
    return HM_OK;
}

static bool chooses_words(const hm_inputs *inputs, int layer) {
    const hm_read_options *options = &inputs->job->splits[HM_TRAIN].feeds[layer].source.options;
    return !inputs->model->layers[layer].pipeline && options->width && options->format &&
           strcasecmp(options->format, "text") == 0;
}

static hm_status mark_choosers(hm_inputs *inputs, const hm_dataset *train, hm_error *error) {
    inputs->choosers = HM_NEW(inputs->arena, hm_row_marks, inputs->model->layer_count);
    HM_TRY(hm_arena_check(inputs->arena, error));
    for (int i = 0; i < inputs->job->pathway_count; i++) {
        if (!chooses_words(inputs, i)) continue;
        bool *marks = HM_NEW(inputs->arena, bool, train->matrices[i]->rows);
        HM_TRY(hm_arena_check(inputs->arena, error));
        for (int64_t row = 0; row < train->rows; row++)
            if (hm_dataset_stored_row(train, i, row) >= 0) marks[hm_dataset_stored_row(train, i, row)] = true;
        inputs->choosers[i] = (hm_row_marks){marks, train->matrices[i]->rows};
    }
    return HM_OK;
}

/* Held-out documents must not help to choose the commonest words, so a first reading finds which they are. */
static hm_status find_choosers(hm_inputs *inputs, hm_error *error) {
    const hm_job_split *asked = inputs->job->splits;
    bool any = false;
    for (int i = 0; i < asked[HM_TRAIN].feed_count; i++) any |= chooses_words(inputs, i);
    if (!any || (asked[HM_VALID].fraction == 0 && asked[HM_TEST].fraction == 0)) return HM_OK;
    hm_model model = *inputs->model;
    model.layers = HM_NEW(inputs->arena, hm_layer, model.layer_count);
    HM_TRY(hm_agree(inputs->context, hm_arena_check(inputs->arena, error), error));
    memcpy(model.layers, inputs->model->layers, (size_t)model.layer_count * sizeof *model.layers);
    hm_inputs trial = {inputs->context, inputs->arena, inputs->job, .model = &model};
    int64_t records = 0;
    hm_status status = read_and_hold_out(&trial, &records, error);
    if (status == HM_OK)
        status = hm_agree(inputs->context, mark_choosers(inputs, &trial.splits[HM_TRAIN], error), error);
    hm_inputs_free(&trial);
    return status;
}

static hm_status read_training_rows(hm_inputs *inputs, hm_error *error) {
    hm_dataset *train = &inputs->splits[HM_TRAIN];
    int64_t records = 0;
    HM_TRY(find_choosers(inputs, error));
    HM_TRY(read_and_hold_out(inputs, &records, error));
    HM_TRY(hm_count_patches(train, error));
    HM_TRY(read_weights(inputs, HM_TRAIN, records, error));
    HM_TRY(fit(inputs, error));
    HM_TRY(hm_inputs_finish(inputs, error));
    return hm_agree(inputs->context, count_gaps(inputs, error), error);
}

bool hm_job_has_split(const hm_job *job, hm_split split) {
    return job->splits[split].feed_count > 0 || job->splits[split].fraction > 0;
}

hm_status hm_inputs_read_split(hm_inputs *inputs, hm_split split, hm_error *error) {
    const hm_job_split *asked = &inputs->job->splits[split];
    if (inputs->splits[split].rows || !hm_job_has_split(inputs->job, split)) return HM_OK;
    if (split == HM_TRAIN || asked->fraction > 0) return read_training_rows(inputs, error);
    hm_dataset *data = &inputs->splits[split];
    HM_TRY(hm_inputs_read_feeds(inputs, asked->feeds, asked->feed_count, false, data, error));
    return read_weights(inputs, split, data->rows / hm_max(1, data->patches), error);
}
