#include "run/inheritance.h"

#include "base/files.h"
#include "data/preprocess/pipeline.h"
#include "run/folder.h"
#include "run/snapshot.h"

/* Takes them from this file if it can. Why it cannot is for the opening of the run to say. */
static bool inherits(hm_training_plan *plan, const char *path) {
    hm_arena scratch = {0};
    hm_snapshot saved;
    hm_error ignored;
    const bool fits = path && hm_exists(path) && hm_snapshot_read(&scratch, path, &saved, &ignored) == HM_OK &&
                      saved.train_fingerprint && hm_job_check_continues(&plan->job, &saved.job, 0, &ignored) == HM_OK;
    hm_arena_free(&scratch);
    return fits && hm_snapshot_read_inputs(&plan->arena, path, &plan->job, &plan->model, &ignored) == HM_OK;
}

static const char *inherit_from_newest(hm_training_plan *plan, const char *directory) {
    hm_updates updates;
    hm_error ignored;
    if (hm_list_updates(&plan->arena, directory, &updates, &ignored) != HM_OK) return NULL;
    for (int i = updates.count - 1; i >= 0; i--) {
        const char *path = hm_file_of_update(&plan->arena, directory, updates.items[i]);
        if (inherits(plan, path)) return path;
    }
    return NULL;
}

/* All of a run's files hold the same, since only its first start fits anything. */
static const char *inherit_from_any(hm_training_plan *plan) {
    const hm_folder folder = hm_folder_at(&plan->arena, plan->output);
    const char *checkpoint = inherit_from_newest(plan, folder.checkpoints);
    if (checkpoint) return checkpoint;
    if (inherits(plan, folder.model)) return folder.model;
    return inherits(plan, plan->seed_file) ? plan->seed_file : inherit_from_newest(plan, folder.archive);
}

static hm_status check_files(const hm_training_plan *plan, hm_error *error) {
    for (int i = 0; i < plan->job.pathway_count; i++)
        HM_TRY(hm_pipeline_check_files(plan->model.layers[i].pipeline, error));
    return HM_OK;
}

hm_status hm_inherit_inputs(const hm_context *context, hm_training_plan *plan, const char **file, hm_error *error) {
    *file = hm_is_root(context) ? inherit_from_any(plan) : NULL;
    HM_TRY(hm_share_text(context, &plan->arena, file, error));
    if (!*file) return HM_OK;
    return hm_agree(context,
                    hm_is_root(context) ? check_files(plan, error)
                                        : hm_snapshot_read_inputs(&plan->arena, *file, &plan->job, &plan->model, error),
                    error);
}
