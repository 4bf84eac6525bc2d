/* train and resume. */
#include <inttypes.h>

#include "run/run.h"

/* state.json is the run's last word on itself, for `harmonium status`. */
static hm_status write_state(const hm_run *run, const char *state, const char *message, json_t *evaluation,
                             hm_error *error) {
    HM_TRY(hm_lock_confirm(run->lock, error));
    const int64_t updates = hm_planned_updates(&run->plan, run->plan.job.stage_count);
    return hm_json_write(run->folder.state,
                         json_pack("{ss sI sI so* sO*}", "state", state, "update", (json_int_t)run->position.update,
                                   "updates", (json_int_t)updates, "message", message ? hm_json_path(message) : NULL,
                                   "evaluation", evaluation),
                         error);
}

static hm_status evaluate_and_finish(hm_run *run, hm_error *error) {
    const hm_context *context = run->context;
    json_t *last = NULL;
    hm_status status = HM_OK;
    for (int i = 0; status == HM_OK && i < run->plan.job.evaluation_count; i++) {
        const hm_evaluation evaluation = hm_run_evaluation(run, i);
        status = hm_on_root(
            context, hm_evaluation_is_kept(&evaluation) ? HM_OK : write_state(run, "evaluating", NULL, last, error),
            error);
        if (status == HM_OK) status = hm_evaluation_run(context, &evaluation, &last, error);
    }
    if (status == HM_OK) status = hm_on_root(context, write_state(run, "finished", NULL, last, error), error);
    json_decref(last);
    return status;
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
    hm_note_data(context, plan);
    HM_TRY(hm_on_root(context, write_state(run, "training", NULL, NULL, error), error));
    hm_watch_deadline(context);
    hm_status status = HM_OK;
    for (int i = 0; status == HM_OK && i < plan->job.stage_count; i++)
        if (run->position.update < hm_planned_updates(plan, i + 1)) status = hm_run_stage(run, i, error);
    if (status != HM_STOPPED) return status;
    if (run->position.update == total) return HM_OK;
    return hm_fail(error, HM_STOPPED, "stopped at update %" PRId64 " of %" PRId64 "; to go on: harmonium resume %s",
                   run->position.update, total, run->folder.root);
}

static hm_status train_to_the_end(hm_run *run, hm_error *error) {
    const bool trains = run->position.update < hm_planned_updates(&run->plan, run->plan.job.stage_count);
    if (trains) HM_TRY(train_stages(run, error));
    const bool saves = trains || !run->model_is_current;
    if (saves) HM_TRY(hm_run_save_model(run, run->folder.model, error));
    hm_note(run->context, saves ? "wrote %s" : "%s is already finished", run->folder.model);
    return evaluate_and_finish(run, error);
}

/* `parsed` is this rank's outcome of reading the job into the run's plan. */
static hm_status run_job(hm_run *run, hm_status parsed, hm_error *error) {
    hm_status status = hm_plan_training(run->context, parsed, &run->plan, error);
    if (status == HM_OK) status = hm_run_open(run, error);
    if (status == HM_OK) {
        status = train_to_the_end(run, error);
        hm_error unwritten; /* as on a full disk, which `error` already tells of */
        if (status != HM_OK && run->lock)
            write_state(run, status == HM_STOPPED ? "stopped" : "failed", error->message, NULL, &unwritten);
    }
    hm_lock_release(run->lock);
    hm_training_plan_free(&run->plan);
    return status;
}

hm_status hm_train(hm_context *context, const hm_job_request *request, hm_error *error) {
    hm_run run = {.context = context, .stop_after = request->stop_after};
    return run_job(&run, hm_plan_read_job(&run.plan, request, error), error);
}

hm_status hm_resume(hm_context *context, const hm_job_request *request, hm_error *error) {
    hm_run run = {.context = context, .stop_after = request->stop_after};
    return run_job(&run, hm_plan_read_run(&run.plan, request, error), error);
}
