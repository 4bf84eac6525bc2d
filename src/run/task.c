#include "run/task.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "base/word_list.h"
#include "data/splits.h"
#include "evaluate/errors.h"
#include "evaluate/layer_rows.h"
#include "job/words.h"

/* Among the first `count` layers, which are all of a `kind`. */
static hm_status find_layer(hm_arena *arena, const hm_model *model, int count, const char *kind, const char *name,
                            int *layer, hm_error *error) {
    *layer = hm_model_find_layer(model, name);
    if (*layer >= 0 && *layer < count) return HM_OK;
    hm_words names = {.arena = arena};
    for (int i = 0; i < count; i++) hm_words_add(&names, model->layers[i].name);
    HM_TRY(hm_arena_check(arena, error));
    return hm_fail(error, HM_BAD_INPUT, "\"%s\" is not %s of the model; expected %s", name, kind,
                   hm_words_join(arena, names.items));
}

/* The input with `role: label` that the data `apart` lacks; -1 unless there is exactly one. */
static int only_label(const hm_job *job, const hm_dataset *apart) {
    int found = -1, count = 0;
    for (int i = 0; i < job->pathway_count; i++)
        if (job->pathways[i].is_label && !(apart && apart->matrices[i])) found = i, count++;
    return count == 1 ? found : -1;
}

static hm_status needs_rows(const hm_task *task, int input, hm_error *error) {
    if (task->data->matrices[input]) return HM_OK;
    const char *name = task->model->layers[input].name;
    return hm_fail(error, HM_BAD_INPUT, "the rows lack \"%s\"; add --data %s=FILE", name, name);
}

static hm_status choose_inputs(hm_arena *arena, const hm_job *job, const hm_job_task *asked, hm_task *task,
                               hm_error *error) {
    const hm_model *model = task->model;
    const hm_matrix **given = HM_NEW(arena, const hm_matrix *, model->layer_count);
    const hm_matrix **wanted = HM_NEW(arena, const hm_matrix *, model->layer_count);
    if (!given || !wanted) return hm_out_of_memory(error);
    task->given = task->wanted = *task->data;
    task->given.matrices = given;
    task->wanted.matrices = wanted;
    for (int i = 0, input = 0; i < asked->given.count; i++) {
        HM_TRY(find_layer(arena, model, job->pathway_count, "an input", asked->given.items[i], &input, error));
        HM_TRY(needs_rows(task, input, error));
        if (given[input]) return hm_fail(error, HM_BAD_INPUT, "\"%s\" is given twice", asked->given.items[i]);
        given[input] = task->data->matrices[input];
    }
    task->target = only_label(job, &task->given);
    if (asked->target)
        HM_TRY(find_layer(arena, model, job->pathway_count, "an input", asked->target, &task->target, error));
    if (task->target < 0)
        return hm_fail(error, HM_BAD_INPUT,
                       "name the target; the default needs exactly one input with `role: label` that is not given");
    if (given[task->target]) return hm_fail(error, HM_BAD_INPUT, "the target \"%s\" is also given", asked->target);
    wanted[task->target] = task->data->matrices[task->target];
    return needs_rows(task, task->target, error);
}

static bool are_reals(const hm_layer *layer) { return layer->units->form == HM_REALS; }

static hm_metric usual_metric(const hm_layer *target) {
    if (target->units->are_grouped) return HM_CLASSIFICATION;
    return target->units->form == HM_BITS || target->units->have_lengths ? HM_PRECISION : HM_FILL_IN;
}

static hm_status choose_metric(hm_arena *arena, const hm_job_task *asked, hm_task *task, hm_error *error) {
    const hm_layer *target = &task->model->layers[task->target];
    const int metric = asked->metric ? hm_word_index(hm_metric_names, asked->metric) : (int)usual_metric(target);
    if (metric < 0)
        return hm_fail(error, HM_BAD_INPUT, "the metric is %s, not \"%s\"", hm_words_join(arena, hm_metric_names),
                       asked->metric);
    task->metric = metric;
    const char *idle = asked->top && metric != HM_PRECISION           ? "top"
                       : asked->layer && metric != HM_RETRIEVAL       ? "layer"
                       : asked->labels.file && metric != HM_RETRIEVAL ? "labels"
                                                                      : NULL;
    if (idle) return hm_fail(error, HM_BAD_INPUT, "`%s` has no effect on the metric %s", idle, hm_metric_names[metric]);
    if ((metric == HM_CLASSIFICATION && !target->units->are_grouped) ||
        (metric == HM_PRECISION && (target->units->are_grouped || are_reals(target))))
        return hm_fail(error, HM_BAD_INPUT, "%s has no meaning for the %s units of \"%s\"; the nearest metric is %s",
                       hm_metric_names[metric], target->units->name, target->name,
                       hm_metric_names[usual_metric(target)]);
    return HM_OK;
}

static hm_status choose_top(const hm_job_task *asked, hm_task *task, hm_error *error) {
    const hm_layer *target = &task->model->layers[task->target];
    const hm_matrix *matrix = task->data->matrices[task->target];
    if (hm_is_of_probabilities(matrix->domain) && !hm_dataset_is_binary(task->data, task->target))
        return hm_fail(error, HM_BAD_INPUT,
                       "precision needs 0s and 1s, but \"%s\" has values in between; the nearest metric is fill_in",
                       target->name);
    task->top = asked->top ? asked->top : hm_min(HM_USUAL_TOP, target->size);
    if (task->top >= 1 && task->top <= target->size) return HM_OK;
    return hm_fail(error, HM_BAD_INPUT, "`top` is from 1 to the %" PRId64 " units of \"%s\"", target->size,
                   target->name);
}

static hm_status choose_labels(hm_arena *arena, const hm_job *job, const hm_job_task *asked, hm_task *task,
                               hm_error *error) {
    if (asked->labels.file) {
        float *labels = HM_NEW(arena, float, task->data->records);
        if (!labels) return hm_out_of_memory(error);
        task->labels = labels;
        return hm_labels_read(&asked->labels, task->data, task->data->records, true, labels, error);
    }
    task->label_input = only_label(job, NULL);
    const hm_layer *input = task->label_input < 0 ? NULL : &task->model->layers[task->label_input];
    if (input && input->units->are_grouped && hm_layer_sites(input) == 1)
        return needs_rows(task, task->label_input, error);
    return hm_fail(error, HM_BAD_INPUT,
                   "retrieval needs a class for each row: give `labels` a file, or have one softmax input of one "
                   "column with `role: label`");
}

/* Queries and items need not be in the same rows. */
static hm_status check_some_row_counts(const hm_task *task, hm_error *error) {
    bool any_given = false, any_target = false;
    for (int64_t row = 0; row < task->data->rows; row++) {
        const bool pools = task->metric == HM_RETRIEVAL;
        any_given = (pools && any_given) || hm_row_shows_anything(&task->given, row);
        any_target = (pools && any_target) || hm_row_shows_anything(&task->wanted, row);
        if (any_given && any_target) return HM_OK;
    }
    return hm_fail(error, HM_BAD_INPUT, "no row has both \"%s\" and something that is given",
                   task->model->layers[task->target].name);
}

hm_status hm_task_prepare(hm_arena *arena, const hm_job *job, const hm_model *model, const hm_dataset *data,
                          const hm_job_task *asked, hm_task *task, hm_error *error) {
    if (!data) return hm_fail(error, HM_BAD_INPUT, "a task needs rows, and the job has no data");
    *task = (hm_task){model, data, .layer = model->layer_count - 1, .label_input = -1};
    HM_TRY(choose_inputs(arena, job, asked, task, error));
    HM_TRY(choose_metric(arena, asked, task, error));
    if (task->metric == HM_PRECISION) HM_TRY(choose_top(asked, task, error));
    if (task->metric == HM_RETRIEVAL) HM_TRY(choose_labels(arena, job, asked, task, error));
    if (asked->layer)
        HM_TRY(find_layer(arena, model, model->layer_count, "a layer", asked->layer, &task->layer, error));
    return check_some_row_counts(task, error);
}

uint64_t hm_task_fingerprint(const hm_task *task) {
    const uint64_t parts[] = {
        hm_dataset_fingerprint(task->data),
        hm_dataset_fingerprint(&task->given),
        task->target,
        task->metric,
        task->top,
        task->layer,
        task->label_input,
        task->labels ? XXH3_64bits(task->labels, (size_t)task->data->records * sizeof *task->labels) : 0,
    };
    return XXH3_64bits(parts, sizeof parts);
}
