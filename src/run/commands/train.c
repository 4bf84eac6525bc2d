/* train and resume. */
#include <inttypes.h>
#include <string.h>

#include "base/files.h"
#include "run/evaluation.h"
#include "run/run.h"

static hm_status evaluate_all(hm_run *run, hm_error *error) {
    const hm_training_plan *plan = &run->plan;
    for (int i = 0; i < plan->job.evaluation_count; i++) {
        hm_evaluation evaluation = hm_evaluation_of_job(&plan->job, i, &plan->model, plan->inputs.splits);
        evaluation.file = run->folder.model;
        evaluation.update = run->position.update;
        evaluation.directory = run->folder.evaluations;
        HM_TRY(hm_evaluation_run(run->context, &evaluation, error));
    }
    return HM_OK;
}

static hm_status train_stages(hm_run *run, hm_error *error) {
    const hm_context *context = run->context;
    const hm_cluster *cluster = &context->cluster;
    const hm_training_plan *plan = &run->plan;
    const int64_t total = hm_planned_updates(plan, plan->job.stage_count);
    if (run->restart) hm_note(context, "resuming from %s", run->restart);
    hm_note(context, "%s: %" PRId64 " parameters, %" PRId64 " updates; %d rank%s of %d thread%s, %s", run->folder.root,
            hm_model_parameter_count(&plan->model), total, cluster->size, cluster->size == 1 ? "" : "s",
            cluster->threads, cluster->threads == 1 ? "" : "s", hm_kernel_name());
    hm_status status = run->stop_after && run->stop_after <= run->position.update ? HM_STOPPED : HM_OK;
    for (int i = 0; status == HM_OK && i < plan->job.stage_count; i++)
        if (run->position.update < hm_planned_updates(plan, i + 1)) status = hm_run_stage(run, i, error);
    if (status != HM_STOPPED) return status;
    if (run->position.update == total) return HM_OK;
    return hm_fail(error, HM_STOPPED, "stopped at update %" PRId64 " of %" PRId64 "; to go on: harmonium resume %s",
                   run->position.update, total, run->folder.root);
}

static hm_status train_to_the_end(hm_run *run, const char *seed_file, hm_error *error) {
    const hm_context *context = run->context;
    HM_TRY(hm_run_open(run, seed_file, error));
    const bool trains = run->position.update < hm_planned_updates(&run->plan, run->plan.job.stage_count);
    if (trains) HM_TRY(train_stages(run, error));
    const bool saves = trains || !run->model_is_current;
    if (saves) HM_TRY(hm_run_save_model(run, run->folder.model, error));
    hm_note(context, saves ? "wrote %s" : "%s is already finished", run->folder.model);
    return evaluate_all(run, error);
}

/* `parsed` is this rank's outcome of reading the job into the run's plan. */
static hm_status run_job(hm_run *run, hm_status parsed, const char *seed_file, hm_error *error) {
    hm_status status = hm_plan_training(run->context, parsed, &run->plan, error);
    if (status == HM_OK) status = train_to_the_end(run, seed_file, error);
    hm_lock_release(run->lock);
    hm_training_plan_free(&run->plan);
    return status;
}

hm_status hm_train(hm_context *context, const hm_job_request *request, hm_error *error) {
    hm_run run = {.context = context, .stop_after = request->stop_after};
    const hm_overrides overrides = {request->overrides.items, request->overrides.count};
    return run_job(&run, hm_job_load(&run.plan.arena, request->path, overrides, &run.plan.job, error), NULL, error);
}

static bool overrides_output(hm_strings overrides) {
    for (int i = 0; i < overrides.count; i++)
        if (strncmp(overrides.items[i], "output=", strlen("output=")) == 0) return true;
    return false;
}

static hm_status read_job_of_folder(hm_training_plan *plan, const hm_job_request *request, hm_error *error) {
    const hm_folder folder = hm_folder_at(&plan->arena, request->path);
    if (!hm_folder_is_run(&folder)) return hm_fail(error, HM_BAD_INPUT, "%s: is not a run folder", request->path);
    if (overrides_output(request->overrides))
        return hm_fail(error, HM_BAD_INPUT,
                       "a run resumes in its own folder; to branch off, resume one of its "
                       "checkpoints with output=FOLDER");
    plan->output = folder.root; /* wherever it has moved */
    return hm_job_load(&plan->arena, folder.job, (hm_overrides){request->overrides.items, request->overrides.count},
                       &plan->job, error);
}

static hm_status read_job_of_file(hm_training_plan *plan, const hm_job_request *request, hm_error *error) {
    hm_snapshot snapshot;
    HM_TRY(hm_snapshot_read(&plan->arena, request->path, &snapshot, error));
    if (!overrides_output(request->overrides))
        return hm_fail(error, HM_BAD_INPUT, "%s: to resume from one file, name a new run folder with output=FOLDER",
                       request->path);
    return hm_job_parse(&plan->arena, snapshot.job.yaml, hm_format(&plan->arena, "%s:/job", request->path),
                        (hm_overrides){request->overrides.items, request->overrides.count}, &plan->job, error);
}

hm_status hm_resume(hm_context *context, const hm_job_request *request, hm_error *error) {
    hm_run run = {.context = context, .stop_after = request->stop_after};
    if (hm_is_folder(request->path)) return run_job(&run, read_job_of_folder(&run.plan, request, error), NULL, error);
    return run_job(&run, read_job_of_file(&run.plan, request, error), request->path, error);
}
