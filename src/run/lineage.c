#include "run/lineage.h"

#include <inttypes.h>

#include "learn/trainer.h"
#include "run/migration.h"

hm_status hm_check_same_run(const hm_training_plan *plan, const hm_snapshot *saved, hm_error *error) {
    HM_TRY(hm_job_check_continues(&plan->job, &saved->job, (int)saved->position.stages_begun, error));
    if (plan->init_fingerprint != saved->init_fingerprint)
        return hm_fail(error, HM_BAD_INPUT,
                       "the arrays of `init` or `model.from` are not those that the run started from");
    const hm_dataset *train = &plan->inputs.splits[HM_TRAIN];
    if (saved->train_fingerprint && !hm_is_trained_on(saved, &plan->inputs))
        return hm_fail(error, HM_BAD_INPUT, "data.train: the rows of %s are not those that the run was trained on",
                       train->rows ? train->matrices[0]->path : "no file");
    return HM_OK;
}

static int64_t last_stage_updates(const hm_training_plan *plan, const hm_job *job, const hm_snapshot *saved) {
    const int64_t last = saved->position.stages_begun - 1;
    return hm_stage_updates(&job->stages[last], plan->stage_rows[last].rows);
}

hm_status hm_check_can_continue(const hm_training_plan *plan, const hm_snapshot *saved, hm_error *error) {
    const hm_position *position = &saved->position;
    HM_TRY(hm_check_same_run(plan, saved, error));
    if (position->stages_begun == 0) return HM_OK;
    const int last = plan->job.stages[position->stages_begun - 1].written;
    const int64_t updates = last_stage_updates(plan, &plan->job, saved);
    if (updates < position->stage_update)
        return hm_fail(error, HM_BAD_INPUT, "stages.%d would have %" PRId64 " updates, but %" PRId64 " are done", last,
                       updates, position->stage_update);
    if (updates > position->stage_update && !saved->has_state)
        return hm_fail(error, HM_BAD_INPUT, "stages.%d cannot go on without a checkpoint; add a stage instead", last);
    return HM_OK;
}

/* A stage of another length has another schedule. */
bool hm_will_be_reached(const hm_training_plan *plan, const hm_snapshot *saved) {
    hm_error differs;
    return saved->position.stages_begun > 0 && hm_check_same_run(plan, saved, &differs) == HM_OK &&
           last_stage_updates(plan, &plan->job, saved) == last_stage_updates(plan, &saved->job, saved);
}

hm_status hm_origin_of(hm_arena *arena, const char *file, const char **origin, hm_error *error) {
    hm_arena scratch = {0};
    hm_snapshot snapshot;
    hm_model model;
    uint64_t digest = 0;
    hm_status status = hm_snapshot_read(&scratch, file, &snapshot, error);
    if (status == HM_OK) status = hm_snapshot_read_model(&scratch, file, &snapshot, &model, error);
    if (status == HM_OK) status = hm_model_digest(&model, &digest, error);
    if (status == HM_OK)
        *origin = hm_format(arena, "update %" PRId64 ", digest %016" PRIx64 "\n", snapshot.position.update, digest);
    hm_arena_free(&scratch);
    return status;
}
