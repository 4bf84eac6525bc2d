#include "run/evaluation.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/files.h"
#include "evaluate/counts.h"
#include "evaluate/exact.h"
#include "evaluate/independent.h"
#include "evaluate/scorer.h"
#include "run/archive_path.h"
#include "run/inputs.h"
#include "run/keeper.h"
#include "run/task.h"

hm_evaluation hm_evaluation_of_job(const hm_job *job, int index, const hm_model *model, const hm_dataset *splits) {
    const hm_job_evaluation *asked = &job->evaluations[index];
    const bool has_data = asked->split != HM_SPLITS;
    return (hm_evaluation){.job = job,
                           .model = model,
                           .task = asked->task.given.count ? &asked->task : NULL,
                           .method = asked->method,
                           .ais = {asked->chains, asked->steps, job->seed},
                           .data = has_data ? &splits[asked->split] : NULL,
                           .data_name = has_data ? hm_split_names[asked->split] : NULL};
}

/* Under `auto`, asking for chains or steps is asking for AIS. */
static bool is_exact(const hm_evaluation *evaluation) {
    if (strcmp(evaluation->method, "auto") != 0) return strcmp(evaluation->method, "exact") == 0;
    return !evaluation->ais.chains && !evaluation->ais.steps &&
           hm_exact_log2_cost(hm_model_machine(evaluation->model)) <= HM_EXACT_QUICK;
}

static bool asks_for_path(const hm_evaluation *evaluation) { return strcmp(evaluation->method, "path") == 0; }

/* Why a model has no training path to anneal along; or NULL. */
static const char *path_obstacle(const hm_model *model) {
    return hm_model_layer_with_lengths(model) >= 0 ? "replicated_softmax units"
           : model->directed                       ? "a belief network"
                                                   : NULL;
}

static hm_status find_path(hm_arena *arena, const hm_evaluation *evaluation, hm_archive_path *found, hm_error *error) {
    *found = (hm_archive_path){0};
    if (evaluation->task) return HM_OK;
    const bool falls_back = strcmp(evaluation->method, "auto") == 0 && !is_exact(evaluation);
    const bool takes = (falls_back || asks_for_path(evaluation)) && !path_obstacle(evaluation->model);
    HM_TRY(hm_archive_path_find(arena, takes ? evaluation->archive : NULL, evaluation->update, found, error));
    found->path.is_fallback = falls_back;
    if (found->path.count || !asks_for_path(evaluation)) return HM_OK;
    return hm_fail(
        error, HM_BAD_INPUT,
        "%s: the method path needs earlier models in the run's archive; train with `checkpoint.archive` set to "
        "a twentieth of the updates or so, or use the method ais",
        evaluation->file);
}

static hm_status prepare_task(hm_arena *arena, const hm_evaluation *evaluation, hm_task *task, hm_error *error) {
    return hm_task_prepare(arena, evaluation->job, evaluation->model, evaluation->data, evaluation->task, task, error);
}

/* Of the rows, and of a task on them. */
static hm_status fingerprint_of(const hm_evaluation *evaluation, uint64_t *fingerprint, hm_error *error) {
    *fingerprint = evaluation->data ? hm_dataset_fingerprint(evaluation->data) : 0;
    if (!evaluation->task) return HM_OK;
    hm_arena scratch = {0};
    hm_task task;
    const hm_status status = prepare_task(&scratch, evaluation, &task, error);
    if (status == HM_OK) *fingerprint = hm_task_fingerprint(&task);
    hm_arena_free(&scratch);
    return status;
}

hm_status hm_evaluation_check(const hm_evaluation *evaluation, hm_error *error) {
    if (evaluation->task) return fingerprint_of(evaluation, &(uint64_t){0}, error);
    const char *method = evaluation->method;
    const hm_ais_settings *ais = &evaluation->ais;
    if (strcmp(method, "auto") != 0 && strcmp(method, "exact") != 0 && strcmp(method, "ais") != 0 &&
        !asks_for_path(evaluation))
        return hm_fail(error, HM_BAD_INPUT, "the method is auto, exact, ais or path, not \"%s\"", method);
    HM_TRY(hm_model_needs_energy(evaluation->model, "a likelihood", error));
    if (asks_for_path(evaluation) && path_obstacle(evaluation->model))
        return hm_fail(error, HM_BAD_INPUT, "the method path does not take %s; use the method ais",
                       path_obstacle(evaluation->model));
    if (is_exact(evaluation) && (ais->chains || ais->steps))
        return hm_fail(error, HM_BAD_INPUT, "the exact method has no chains or steps");
    if (is_exact(evaluation)) HM_TRY(hm_exact_check(hm_model_machine(evaluation->model), error));
    if (ais->chains < 0 || ais->chains == 1 || ais->chains > HM_AIS_MOST_CHAINS)
        return hm_fail(error, HM_BAD_INPUT, "AIS takes 2 to %" PRId64 " chains", HM_AIS_MOST_CHAINS);
    if (ais->steps < 0 || ais->steps > HM_AIS_MOST_STEPS)
        return hm_fail(error, HM_BAD_INPUT, "AIS takes 1 to %" PRId64 " steps", HM_AIS_MOST_STEPS);
    return evaluation->data ? hm_check_likelihood_exists(evaluation->model, evaluation->data, error) : HM_OK;
}

static json_t *result_of_annealing(const hm_estimate *estimate) {
    return json_pack("{ss so* sI sI s{so so so so so so so sb sb ss*}}", "method", estimate->models ? "path" : "ais",
                     "models", estimate->models ? json_integer(estimate->models) : NULL, "chains",
                     (json_int_t)estimate->chains, "steps", (json_int_t)estimate->steps, "log_z", "value",
                     hm_json_number(estimate->value), "low", hm_json_number(estimate->low), "high",
                     hm_json_number(estimate->high), "effective_chains", hm_json_number(estimate->effective_chains),
                     "reverse", hm_json_number(estimate->reverse), "reverse_effective_chains",
                     hm_json_number(estimate->reverse_effective_chains), "unexplained",
                     hm_json_number(estimate->unexplained), "misses_a_mode", estimate->misses_a_mode, "converged",
                     !estimate->doubt, "doubt", estimate->doubt);
}

static json_t *result_of_summing(double log_z) {
    return json_pack("{ss s{so so so sb}}", "method", "exact", "log_z", "value", hm_json_number(log_z), "low",
                     hm_json_number(log_z), "high", hm_json_number(log_z), "converged", true);
}

static hm_status check_log_z(const hm_evaluation *evaluation, double log_z, hm_error *error) {
    if (isfinite(log_z)) return HM_OK;
    return hm_fail(error, HM_FAILED, "%s: log Z overflows: the parameters are too large", evaluation->file);
}

static hm_status check_rows(const hm_context *context, const hm_evaluation *evaluation, hm_average weight,
                            hm_error *error) {
    if (weight.count && !isfinite(weight.value))
        return hm_fail(error, HM_BAD_INPUT, "%s: a row's free energy overflows", evaluation->data_name);
    if (evaluation->data && !weight.count)
        hm_note(context, "%s: every row lacks a value, so none has a likelihood", evaluation->data_name);
    return HM_OK;
}

/* A density is in the files' own units, if every input's preprocessing can be inverted. Otherwise this is NaN. */
static double log_jacobian(const hm_evaluation *evaluation) {
    return evaluation->preprocessed ? NAN : hm_model_log_jacobian(evaluation->model);
}

static json_t *result_of_rows(const hm_evaluation *evaluation, hm_average weight, double log_z) {
    const hm_model *model = evaluation->model;
    const double jacobian = log_jacobian(evaluation);
    const int64_t left_out = evaluation->data->rows - weight.count;
    return json_pack(
        "{so so sI sb so* ss*}", "value", hm_json_number(weight.value - log_z + (isnan(jacobian) ? 0 : jacobian)),
        "standard_error", hm_json_number(weight.standard_error), "rows", (json_int_t)weight.count, "is_bound",
        !hm_model_has_free_energy(model), "incomplete_rows", left_out ? json_integer(left_out) : NULL, "space",
        !hm_model_is_continuous(model, HM_VISIBLE) ? NULL
        : isnan(jacobian)                          ? "preprocessed"
                                                   : "file");
}

static hm_status compute(const hm_context *context, hm_arena *arena, const hm_evaluation *evaluation,
                         const char *progress_file, json_t **result, hm_error *error) {
    const hm_cluster *cluster = &context->cluster;
    hm_keeper keeper = hm_keeper_new(context, progress_file, evaluation->job->checkpoint.every.seconds);
    hm_estimate estimate = {0};
    hm_average weight = {0};
    if (evaluation->data)
        HM_TRY(hm_mean_log_weight(cluster, evaluation->model, evaluation->data, evaluation->job->data_seed, &weight,
                                  error));
    HM_TRY(check_rows(context, evaluation, weight, error));
    if (is_exact(evaluation)) {
        HM_TRY(
            hm_exact_log_z(cluster, hm_model_machine(evaluation->model), &keeper.supervisor, &estimate.value, error));
        *result = result_of_summing(estimate.value);
    } else {
        const bool bounds = weight.count && !hm_model_is_continuous(evaluation->model, HM_VISIBLE);
        hm_archive_path archive;
        HM_TRY(hm_agree(context, find_path(arena, evaluation, &archive, error), error));
        HM_TRY(hm_archive_path_share(context, arena, &archive, error));
        HM_TRY(hm_ais_log_z_along(cluster, hm_model_machine(evaluation->model), &archive.path, evaluation->data,
                                  bounds ? weight.largest : -INFINITY, evaluation->ais, &keeper.supervisor, &estimate,
                                  error));
        *result = result_of_annealing(&estimate);
    }
    HM_TRY(check_log_z(evaluation, estimate.value, error));
    if (weight.count)
        json_object_set_new(*result, "log_likelihood", result_of_rows(evaluation, weight, estimate.value));
    return HM_OK;
}

static json_t *result_by_length(const hm_count_likelihood *found) {
    json_t *list = json_array();
    for (int64_t i = 0; i < found->lengths.count; i++) {
        const hm_estimate *each = &found->estimates[i];
        json_array_append_new(list, json_pack("{si sI so so so sb sb}", "length", found->lengths.values[i], "rows",
                                              (json_int_t)found->lengths.rows[i], "value", hm_json_number(each->value),
                                              "low", hm_json_number(each->low), "high", hm_json_number(each->high),
                                              "misses_a_mode", each->misses_a_mode, "converged", !each->doubt));
    }
    return list;
}

static hm_status compute_for_counts(const hm_context *context, hm_arena *arena, const hm_evaluation *evaluation,
                                    const char *progress_file, json_t **result, hm_error *error) {
    hm_keeper keeper = hm_keeper_new(context, progress_file, evaluation->job->checkpoint.every.seconds);
    hm_count_likelihood found = {evaluation->model, evaluation->data, evaluation->job->data_seed, is_exact(evaluation),
                                 .ais = evaluation->ais};
    HM_TRY(hm_evaluate_counts(arena, &context->cluster, &keeper.supervisor, &found, error));
    HM_TRY(check_log_z(evaluation, found.log_z.value, error));
    HM_TRY(check_rows(context, evaluation, found.weight, error));
    *result = found.exact ? result_of_summing(found.log_z.value) : result_of_annealing(&found.log_z);
    if (found.weight.count) {
        json_t *likelihood = result_of_rows(evaluation, found.weight, found.log_z.value);
        json_object_set_new(likelihood, "words", json_integer(found.words));
        if (!isnan(found.perplexity)) json_object_set_new(likelihood, "perplexity", hm_json_number(found.perplexity));
        json_object_set_new(*result, "log_likelihood", likelihood);
    }
    json_object_set_new(*result, "by_length", result_by_length(&found));
    return HM_OK;
}

static hm_status compute_for_task(const hm_context *context, hm_arena *arena, const hm_evaluation *evaluation,
                                  json_t **result, hm_error *error) {
    hm_task task;
    HM_TRY(hm_agree(context, prepare_task(arena, evaluation, &task, error), error));
    HM_TRY(hm_check_same_everywhere(context, hm_task_fingerprint(&task), "labels", error));
    return hm_task_measure(context, arena, &task, evaluation->ais.seed, result, error);
}

static hm_status add_independent(const hm_context *context, const hm_evaluation *evaluation, json_t *likelihood,
                                 hm_error *error) {
    const double jacobian = log_jacobian(evaluation);
    double value = NAN;
    HM_TRY(hm_independent_likelihood(&context->cluster, evaluation->model, evaluation->data, evaluation->job->data_seed,
                                     &value, error));
    if (likelihood && isfinite(value))
        json_object_set_new(likelihood, "independent", hm_json_number(value + (isnan(jacobian) ? 0 : jacobian)));
    return HM_OK;
}

/* DIRECTORY/DIGEST-METHOD-SETTINGS, to which .json is added for the result and .h5 for progress. */
static hm_status stem_of(hm_arena *arena, const hm_evaluation *evaluation, const char **stem, hm_error *error) {
    uint64_t digest = 0, fingerprint = 0;
    HM_TRY(hm_model_digest(evaluation->model, &digest, error));
    HM_TRY(fingerprint_of(evaluation, &fingerprint, error));
    const hm_ais_settings *ais = &evaluation->ais;
    const char *settings =
        hm_format(arena, "%s %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRIu64 " %d", hm_version(), ais->chains,
                  ais->steps, ais->seed, evaluation->job->data_seed, fingerprint, evaluation->preprocessed);
    hm_archive_path archive;
    HM_TRY(find_path(arena, evaluation, &archive, error));
    if (archive.path.count)
        settings = hm_format(arena, "%s %s %" PRIu64, settings, evaluation->method,
                             XXH3_64bits(archive.updates, (size_t)archive.path.count * sizeof *archive.updates));
    *stem = hm_format(arena, "%s/%016" PRIx64 "-%s-%016" PRIx64, evaluation->directory, digest,
                      evaluation->task       ? "task"
                      : is_exact(evaluation) ? "exact"
                                             : "ais",
                      XXH3_64bits(settings, strlen(settings)));
    return hm_arena_check(arena, error);
}

/* Leaves it NULL if the directory cannot be written, as with somebody else's run. */
static hm_status find_stem(const hm_context *context, hm_arena *arena, const hm_evaluation *evaluation,
                           const char **stem, hm_error *error) {
    const char *directory = evaluation->directory;
    if (!directory) return HM_OK;
    const hm_status made = hm_make_folder(directory, error);
    if (made == HM_FAILED) return made;
    if (hm_evaluation_is_kept(evaluation) || access(directory, W_OK) == 0)
        return stem_of(arena, evaluation, stem, error);
    hm_note(context, "%s cannot be written, so this evaluation will not be kept", directory);
    return HM_OK;
}

static json_t *checksum_of(const json_t *result) {
    char *text = json_dumps(result, JSON_COMPACT | JSON_SORT_KEYS);
    json_t *checksum = text ? json_sprintf("%016" PRIx64, XXH3_64bits(text, strlen(text))) : NULL;
    free(text);
    return checksum;
}

/* NULL if the file is missing, damaged or edited. */
static json_t *load_result(const char *path) {
    json_t *result = json_load_file(path, 0, NULL), *stated = json_incref(json_object_get(result, "xxh3"));
    json_object_del(result, "xxh3");
    json_t *actual = checksum_of(result);
    const bool sound = json_equal(stated, actual);
    json_decref(stated);
    json_decref(actual);
    if (!sound) json_decref(result);
    return sound ? result : NULL;
}

bool hm_evaluation_is_kept(const hm_evaluation *evaluation) {
    hm_arena arena = {0};
    hm_error ignored;
    const char *stem = NULL;
    json_t *result =
        stem_of(&arena, evaluation, &stem, &ignored) == HM_OK ? load_result(hm_format(&arena, "%s.json", stem)) : NULL;
    const bool kept = result;
    json_decref(result);
    hm_arena_free(&arena);
    return kept;
}

static hm_status keep_result(hm_arena *arena, json_t *result, bool known, const char *stem, hm_error *error) {
    if (!known) {
        json_t *sealed = json_copy(result);
        json_object_set_new(sealed, "xxh3", checksum_of(result));
        HM_TRY(hm_json_write(hm_format(arena, "%s.json", stem), sealed, error));
    }
    const char *progress = hm_format(arena, "%s.h5", stem);
    if (hm_exists(progress)) unlink(progress);
    return HM_OK;
}

static hm_status obtain(const hm_context *context, hm_arena *arena, const hm_evaluation *evaluation, json_t **result,
                        hm_error *error) {
    const char *stem = NULL;
    /* A path that is missing is refused before anything is written. */
    HM_TRY(hm_on_root(context, find_path(arena, evaluation, &(hm_archive_path){0}, error), error));
    HM_TRY(hm_on_root(context, find_stem(context, arena, evaluation, &stem, error), error));
    HM_TRY(hm_share_text(context, arena, &stem, error));
    if (stem && hm_is_root(context)) *result = load_result(hm_format(arena, "%s.json", stem));
    bool known = *result;
    hm_cluster_broadcast(&context->cluster, &known, sizeof known);
    const char *progress_file = stem ? hm_format(arena, "%s.h5", stem) : NULL;
    if (!known && evaluation->task)
        HM_TRY(compute_for_task(context, arena, evaluation, result, error));
    else if (!known && hm_model_layer_with_lengths(hm_model_machine(evaluation->model)) >= 0)
        HM_TRY(compute_for_counts(context, arena, evaluation, progress_file, result, error));
    else if (!known)
        HM_TRY(compute(context, arena, evaluation, progress_file, result, error));
    if (!known && evaluation->data && !evaluation->task)
        HM_TRY(add_independent(context, evaluation, json_object_get(*result, "log_likelihood"), error));
    json_object_set_new(*result, "model", hm_json_path(evaluation->file));
    json_object_set_new(*result, "update", json_integer(evaluation->update));
    if (evaluation->data) json_object_set_new(*result, "data", hm_json_path(evaluation->data_name));
    hm_describer *describe = evaluation->task ? hm_describe_task : hm_describe_evaluation;
    HM_TRY(hm_on_root(context, hm_deliver(context, json_incref(*result), describe, error), error));
    return stem ? hm_on_root(context, keep_result(arena, *result, known, stem, error), error) : HM_OK;
}

hm_status hm_evaluation_run(const hm_context *context, const hm_evaluation *evaluation, json_t **result,
                            hm_error *error) {
    hm_arena arena = {0};
    json_t *found = NULL;
    const hm_status status = obtain(context, &arena, evaluation, &found, error);
    json_decref(evaluation->task ? found : *result);
    if (!evaluation->task) *result = found;
    hm_arena_free(&arena);
    return status;
}

/* What the kept results say of one log Z. An exact sum has no steps, and nothing refutes it. */
typedef struct {
    double value, width;
    int64_t steps, refuted_steps;
} knowledge;

static void learn(knowledge *known, const json_t *estimate, int64_t steps) {
    const double width = hm_json_get_number(estimate, "high") - hm_json_get_number(estimate, "low");
    if (json_is_true(json_object_get(estimate, "misses_a_mode")))
        known->refuted_steps = hm_max(known->refuted_steps, steps);
    if (json_is_true(json_object_get(estimate, "converged")) && width < known->width)
        *known =
            (knowledge){hm_json_get_number(estimate, "value"), width, steps ? steps : INT64_MAX, known->refuted_steps};
}

static void learn_from_file(const char *path, const hm_lengths *lengths, knowledge *known) {
    json_t *result = load_result(path), *estimate = NULL;
    /* The path finds modes that any length of plain AIS misses. */
    const int64_t steps =
        hm_json_get_integer(result, "steps") + (json_object_get(result, "models") ? HM_AIS_MOST_STEPS : 0);
    size_t i = 0;
    if (!lengths) learn(known, json_object_get(result, "log_z"), steps);
    json_array_foreach (json_object_get(result, "by_length"), i, estimate) {
        const int64_t place = lengths ? hm_lengths_find(lengths, hm_json_get_integer(estimate, "length")) : -1;
        if (place >= 0) learn(&known[place], estimate, steps);
    }
    json_decref(result);
}

hm_status hm_known_log_z(const char *directory, const hm_model *model, const hm_lengths *lengths, double *log_z,
                         hm_error *error) {
    uint64_t digest = 0;
    char prefix[32], path[PATH_MAX];
    const int64_t count = lengths ? lengths->count : 1;
    HM_TRY(hm_model_digest(model, &digest, error));
    snprintf(prefix, sizeof prefix, "%016" PRIx64 "-", digest);
    hm_arena scratch = {0};
    knowledge *known = HM_NEW(&scratch, knowledge, count);
    if (!known) return hm_out_of_memory(error);
    for (int64_t i = 0; i < count; i++) known[i] = (knowledge){NAN, INFINITY, INT64_MAX, 0};
    DIR *listing = directory ? opendir(directory) : NULL;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (strncmp(entry->d_name, prefix, strlen(prefix)) != 0 || !hm_ends_with(entry->d_name, ".json")) continue;
        snprintf(path, sizeof path, "%s/%s", directory, entry->d_name);
        learn_from_file(path, lengths, known);
    }
    if (listing) closedir(listing);
    for (int64_t i = 0; i < count; i++) log_z[i] = known[i].refuted_steps >= known[i].steps ? NAN : known[i].value;
    hm_arena_free(&scratch);
    return HM_OK;
}
