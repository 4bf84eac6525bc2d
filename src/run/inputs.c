#include "run/inputs.h"

#include <inttypes.h>
#include <string.h>

#include "base/files.h"
#include "data/column_names.h"
#include "data/join.h"
#include "data/matrix_read.h"
#include "data/preprocess/step.h"
#include "data/splits.h"
#include "data/streaming/disk.h"
#include "run/coding.h"
#include "run/pairs.h"
#include "run/residence.h"

struct hm_held_matrix {
    hm_matrix matrix;
    hm_expectation expected;
    struct hm_held_matrix *next;
};

#define agree(inputs, status, error) hm_agree((inputs)->context, status, error)

static bool is_ready(const hm_pipeline *pipeline) {
    return !pipeline || hm_pipeline_ready(pipeline) == hm_pipeline_length(pipeline);
}

bool hm_inputs_are_ready(const hm_inputs *inputs) {
    for (int i = 0; i < inputs->job->pathway_count; i++)
        if (!is_ready(inputs->model->layers[i].pipeline)) return false;
    return true;
}

/* The model keeps what the training data's `names` held, so that file may be gone. */
static bool names_are_gone(hm_arena *arena, const hm_layer *layer, const char *names, const char *of_training) {
    if (!names || !of_training || strcmp(names, of_training) != 0 || !(layer->words || layer->unit_names)) return false;
    const char *path = NULL;
    hm_error unset;
    return hm_source_path(arena, &(hm_source){.file = names}, &path, &unset) != HM_OK || !hm_exists(path);
}

static const char *words_of(const hm_inputs *inputs, int index) {
    const char *words = inputs->model->layers[index].words;
    if (words || index >= inputs->job->pathway_count) return words;
    return hm_words_of_alphabet(inputs->arena, &inputs->job->pathways[index]);
}

hm_source hm_inputs_source(const hm_inputs *inputs, int index, const hm_source *source) {
    const hm_layer *layer = &inputs->model->layers[index];
    const hm_job_split *train = &inputs->job->splits[HM_TRAIN];
    hm_source own = *source;
    own.options.known_words = hm_split_column_names(inputs->arena, words_of(inputs, index));
    if (!layer->units->are_grouped) own.options.units_without_sites = layer->units->name;
    if (index >= train->feed_count) return own;
    const hm_read_options *of_training = &train->feeds[index].source.options;
    own.options.zero_based_by_default = of_training->zero_based == HM_YES;
    own.options.finds_words = !layer->pipeline;
    own.options.keeps_base = true;
    if (inputs->choosers && !layer->pipeline) own.options.choosers = inputs->choosers[index];
    if (names_are_gone(inputs->arena, layer, own.options.names, of_training->names)) own.options.names = NULL;
    return own;
}

static hm_status give_pipeline(hm_inputs *inputs, int index, const hm_shape *file_row, hm_extent extent,
                               hm_error *error) {
    hm_layer *layer = &inputs->model->layers[index];
    HM_TRY(hm_pipeline_new(inputs->arena, &inputs->job->pathways[index], file_row, &layer->pipeline, error));
    layer->words = words_of(inputs, index);
    HM_TRY(hm_coding_choose(inputs->arena, &inputs->job->pathways[index], extent, layer, error));
    layer->shape = *hm_pipeline_shape(layer->pipeline, hm_pipeline_length(layer->pipeline));
    return HM_OK;
}

/* Of a layer whose units are known, as the rows of its initial weights. */
static hm_shape row_for_units(const hm_job_pathway *pathway, const hm_shape *units) {
    const int64_t states = pathway->states     ? pathway->states
                           : pathway->alphabet ? (int64_t)strlen(pathway->alphabet)
                                               : 1;
    return hm_vector_shape(hm_divide_up(hm_shape_product(units, 0), states));
}

hm_status hm_inputs_do_without_data(hm_inputs *inputs, hm_error *error) {
    for (int i = 0; i < inputs->job->pathway_count; i++) {
        const hm_job_pathway *pathway = &inputs->job->pathways[i];
        const hm_layer *layer = &inputs->model->layers[i];
        const hm_shape given = layer->shape;
        if (layer->pipeline || !given.axes) continue;
        if (hm_unfitted_steps(pathway) < pathway->step_count)
            return hm_fail(error, HM_BAD_INPUT, "%s: the step is fitted to the training rows, and the job has no data",
                           pathway->steps[hm_unfitted_steps(pathway)].place);
        const bool has_sites = layer->units->are_grouped && !pathway->shape.axes;
        const hm_shape row = has_sites ? row_for_units(pathway, &given) : given;
        HM_TRY(give_pipeline(inputs, i, &row, HM_NO_EXTENT, error));
        if (pathway->shape.axes || hm_shape_product(&layer->shape, 0) == hm_shape_product(&given, 0)) continue;
        if (!pathway->step_count)
            return hm_fail(error, HM_BAD_INPUT,
                           "%s: the weights of \"%s\" have %" PRId64 " rows, which are not whole sites of %d states",
                           pathway->place, pathway->name, given.size[0], layer->states);
        return hm_fail(error, HM_BAD_INPUT, "%s: without data, the preprocessing of \"%s\" needs its `shape`",
                       pathway->place, pathway->name);
    }
    return HM_OK;
}

static int axes_above_one(const hm_shape *shape) {
    int count = 0;
    for (int i = 0; i < shape->axes; i++) count += shape->size[i] > 1;
    return count;
}

/* A flat row, or one for which the job states a shape, need only have as many values. */
static hm_status check_row_shape(const hm_layer *layer, const hm_shape *wanted, bool is_stated, const hm_shape *found,
                                 hm_error *error) {
    const int64_t values = hm_shape_product(wanted, 0);
    const bool is_raw = values != hm_shape_product(&layer->shape, 0);
    if (hm_shape_product(found, 0) != values)
        return hm_fail(error, HM_BAD_INPUT, "each row has %" PRId64 " values, but \"%s\" %s %" PRId64 " %s",
                       hm_shape_product(found, 0), layer->name, is_raw ? "takes" : "has", values,
                       !is_raw                     ? "units"
                       : layer->units->are_grouped ? "classes, one for each site"
                                                   : "before its preprocessing");
    if (is_stated || axes_above_one(wanted) < 2 || axes_above_one(found) < 2 || hm_same_sizes(wanted, found))
        return HM_OK;
    return hm_fail(error, HM_BAD_INPUT, "each row is %s, but those of \"%s\" are %s", hm_show_sizes(found).text,
                   layer->name, hm_show_sizes(wanted).text);
}

/* A threshold or a scale would otherwise run them together. */
static hm_status refuse_more_than_two_words(const hm_layer *layer, const char *words, hm_error *error) {
    if (strchr(words, '\n') == strrchr(words, '\n')) return HM_OK;
    return hm_fail(error, HM_BAD_INPUT,
                   "its columns hold more than two words in all, such as \"%.*s\", but the %s units of \"%s\" have two "
                   "states; write 0 and 1, or give each kind of column an input of its own with `columns`",
                   (int)strcspn(words, "\n"), words, layer->units->name, layer->name);
}

/* A column of names or remarks would otherwise pass as measurements. The rank that reads the file decides. */
static hm_status refuse_words_as_quantities(const hm_layer *layer, const hm_matrix *matrix, hm_error *error) {
    const hm_domain domain = hm_layer_domain(layer);
    if (domain.whole || !matrix->words || !matrix->reader || !hm_reader_uses_words(matrix->reader)) return HM_OK;
    if (matrix->column_names && strcmp(matrix->words, matrix->column_names) == 0) return HM_OK;
    if (hm_is_of_probabilities(domain)) return refuse_more_than_two_words(layer, matrix->words, error);
    return hm_fail(
        error, HM_BAD_INPUT,
        "it holds words, such as \"%.*s\", which the %s units of \"%s\" would take as quantities; leave them "
        "out with `columns`, or number them with `names`",
        (int)strcspn(matrix->words, "\n"), matrix->words, layer->units->name, layer->name);
}

/* A feed on its way into a matrix. */
typedef struct {
    int index;
    const hm_job_pathway *pathway; /* NULL where the values are the layer's own */
    hm_source source;
    hm_shape row; /* that the file must have; no axes for any */
    hm_reading reading;
    hm_extent extent;
    struct hm_held_matrix *held;
} arrival;

static hm_status prepare(hm_inputs *inputs, const hm_feed *feed, bool preprocessed, const hm_dataset *data,
                         arrival *self, hm_error *error) {
    const hm_model *model = inputs->model;
    self->index = feed->layer ? hm_model_find_layer(model, feed->layer) : 0;
    if (self->index < 0)
        return hm_fail(error, HM_BAD_INPUT, "%s: the model has no layer \"%s\"; its input is \"%s\"",
                       feed->source.place, feed->layer, model->layers[0].name);
    const hm_layer *layer = &model->layers[self->index];
    if (data->matrices[self->index])
        return hm_fail(error, HM_BAD_INPUT, "%s: \"%s\" is given twice", feed->source.place, layer->name);
    if (!preprocessed && self->index < inputs->job->pathway_count) self->pathway = &inputs->job->pathways[self->index];
    self->source = hm_inputs_source(inputs, self->index, &feed->source);
    self->row = self->pathway && layer->pipeline ? *hm_pipeline_shape(layer->pipeline, 0) : layer->shape;
    self->reading =
        (hm_reading){.width = self->row.axes ? hm_shape_product(&self->row, 0) : 0,
                     .any_shapes = self->pathway && hm_cuts_patches(self->pathway) && !self->pathway->shape.axes};
    self->held = HM_NEW(inputs->arena, struct hm_held_matrix, 1);
    return hm_arena_check(inputs->arena, error);
}

static hm_status check_file(hm_inputs *inputs, const arrival *self, hm_error *error) {
    hm_layer *layer = &inputs->model->layers[self->index];
    const hm_matrix *matrix = &self->held->matrix;
    if (self->row.axes && !self->reading.any_shapes)
        HM_TRY(
            check_row_shape(layer, &self->row, !self->pathway || self->pathway->shape.axes, &matrix->row_shape, error));
    const bool are_chosen = self->source.options.columns.count || self->source.options.names;
    HM_TRY(hm_check_column_names(matrix->column_names, layer->unit_names, are_chosen, error));
    if (!self->pathway || layer->pipeline) return HM_OK;
    if (!self->source.options.names) HM_TRY(refuse_words_as_quantities(layer, matrix, error));
    layer->unit_names = matrix->column_names;
    layer->words = matrix->words;
    return give_pipeline(inputs, self->index, &matrix->row_shape, self->extent, error);
}

static hm_status set_expectation(hm_inputs *inputs, const arrival *self, hm_error *error) {
    const hm_layer *layer = &inputs->model->layers[self->index];
    const hm_job_pathway *pathway = self->pathway;
    hm_pipeline *pipeline = layer->pipeline;
    if (!pathway) HM_TRY(hm_coding_of_own_values(inputs->arena, layer, self->extent, &pipeline, error));
    const bool fits = pathway && hm_unfitted_steps(pathway) < pathway->step_count;
    hm_expectation *expected = &self->held->expected;
    *expected = (hm_expectation){layer->name,
                                 layer->units->name,
                                 hm_layer_domain(layer),
                                 pipeline,
                                 fits       ? hm_unfitted_steps(pathway)
                                 : pipeline ? hm_pipeline_length(pipeline)
                                            : 0,
                                 pathway && hm_cuts_patches(pathway),
                                 hm_key_new(inputs->job->data_seed, HM_FOR_PATCHES)};
    if (layer->units->form == HM_SPINS && pipeline && hm_pipeline_draws(pipeline)) expected->domain.whole = false;
    return HM_OK;
}

static hm_status read_feed(hm_inputs *inputs, const hm_feed *feed, bool preprocessed, const hm_matrix **matrices,
                           const hm_dataset *data, hm_error *error) {
    arrival self = {0};
    HM_TRY(agree(inputs, prepare(inputs, feed, preprocessed, data, &self, error), error));
    self.held->next = inputs->held;
    inputs->held = self.held;
    hm_matrix *matrix = &self.held->matrix;
    matrices[self.index] = matrix;
    HM_TRY(agree(inputs,
                 hm_matrix_open(inputs->arena, &inputs->context->cluster, &self.source, self.reading, matrix, error),
                 error));
    HM_TRY(hm_coding_survey(inputs->context, self.pathway, &inputs->model->layers[self.index], matrix, self.reading,
                            &self.extent, error));
    const hm_status checked = check_file(inputs, &self, error);
    if (checked != HM_OK) hm_error_prefix(error, "%s: %s", matrix->source.place, matrix->path);
    HM_TRY(agree(inputs, checked == HM_OK ? set_expectation(inputs, &self, error) : checked, error));
    if (matrix->reader && hm_reader_ambiguous_letters(matrix->reader))
        hm_note(inputs->context, "%s: ambiguous letters, which are read as missing sites: %" PRId64, matrix->path,
                hm_reader_ambiguous_letters(matrix->reader));
    HM_TRY(hm_choose_residence(inputs->context, inputs->arena, inputs->job->data_memory, self.reading,
                               &self.held->expected, matrix, error));
    return agree(inputs, hm_matrix_read(matrix, &self.held->expected, error), error);
}

hm_status hm_inputs_read_records(hm_inputs *inputs, const hm_feed *feeds, int count, bool preprocessed,
                                 hm_dataset *data, hm_error *error) {
    const hm_matrix **matrices = HM_NEW(inputs->arena, const hm_matrix *, inputs->model->layer_count);
    HM_TRY(agree(inputs, hm_arena_check(inputs->arena, error), error));
    *data = (hm_dataset){.matrices = matrices, .layer_count = inputs->model->layer_count};
    for (int i = 0; i < count; i++) HM_TRY(read_feed(inputs, &feeds[i], preprocessed, matrices, data, error));
    if (count && feeds->classes.file)
        HM_TRY(hm_inputs_pair(inputs, feeds, count, data, error));
    else
        HM_TRY(agree(inputs, hm_join(inputs->arena, data, error), error));
    return hm_check_same_everywhere(inputs->context, hm_dataset_fingerprint(data), "data", error);
}

hm_status hm_inputs_finish(hm_inputs *inputs, hm_error *error) {
    for (struct hm_held_matrix *held = inputs->held; held; held = held->next)
        if (is_ready(held->expected.pipeline))
            HM_TRY(agree(inputs, hm_matrix_finish(&held->matrix, &held->expected, error), error));
    return HM_OK;
}

hm_status hm_inputs_read_feeds(hm_inputs *inputs, const hm_feed *feeds, int count, bool preprocessed, hm_dataset *data,
                               hm_error *error) {
    HM_TRY(hm_inputs_read_records(inputs, feeds, count, preprocessed, data, error));
    HM_TRY(agree(inputs, hm_count_patches(data, error), error));
    return hm_inputs_finish(inputs, error);
}

hm_status hm_check_likelihood_exists(const hm_model *model, const hm_dataset *data, hm_error *error) {
    const int layer = hm_dataset_layer_of_probabilities(data);
    if (layer < 0) return HM_OK;
    return hm_fail(error, HM_BAD_INPUT,
                   "%s: values between 0 and 1 have no likelihood under the %s units of \"%s\"; give 0s and 1s, or add "
                   "a `binarize` step to `preprocess`",
                   data->matrices[layer]->path, model->layers[layer].units->name, model->layers[layer].name);
}

size_t hm_inputs_bytes(const hm_inputs *inputs, bool once_a_node) {
    const bool alone = inputs->context->cluster.node_size == 1;
    size_t bytes = 0;
    for (const struct hm_held_matrix *held = inputs->held; held; held = held->next) {
        const hm_pool *const pools[] = {&held->matrix.values, &held->matrix.texts};
        for (size_t i = 0; i < HM_COUNT(pools); i++)
            if ((alone || pools[i]->window) == once_a_node) bytes += pools[i]->size;
        if (held->matrix.disk && !once_a_node) bytes += hm_disk_bytes(held->matrix.disk);
    }
    return bytes;
}

void hm_inputs_free(hm_inputs *inputs) {
    for (; inputs->held; inputs->held = inputs->held->next) hm_matrix_free(&inputs->held->matrix);
}
