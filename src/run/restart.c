/* Opening a run folder: one unchanged command starts a run, continues it, and leaves it alone once it has finished. */
#include <errno.h>
#include <string.h>

#include "base/files.h"
#include "report/metrics.h"
#include "run/lineage.h"
#include "run/run.h"

/* What rank 0 finds in the folder. */
typedef struct {
    hm_updates checkpoints, archived;
    int sound_count; /* the later ones are damaged */
    hm_snapshot snapshot;
    const char *origin; /* of the seed file, if there is one */
} findings;

/* A folder of the user's own may have files with a run's names. */
static hm_status check_is_ours(const hm_folder *folder, hm_error *error) {
    const char *const ours[] = {folder->job, folder->model, folder->metrics, folder->state};
    for (size_t i = 0; !hm_exists(folder->lock) && !hm_folder_is_run(folder) && i < HM_COUNT(ours); i++)
        if (hm_exists(ours[i]))
            return hm_fail(error, HM_BAD_INPUT, "%s is not a run folder, and training would overwrite %s; set `output`",
                           folder->root, ours[i]);
    return HM_OK;
}

/* Makes a file the one to restart from, if it is sound and further on than the one so far. */
static hm_status consider(hm_run *run, findings *found, const char *path, bool *sound, hm_error *error) {
    hm_snapshot snapshot;
    const hm_status status = hm_snapshot_verify(path, error);
    *sound = status == HM_OK;
    if (status == HM_BAD_INPUT) hm_note(run->context, "passing over a damaged file: %s", error->message);
    if (!*sound) return status == HM_BAD_INPUT ? HM_OK : status;
    HM_TRY(hm_snapshot_read(&run->plan.arena, path, &snapshot, error));
    const int64_t lead = run->restart ? snapshot.position.update - found->snapshot.position.update : 1;
    if (path == run->folder.model) run->model_is_current = lead >= 0;
    if (lead <= 0) return HM_OK;
    run->restart = path;
    found->snapshot = snapshot;
    return HM_OK;
}

/* The newest sound checkpoint, or the finished model where that is further on. */
static hm_status find_restart(hm_run *run, findings *found, hm_error *error) {
    hm_arena *arena = &run->plan.arena;
    const char *seed_file = run->plan.seed_file;
    const hm_folder *folder = &run->folder;
    bool sound = false;
    HM_TRY(hm_list_updates(arena, folder->checkpoints, &found->checkpoints, error));
    for (found->sound_count = found->checkpoints.count; found->sound_count > 0; found->sound_count--) {
        const int64_t update = found->checkpoints.items[found->sound_count - 1];
        HM_TRY(consider(run, found, hm_file_of_update(arena, folder->checkpoints, update), &sound, error));
        run->last_saved = sound ? update : 0;
        if (sound) break;
    }
    if (hm_exists(folder->model)) HM_TRY(consider(run, found, folder->model, &sound, error));
    if (run->restart) return HM_OK;
    if (found->checkpoints.count > 0 || hm_exists(folder->model))
        return hm_fail(error, HM_BAD_INPUT,
                       "%s: has no sound checkpoint or model; remove the damaged ones to train from the start",
                       folder->root);
    run->restart = seed_file;
    if (!seed_file) return HM_OK;
    HM_TRY(hm_snapshot_verify(seed_file, error));
    return hm_snapshot_read(arena, seed_file, &found->snapshot, error);
}

/* With no checkpoint or model left, the archive still says whose folder this is. */
static hm_status check_archive(hm_run *run, const findings *found, hm_error *error) {
    hm_arena *arena = &run->plan.arena;
    for (int i = found->archived.count - 1; i >= 0; i--) {
        hm_snapshot saved;
        if (hm_snapshot_read(arena, hm_file_of_update(arena, run->folder.archive, found->archived.items[i]), &saved,
                             error) == HM_OK)
            return hm_check_same_run(&run->plan, &saved, error);
    }
    return HM_OK;
}

static hm_status check_lineage(hm_run *run, const findings *found, hm_error *error) {
    const bool has_own_state = run->restart && run->restart != run->plan.seed_file;
    if (!has_own_state) HM_TRY(check_archive(run, found, error));
    if (has_own_state && found->origin && !hm_file_holds(run->folder.origin, found->origin))
        return hm_fail(error, HM_BAD_INPUT, "it did not branch off from %s", run->plan.seed_file);
    return run->restart ? hm_check_can_continue(&run->plan, &found->snapshot, error) : HM_OK;
}

static hm_status set_aside(hm_run *run, const char *path, const char *suffix, hm_error *error) {
    if (rename(path, hm_format(&run->plan.arena, "%s.%s", path, suffix)) != 0)
        return hm_fail(error, HM_FAILED, "%s: cannot set it aside: %s", path, strerror(errno));
    hm_note(run->context, "set aside as %s.%s", path, suffix);
    return HM_OK;
}

/* Removes drafts, and sets aside damaged checkpoints and archived models that the run has turned away from. */
static hm_status tidy(hm_run *run, const findings *found, hm_error *error) {
    hm_arena *arena = &run->plan.arena;
    const hm_folder *folder = &run->folder;
    const char *const directories[] = {folder->checkpoints, folder->archive, folder->root};
    for (size_t i = 0; i < HM_COUNT(directories); i++) {
        HM_TRY(hm_make_folder(directories[i], error));
        hm_drafts_sweep(directories[i]);
    }
    for (int i = found->sound_count; i < found->checkpoints.count; i++)
        HM_TRY(set_aside(run, hm_file_of_update(arena, folder->checkpoints, found->checkpoints.items[i]), "damaged",
                         error));
    for (int i = 0; i < found->archived.count; i++) {
        if (found->archived.items[i] <= run->position.update) continue;
        const char *path = hm_file_of_update(arena, folder->archive, found->archived.items[i]);
        hm_snapshot saved;
        const hm_status status = hm_snapshot_read(arena, path, &saved, error);
        if (status == HM_FAILED) return status;
        if (status != HM_OK || !hm_will_be_reached(&run->plan, &saved))
            HM_TRY(set_aside(run, path, "superseded", error));
    }
    if (found->origin) HM_TRY(hm_write_text(folder->origin, found->origin, error));
    return hm_write_text(folder->job, run->plan.job.yaml, error);
}

static hm_status locate(hm_run *run, findings *found, hm_error *error) {
    HM_TRY(find_restart(run, found, error));
    HM_TRY(hm_list_updates(&run->plan.arena, run->folder.archive, &found->archived, error));
    if (run->plan.seed_file) HM_TRY(hm_origin_of(&run->plan.arena, run->plan.seed_file, &found->origin, error));
    if (check_lineage(run, found, error) != HM_OK) {
        hm_error_prefix(error, "%s holds another run (to start a new one, set `output`)", run->folder.root);
        return HM_BAD_INPUT;
    }
    if (found->snapshot.train_fingerprint && run->plan.inputs.has_fitted)
        return hm_fail(
            error, HM_FAILED,
            "%s: was written or unreadable while this run fitted its preprocessing; start again to go on from it",
            run->restart);
    run->position = found->snapshot.position;
    run->model_is_current &= found->snapshot.train_fingerprint || !run->plan.train_fingerprint;
    return HM_OK;
}

hm_evaluation hm_run_evaluation(const hm_run *run, int index) {
    hm_evaluation evaluation = hm_evaluation_of_job(&run->plan.job, index, &run->plan.model, run->plan.inputs.splits);
    evaluation.file = run->folder.model;
    evaluation.update = run->position.update;
    evaluation.archive = run->folder.archive;
    evaluation.directory = run->folder.evaluations;
    return evaluation;
}

hm_status hm_run_examine(hm_run *run, bool *finished, hm_error *error) {
    const hm_training_plan *plan = &run->plan;
    HM_TRY(check_is_ours(&run->folder, error));
    HM_TRY(locate(run, &(findings){0}, error));
    *finished = run->model_is_current && run->position.update == hm_planned_updates(plan, plan->job.stage_count);
    if (*finished) HM_TRY(hm_snapshot_restore(&run->context->cluster, run->folder.model, &plan->model.arrays, error));
    for (int i = 0; *finished && i < plan->job.evaluation_count; i++) {
        const hm_evaluation evaluation = hm_run_evaluation(run, i);
        *finished = hm_evaluation_is_kept(&evaluation);
    }
    return HM_OK;
}

static hm_status survey(hm_run *run, hm_error *error) {
    findings found = {0};
    HM_TRY(check_is_ours(&run->folder, error));
    HM_TRY(hm_make_folder(run->folder.root, error));
    HM_TRY(hm_lock_claim(run->context, run->folder.lock, &run->lock, error));
    HM_TRY(locate(run, &found, error));
    run->metrics_bytes = run->restart ? INT64_MAX : 0;
    hm_registry own = {.arena = &run->plan.arena};
    hm_run_register(run, &own);
    if (found.snapshot.has_state) HM_TRY(hm_snapshot_restore(&run->context->cluster, run->restart, &own, error));
    HM_TRY(hm_lock_confirm(run->lock, error)); /* checking the files took time, in which a rival may have won */
    HM_TRY(tidy(run, &found, error));
    return hm_metrics_rewind(run->folder.metrics, &run->metrics_bytes, error);
}

hm_status hm_run_open(hm_run *run, hm_error *error) {
    const hm_context *context = run->context;
    hm_model *model = &run->plan.model;
    run->folder = hm_folder_at(&run->plan.arena, run->plan.output);
    HM_TRY(hm_on_root(context, survey(run, error), error));
    HM_TRY(hm_share_text(context, &run->plan.arena, &run->restart, error));
    hm_cluster_broadcast(&context->cluster, &run->position, sizeof run->position);
    hm_cluster_broadcast(&context->cluster, &run->last_saved, sizeof run->last_saved);
    hm_cluster_broadcast(&context->cluster, &run->model_is_current, sizeof run->model_is_current);
    if (run->position.stages_begun == 0) return HM_OK;
    HM_TRY(hm_agree(context, hm_snapshot_restore(&context->cluster, run->restart, &model->arrays, error), error));
    hm_model_refresh(model);
    return HM_OK;
}
