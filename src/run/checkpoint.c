/* Saving a run's model and state into its folder. */
#include <unistd.h>

#include "report/metrics.h"
#include "run/run.h"

void hm_run_register(hm_run *run, hm_registry *state) {
    hm_register_counter(state, "/state/metrics_bytes", &run->metrics_bytes);
    hm_register(state, (hm_entry){"/state/seconds", hm_vector_shape(1), .values = &run->seconds, .type = HM_FLOAT64});
}

static hm_status save(hm_run *run, const char *path, const hm_model *model, hm_position position,
                      const hm_registry *state, hm_error *error) {
    const hm_training_plan *plan = &run->plan;
    const hm_snapshot snapshot = {.job = plan->job,
                                  .position = position,
                                  .train_fingerprint = plan->train_fingerprint,
                                  .init_fingerprint = plan->init_fingerprint};
    HM_TRY(hm_on_root(run->context, hm_lock_confirm(run->lock, error), error));
    const hm_status status = hm_snapshot_write(&run->context->cluster, path, &snapshot, model, state, error);
    /* A run that took over meanwhile has removed the draft: that is then the cause to report. */
    if (status != HM_OK) HM_TRY(hm_on_root(run->context, hm_lock_confirm(run->lock, error), error));
    return status;
}

hm_status hm_run_save_other(hm_run *run, const char *path, const hm_model *model, hm_position position,
                            hm_error *error) {
    return save(run, path, model, position, NULL, error);
}

hm_status hm_run_save_model(hm_run *run, const char *path, hm_error *error) {
    return save(run, path, &run->plan.model, run->position, NULL, error);
}

hm_status hm_run_archive(hm_run *run, hm_error *error) {
    hm_arena scratch = {0};
    const hm_status status =
        hm_run_save_model(run, hm_file_of_update(&scratch, run->folder.archive, run->position.update), error);
    hm_arena_free(&scratch);
    return status;
}

static hm_status verify_and_prune(hm_arena *scratch, const hm_run *run, const char *path, hm_error *error) {
    hm_updates saved;
    const hm_status verified = hm_snapshot_verify(path, error);
    HM_TRY(hm_lock_confirm(run->lock, error)); /* a disk can stall a save for longer than the lease */
    if (verified != HM_OK) {
        hm_error_prefix(error, "a checkpoint did not read back as it was written");
        return error->status = HM_FAILED;
    }
    HM_TRY(hm_list_updates(scratch, run->folder.checkpoints, &saved, error));
    unlink(run->folder.model); /* that of a shorter job, which the archive also has */
    for (int i = 0; i < saved.count - run->plan.job.checkpoint.keep; i++)
        unlink(hm_file_of_update(scratch, run->folder.checkpoints, saved.items[i]));
    return HM_OK;
}

hm_status hm_run_checkpoint(hm_run *run, const hm_registry *state, hm_error *error) {
    hm_arena scratch = {0};
    const char *path = hm_file_of_update(&scratch, run->folder.checkpoints, run->position.update);
    hm_status status = hm_on_root(run->context, hm_metrics_sync(run->folder.metrics, error), error);
    if (status == HM_OK) status = save(run, path, &run->plan.model, run->position, state, error);
    if (status == HM_OK) status = hm_on_root(run->context, verify_and_prune(&scratch, run, path, error), error);
    if (status == HM_OK) run->last_saved = run->position.update;
    hm_arena_free(&scratch);
    return status;
}
