#include <inttypes.h>
#include <string.h>

#include "base/files.h"
#include "run/evaluation.h"
#include "run/saved.h"

typedef struct {
    hm_evaluate_options likelihood; /* of which a task has only the seed */
    const hm_job_task *task;        /* or NULL */
} request;

static hm_status evaluate_saved(const hm_context *context, const hm_saved *saved, bool preprocessed,
                                const request *options, hm_error *error) {
    const hm_evaluation evaluation = {
        .job = &saved->job,
        .model = &saved->model,
        .task = options->task,
        .method = options->likelihood.method ? options->likelihood.method : "auto",
        .ais = {options->likelihood.chains, options->likelihood.steps,
                options->likelihood.seed ? *options->likelihood.seed : saved->job.seed},
        .data = saved->data.rows ? &saved->data : NULL,
        .data_name = saved->data_name,
        .preprocessed = preprocessed,
        .file = saved->file,
        .update = saved->snapshot.position.update,
        .directory = saved->folder.evaluations,
        .archive = saved->folder.archive,
    };
    if (evaluation.data && !evaluation.task) HM_TRY(hm_saved_needs_inputs(saved, error));
    HM_TRY(hm_agree(context, hm_evaluation_check(&evaluation, error), error));
    json_t *result = NULL;
    const hm_status status = context->rehearses ? HM_OK : hm_evaluation_run(context, &evaluation, &result, error);
    json_decref(result);
    return status;
}

static hm_status evaluate_one(const hm_context *context, const hm_query *query, const request *options,
                              hm_error *error) {
    hm_saved saved = {0};
    hm_status status = hm_saved_open(context, query, true, &saved, error);
    if (status == HM_OK) status = evaluate_saved(context, &saved, query->preprocessed, options, error);
    hm_saved_close(&saved);
    return status;
}

static hm_status list_archive(hm_arena *arena, const char *run, hm_updates *archived, hm_error *error) {
    if (!hm_is_folder(run)) return hm_fail(error, HM_BAD_INPUT, "%s: --at needs a run folder", run);
    HM_TRY(hm_list_updates(arena, hm_folder_at(arena, run).archive, archived, error));
    return archived->count ? HM_OK : hm_fail(error, HM_BAD_INPUT, "%s: no model has been archived", run);
}

/* Rank 0's listing counts, since a run that is still training adds to the archive. */
static hm_status evaluate_archive(const hm_context *context, hm_arena *arena, const hm_query *query,
                                  const request *options, hm_error *error) {
    hm_updates archived = {0};
    HM_TRY(hm_on_root(context, list_archive(arena, query->run, &archived, error), error));
    hm_cluster_broadcast(&context->cluster, &archived.count, sizeof archived.count);
    for (int i = 0; i < archived.count; i++) {
        hm_query one = *query;
        one.at = archived.items ? hm_format(arena, "%" PRId64, archived.items[i]) : NULL;
        HM_TRY(hm_share_text(context, arena, &one.at, error));
        HM_TRY(evaluate_one(context, &one, options, error));
    }
    return HM_OK;
}

static hm_status evaluate(const hm_context *context, const hm_query *query, const request *options, hm_error *error) {
    if (!query->at || strcmp(query->at, "all") != 0) return evaluate_one(context, query, options, error);
    hm_arena arena = {0};
    const hm_status status = evaluate_archive(context, &arena, query, options, error);
    hm_arena_free(&arena);
    return status;
}

hm_status hm_evaluate(hm_context *context, const hm_query *query, const hm_evaluate_options *options, hm_error *error) {
    return evaluate(context, query, &(request){.likelihood = *options}, error);
}

static hm_status read_task(hm_arena *arena, const hm_task_options *options, hm_job_task *task, hm_error *error) {
    if (options->given.count < 1) return hm_fail(error, HM_BAD_INPUT, "name the inputs that are given, with --given");
    hm_feed labels = {0};
    if (options->labels) HM_TRY(hm_feed_parse(arena, options->labels, &labels, error));
    if (labels.layer) return hm_fail(error, HM_BAD_INPUT, "--labels takes a file, without %s=", labels.layer);
    *task =
        (hm_job_task){options->given, options->target, options->metric, options->layer, options->top, labels.source};
    return HM_OK;
}

hm_status hm_evaluate_task(hm_context *context, const hm_query *query, const hm_task_options *options,
                           hm_error *error) {
    hm_arena arena = {0};
    hm_job_task task;
    hm_status status = hm_agree(context, read_task(&arena, options, &task, error), error);
    if (status == HM_OK) status = evaluate(context, query, &(request){{.seed = options->seed}, &task}, error);
    hm_arena_free(&arena);
    return status;
}
