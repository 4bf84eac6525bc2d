/* Checking work, freezing its job and queueing it. */
#include <stdlib.h>

#include "base/files.h"
#include "base/word_list.h"
#include "run/run.h"
#include "slurm/queue.h"
#include "slurm/script.h"
#include "slurm/sweep.h"
#include "slurm/ticket.h"

typedef struct {
    hm_arena arena;
    hm_context context;
    const hm_submit_training_request *request;
    bool queue_is_read;
    hm_queue queue;
    /* What the runs of a sweep share: */
    const char *root, *name;
    hm_slurm_settings settings;
    /* Of each run that is to be queued: */
    hm_words folders, jobs;
} submission;

/* An override that sets `output` to exactly this path. A JSON string is also a YAML one. */
static hm_status output_override(hm_arena *arena, const char *path, const char **override, hm_error *error) {
    json_t *literal = json_string(hm_path_literal(arena, path));
    char *quoted = json_dumps(literal, JSON_ENCODE_ANY);
    *override = hm_format(arena, "output=%s", quoted ? quoted : "");
    const hm_status status = quoted ? HM_OK : hm_fail(error, HM_BAD_INPUT, "%s: the path is not UTF-8", path);
    free(quoted);
    json_decref(literal);
    return status;
}

/* Reads the variant's job into the plan, with its own absolute folder as the output. */
static hm_status resolve(submission *self, const hm_variant *variant, hm_training_plan *plan, hm_error *error) {
    hm_arena *arena = &plan->arena;
    const hm_job_request request = {self->request->job.path, variant->overrides, 0};
    HM_TRY(self->request->resumes ? hm_plan_read_run(plan, &request, error) : hm_plan_read_job(plan, &request, error));
    if (plan->seed_file)
        return hm_fail(
            error, HM_BAD_INPUT,
            "%s: first branch off with `resume FILE output=FOLDER --stop-after 1`, then submit `resume FOLDER`",
            request.path);
    if (!self->root) {
        HM_TRY(hm_absolute_path(&self->arena, plan->output, &self->root, error));
        HM_TRY(hm_settings_for(&self->arena, &plan->job, &self->settings, error));
        self->name = hm_format(&self->arena, "%s", plan->job.name);
    }
    plan->output = variant->name ? hm_format(arena, "%s/%s", self->root, variant->name) : self->root;
    const char *overrides[] = {NULL, "evaluate=[auto]"};
    HM_TRY(output_override(arena, plan->output, &overrides[0], error));
    const int count = self->request->evaluates && plan->job.evaluation_count == 0 ? 2 : 1;
    /* Messages about the data should name the user's own file, so the plan keeps the job as it was read. */
    hm_job frozen;
    HM_TRY(hm_job_parse(arena, plan->job.yaml, request.path, (hm_strings){overrides, count}, &frozen, error));
    plan->job.yaml = frozen.yaml;
    if (count == 2) plan->job.evaluations = frozen.evaluations;
    plan->job.evaluation_count = frozen.evaluation_count;
    return HM_OK;
}

/* Sets `reason` if the run needs no new job. */
static hm_status look_at(submission *self, hm_run *run, const char **reason, hm_error *error) {
    hm_arena *arena = &run->plan.arena;
    run->folder = hm_folder_at(arena, run->plan.output);
    const hm_ticket ticket = hm_ticket_read(arena, hm_ticket_path(arena, run->folder.root, "train"));
    if (*ticket.job && !self->queue_is_read) HM_TRY(hm_queue_read(&self->arena, NULL, &self->queue, error));
    self->queue_is_read |= *ticket.job != '\0';
    const hm_queued *queued = hm_queue_find(&self->queue, ticket.job);
    if (hm_queued_is_alive(queued))
        *reason = hm_format(arena, "is already %s as job %s, which keeps the job that it was given", queued->state,
                            queued->id);
    else if (!queued && hm_lock_seems_held(run->folder.lock))
        *reason = "is being trained now";
    if (*reason) return HM_OK;
    bool finished = false;
    HM_TRY(hm_run_examine(run, &finished, error));
    if (finished) *reason = "is already finished";
    return HM_OK;
}

static hm_status consider(submission *self, const hm_variant *variant, hm_error *error) {
    hm_run run = {.context = &self->context};
    const char *reason = NULL;
    hm_status status = hm_plan_training(&self->context, resolve(self, variant, &run.plan, error), &run.plan, error);
    if (status == HM_OK) status = look_at(self, &run, &reason, error);
    if (status == HM_OK && reason) hm_note(&self->context, "%s %s", run.folder.root, reason);
    if (status == HM_OK && !reason) {
        hm_words_add(&self->folders, hm_format(&self->arena, "%s", run.folder.root));
        hm_words_add(&self->jobs, hm_format(&self->arena, "%s", run.plan.job.yaml));
    }
    if (status != HM_OK && variant->name) hm_error_prefix(error, "%s", variant->name);
    hm_training_plan_free(&run.plan);
    return status;
}

static hm_status freeze_and_queue(submission *self, const hm_script *script, const char *text, const hm_words *frozen,
                                  const char **job, hm_error *error) {
    hm_arena *arena = &self->arena;
    for (int i = 0; i < frozen->count; i++) {
        HM_TRY(hm_make_folder(hm_folder_at(arena, self->folders.items[i]).slurm, error));
        HM_TRY(hm_write_text(frozen->items[i], self->jobs.items[i], error));
    }
    HM_TRY(hm_script_submit(arena, script, text, job, error));
    for (int i = 0; i < frozen->count; i++) {
        const hm_ticket ticket = {script->tasks.count ? hm_format(arena, "%s_%d", *job, i) : *job, script->folder, "",
                                  0, ""};
        if (hm_ticket_write(arena, hm_ticket_path(arena, self->folders.items[i], "train"), &ticket, error) == HM_OK)
            continue;
        hm_error_prefix(error, "job %s is queued, but was not recorded", *job);
        return HM_FAILED;
    }
    return HM_OK;
}

static hm_status submit_training(submission *self, hm_error *error) {
    hm_arena *arena = &self->arena;
    const hm_submit_training_request *request = self->request;
    const hm_variant *variants = NULL;
    int count = 0;
    if (request->job.stop_after)
        return hm_fail(error, HM_BAD_INPUT, "a queued run goes to its end, so takes no --stop-after");
    HM_TRY(hm_sweep_expand(arena, request->job.overrides, &variants, &count, error));
    if (request->resumes && count > 1) return hm_fail(error, HM_BAD_INPUT, "a run cannot be resumed as a sweep");
    for (int i = 0; i < count; i++) {
        HM_TRY(consider(self, &variants[i], error));
        hm_show_progress(&self->context, &(hm_progress){"checking", i + 1, count, ""});
    }
    if (self->folders.count == 0) {
        hm_note(&self->context, "there is nothing to queue");
        return hm_arena_check(arena, error);
    }
    hm_words frozen = {.arena = arena};
    for (int i = 0; i < self->folders.count; i++)
        hm_words_add(&frozen, hm_format(arena, "%s/job.yaml", hm_folder_at(arena, self->folders.items[i]).slurm));
    if (!frozen.items || arena->failed) return hm_out_of_memory(error);
    const bool sweeps = variants[0].name;
    const hm_script script = {request->program,
                              self->name,
                              hm_folder_at(arena, self->root).slurm,
                              &self->settings,
                              {(const char *const[]){"train", frozen.items[0]}, sweeps ? 1 : 2},
                              {frozen.items, sweeps ? frozen.count : 0}};
    const char *text = NULL, *job = NULL;
    HM_TRY(hm_script_text(arena, &script, &text, error));
    if (!request->dry_run) HM_TRY(freeze_and_queue(self, &script, text, &frozen, &job, error));
    json_t *runs = json_array();
    for (int i = 0; i < self->folders.count; i++) json_array_append_new(runs, hm_json_path(self->folders.items[i]));
    return hm_script_deliver(&self->context, &script, text, job, runs, error);
}

hm_status hm_submit_training(const hm_listener *listener, const hm_submit_training_request *request, hm_error *error) {
    submission self = {.context = hm_context_for_rehearsal(listener), .request = request};
    self.folders.arena = self.jobs.arena = &self.arena;
    const hm_status status = submit_training(&self, error);
    hm_arena_free(&self.arena);
    return status;
}

static hm_status submit_command(hm_arena *arena, hm_context *context, const hm_submit_command_request *request,
                                hm_error *error) {
    HM_TRY(request->rehearse(context, request->user, error));
    const char *run = hm_is_folder(request->run) ? request->run : hm_folder_around(arena, request->run);
    const hm_strings overrides = request->overrides;
    hm_snapshot snapshot;
    hm_job job;
    if (run) {
        HM_TRY(hm_job_load(arena, hm_folder_at(arena, run).job, overrides, &job, error));
    } else {
        HM_TRY(hm_snapshot_read(arena, request->run, &snapshot, error));
        HM_TRY(hm_job_parse(arena, snapshot.job.yaml, request->run, overrides, &job, error));
    }
    hm_slurm_settings settings;
    hm_script script = {request->program, hm_format(arena, "%s-%s", job.name, request->words.items[0]),
                        .settings = &settings, .words = request->words};
    const char *text = NULL, *id = NULL;
    HM_TRY(hm_settings_for(arena, &job, &settings, error));
    HM_TRY(hm_absolute_path(arena, hm_folder_at(arena, run ? run : "runs").slurm, &script.folder, error));
    HM_TRY(hm_script_text(arena, &script, &text, error));
    if (!request->dry_run) HM_TRY(hm_script_submit(arena, &script, text, &id, error));
    return hm_script_deliver(context, &script, text, id, NULL, error);
}

hm_status hm_submit_command(const hm_listener *listener, const hm_submit_command_request *request, hm_error *error) {
    hm_arena arena = {0};
    hm_context context = hm_context_for_rehearsal(listener);
    const hm_status status = submit_command(&arena, &context, request, error);
    hm_arena_free(&arena);
    return status;
}
