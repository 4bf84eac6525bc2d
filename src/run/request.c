/* Finding the job that a request to train or to resume means. */
#include <string.h>

#include "base/files.h"
#include "run/folder.h"
#include "run/plan.h"
#include "run/snapshot.h"

static hm_status find_output(hm_training_plan *plan, hm_error *error) {
    return hm_source_path(&plan->arena, &(hm_source){.file = plan->job.output, .place = "output"}, &plan->output,
                          error);
}

hm_status hm_plan_read_job(hm_training_plan *plan, const hm_job_request *request, hm_error *error) {
    HM_TRY(hm_job_load(&plan->arena, request->path, request->overrides, &plan->job, error));
    return find_output(plan, error);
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
    return hm_job_load(&plan->arena, folder.job, request->overrides, &plan->job, error);
}

static hm_status read_job_of_file(hm_training_plan *plan, const hm_job_request *request, hm_error *error) {
    hm_snapshot snapshot;
    HM_TRY(hm_snapshot_read(&plan->arena, request->path, &snapshot, error));
    if (!overrides_output(request->overrides))
        return hm_fail(error, HM_BAD_INPUT, "%s: to resume from one file, name a new run folder with output=FOLDER",
                       request->path);
    return hm_job_parse(&plan->arena, snapshot.job.yaml, hm_format(&plan->arena, "%s:/job", request->path),
                        request->overrides, &plan->job, error);
}

hm_status hm_plan_read_run(hm_training_plan *plan, const hm_job_request *request, hm_error *error) {
    if (hm_is_folder(request->path)) return read_job_of_folder(plan, request, error);
    plan->seed_file = request->path;
    HM_TRY(read_job_of_file(plan, request, error));
    return find_output(plan, error);
}
