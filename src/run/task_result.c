/* Measures a task. The ranks share the rows, and each then averages all their scores in order. */
#include <math.h>
#include <string.h>

#include "evaluate/errors.h"
#include "evaluate/layer_rows.h"
#include "evaluate/retrieval.h"
#include "evaluate/scorer.h"
#include "run/task.h"

typedef struct {
    const hm_context *context;
    hm_arena *arena;
    const hm_task *task;
    int64_t seed;
    json_t *result;
    /* For the work in hand: */
    hm_layer_rows prediction, truth;
    float *predicted, *known; /* a slab of each */
    const float *usual;       /* a row that stands for every prediction; or NULL */
    int64_t *places;
    hm_embedding queries;
    hm_retriever *retriever;
} measurement;

/* Local, for at most HM_SLAB_ROWS rows. */
typedef hm_status slab_work(measurement *self, hm_range rows, void *out, hm_error *error);

/* Fills `all` on every rank. */
static hm_status share_out(measurement *self, slab_work *work, size_t row_bytes, void *all, hm_error *error) {
    const hm_context *context = self->context;
    const hm_cluster *cluster = &context->cluster;
    const int64_t total = self->task->data->rows, round_rows = (int64_t)HM_SLAB_ROWS * cluster->size;
    void *mine = hm_alloc(self->arena, HM_SLAB_ROWS, row_bytes);
    HM_TRY(hm_agree(context, all ? hm_arena_check(self->arena, error) : hm_out_of_memory(error), error));
    for (int64_t first = 0; first < total; first += round_rows) {
        const int64_t count = hm_min(round_rows, total - first);
        const hm_range share = hm_cluster_share(cluster, count);
        hm_status status = work(self, (hm_range){first + share.first, share.count}, mine, error);
        if (status == HM_OK && hm_wants_to_stop(context) && first + count < total)
            status = hm_fail(error, HM_STOPPED, "stopped; this task will be measured from its start");
        HM_TRY(hm_agree(context, status, error));
        hm_cluster_join(cluster, mine, (char *)all + (size_t)first * row_bytes, count, row_bytes);
        hm_show_progress(context, &(hm_progress){"evaluate", first + count, total, ""});
    }
    return HM_OK;
}

/* Puts the mean of a score for each row in `figures`. */
static hm_status average(measurement *self, slab_work *score, json_t *figures, hm_error *error) {
    const hm_dataset *data = self->task->data;
    double *scores = HM_NEW(self->arena, double, data->rows);
    hm_average mean = {0};
    HM_TRY(share_out(self, score, sizeof *scores, scores, error));
    HM_TRY(hm_agree(self->context, hm_average_rows(data, scores, &mean, error), error));
    if (!mean.count || isnan(mean.value))
        return hm_fail(error, HM_BAD_INPUT, "no row with any weight can be scored for %s",
                       hm_metric_names[self->task->metric]);
    json_object_update_new(figures, json_pack("{so so sI sI}", "value", hm_json_number(mean.value), "standard_error",
                                              hm_json_number(mean.standard_error), "rows", (json_int_t)mean.count,
                                              "left_out", (json_int_t)(data->rows - mean.count)));
    return HM_OK;
}

static double score_row(measurement *self, float *predicted, const float *truth) {
    const hm_task *task = self->task;
    const hm_layer *target = &task->model->layers[task->target];
    if (task->metric == HM_CLASSIFICATION) return hm_classification_error(target, predicted, truth);
    if (task->metric == HM_PRECISION) return hm_precision(target, predicted, truth, task->top, self->places);
    return hm_fill_in_error(target, predicted, truth);
}

static hm_status score_predictions(measurement *self, hm_range rows, void *out, hm_error *error) {
    const int64_t size = self->task->model->layers[self->task->target].size;
    double *scores = out;
    HM_TRY(hm_layer_rows_read(&self->truth, rows, self->known, error));
    if (!self->usual) HM_TRY(hm_layer_rows_read(&self->prediction, rows, self->predicted, error));
    for (int64_t r = 0; r < rows.count; r++) {
        float *predicted = self->predicted + r * size;
        if (self->usual) memcpy(predicted, self->usual, (size_t)size * sizeof *predicted);
        const bool is_asked = hm_row_shows_anything(&self->task->given, rows.first + r);
        scores[r] = is_asked ? score_row(self, predicted, self->known + r * size) : NAN;
    }
    return HM_OK;
}

static void note_method(const measurement *self) {
    const char *method = self->prediction.predictor ? hm_predictor_method(self->prediction.predictor) : NULL;
    if (method) json_object_set_new(self->result, "inference", json_string(method));
}

/* The baseline predicts the training rows' mean. */
static hm_status measure_predictions(measurement *self, hm_error *error) {
    hm_arena *arena = self->arena;
    const hm_task *task = self->task;
    const hm_layer *target = &task->model->layers[task->target];
    float *usual = HM_NEW(arena, float, target->size);
    self->prediction = hm_layer_rows_predicted(arena, task->model, &task->given, task->target, self->seed);
    self->truth = hm_layer_rows_given(arena, task->model, task->data, task->target);
    self->predicted = HM_NEW(arena, float, (HM_SLAB_ROWS * target->size));
    self->known = HM_NEW(arena, float, (HM_SLAB_ROWS * target->size));
    self->places = HM_NEW(arena, int64_t, task->top);
    HM_TRY(average(self, score_predictions, self->result, error));
    note_method(self);
    if (!target->data_mean.data) return HM_OK;
    hm_buffer_read(&target->data_mean, (hm_range){0, 1}, usual);
    hm_data_to_values(target, usual);
    self->usual = usual;
    json_object_set_new(self->result, "baseline", json_object());
    return average(self, score_predictions, json_object_get(self->result, "baseline"), error);
}

static hm_status read_classes(measurement *self, hm_range rows, void *out, hm_error *error) {
    const hm_task *task = self->task;
    float *classes = out;
    if (task->labels) {
        for (int64_t r = 0; r < rows.count; r++)
            classes[r] = task->labels[hm_dataset_record(task->data, rows.first + r)];
        return HM_OK;
    }
    const int64_t states = task->model->layers[task->label_input].size;
    HM_TRY(hm_layer_rows_read(&self->truth, rows, self->known, error));
    for (int64_t r = 0, state = 0; r < rows.count; r++)
        classes[r] = hm_find_largest(self->known + r * states, states, 1, &state) ? (float)state : NAN;
    return HM_OK;
}

static hm_status read_vectors(measurement *self, hm_range rows, void *out, hm_error *error) {
    return hm_layer_rows_read(&self->prediction, rows, out, error);
}

/* Of the rows as the inputs of `side` show them. Its vectors are already allocated. */
static hm_status embed(measurement *self, const hm_dataset *side, hm_embedding *embedding, int64_t *count,
                       hm_error *error) {
    const hm_task *task = self->task;
    double *mean = HM_NEW(self->arena, double, embedding->width);
    embedding->classes = HM_NEW(self->arena, float, side->rows);
    self->prediction = hm_layer_rows_predicted(self->arena, task->model, side, task->layer, self->seed);
    HM_TRY(share_out(self, read_classes, sizeof(float), embedding->classes, error));
    HM_TRY(share_out(self, read_vectors, (size_t)embedding->width * sizeof(float), embedding->vectors, error));
    *count = hm_embedding_normalise(embedding, side, mean);
    note_method(self);
    return HM_OK;
}

static hm_status score_queries(measurement *self, hm_range rows, void *out, hm_error *error) {
    (void)error;
    hm_average_precisions(self->retriever, &self->queries, rows, out);
    return HM_OK;
}

/* The retriever copies the items' vectors, so those of the queries can take their place. */
static hm_status measure_retrieval(measurement *self, hm_error *error) {
    hm_arena *arena = self->arena;
    const hm_task *task = self->task;
    const hm_layer *layers = task->model->layers;
    const int64_t width = layers[task->layer].size;
    if (!task->labels) {
        self->truth = hm_layer_rows_given(arena, task->model, task->data, task->label_input);
        self->known = HM_NEW(arena, float, (HM_SLAB_ROWS * layers[task->label_input].size));
    }
    hm_embedding items = self->queries =
        (hm_embedding){HM_NEW(arena, float, (task->data->rows * width)), .width = width};
    int64_t count = 0;
    HM_TRY(embed(self, &task->wanted, &items, &count, error));
    json_object_update_new(self->result,
                           json_pack("{ss sI}", "layer", layers[task->layer].name, "items", (json_int_t)count));
    self->retriever = hm_retriever_new(arena, task->data, &items);
    HM_TRY(embed(self, &task->given, &self->queries, &count, error));
    return average(self, score_queries, self->result, error);
}

hm_status hm_task_measure(const hm_context *context, hm_arena *arena, const hm_task *task, int64_t seed,
                          json_t **result, hm_error *error) {
    const hm_layer *layers = task->model->layers;
    json_t *given = json_array();
    for (int i = 0; i < task->model->layer_count; i++)
        if (task->given.matrices[i]) json_array_append_new(given, json_string(layers[i].name));
    *result = json_pack("{ss so ss so*}", "metric", hm_metric_names[task->metric], "given", given, "target",
                        layers[task->target].name, "top", task->top ? json_integer(task->top) : NULL);
    measurement self = {context, arena, task, seed, .result = *result};
    hm_watch_deadline(context);
    return (task->metric == HM_RETRIEVAL ? measure_retrieval : measure_predictions)(&self, error);
}
