/* How runs are doing, from their folders and from SLURM. It reads no model, so it is quick for any size. */
#include <dirent.h>
#include <harmonium/slurm.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/strings.h"
#include "base/word_list.h"
#include "report/folds.h"
#include "report/metrics.h"
#include "report/status.h"
#include "run/folder.h"
#include "run/lock.h"
#include "slurm/queue.h"
#include "slurm/ticket.h"

static bool is_run_or_queued(hm_arena *arena, const char *path) {
    const hm_folder folder = hm_folder_at(arena, path);
    return hm_folder_is_run(&folder) || hm_exists(hm_ticket_path(arena, path, "train"));
}

static hm_status add_runs(hm_words *runs, const char *path, hm_error *error) {
    const int before = runs->count;
    if (is_run_or_queued(runs->arena, path)) hm_words_add(runs, hm_folder_at(runs->arena, path).root);
    struct dirent **entries = NULL;
    const int count = scandir(path, &entries, NULL, versionsort);
    for (int i = 0; i < count; i++) {
        const char *inner = hm_format(runs->arena, "%s/%s", hm_folder_at(runs->arena, path).root, entries[i]->d_name);
        if (entries[i]->d_name[0] != '.' && is_run_or_queued(runs->arena, inner)) hm_words_add(runs, inner);
        free(entries[i]);
    }
    free(entries);
    HM_TRY(hm_arena_check(runs->arena, error));
    return runs->count > before ? HM_OK : hm_fail(error, HM_BAD_INPUT, "%s: is not a run folder, and holds none", path);
}

/* Whether the run has saved anything since its job's last attempt began. */
static bool has_advanced(hm_arena *arena, const char *run, const hm_ticket *ticket) {
    return *ticket->progress && !hm_is(ticket->progress, hm_progress_mark(arena, (hm_strings){&run, 1}));
}

/* A run that was killed could not say so: its last word stands only while something is still at work on it. */
static const char *state_of(const char *said, const hm_ticket *ticket, const hm_queued *job, bool locked,
                            bool advanced) {
    const bool busy = hm_is(said, "training") || hm_is(said, "evaluating");
    if (job && hm_is(job->state, "RUNNING"))
        return (busy && locked) || (hm_is(said, "finished") && advanced) ? said : "starting";
    const bool leaving = job && hm_is(job->state, "COMPLETING") && (hm_is(said, "finished") || *ticket->outcome);
    if (hm_queued_is_alive(job) && !leaving) return "queued";
    if (busy) return locked ? said : "killed";
    if (*said) return said;
    return *ticket->outcome || (job && hm_is(job->state, "FAILED")) ? "failed" : "not started";
}

static json_t *slurm_part(hm_arena *arena, const hm_ticket *ticket, const hm_queued *job) {
    if (!*ticket->job) return NULL;
    const bool explains = job && !hm_is(job->reason, "None"), runs = job && hm_is(job->state, "RUNNING");
    return json_pack("{ss ss* ss* ss* so* ss*}", "job", ticket->job, "state", job ? job->state : NULL, "reason",
                     explains ? job->reason : NULL, "time_left", runs ? job->time_left : NULL, "log",
                     *ticket->logs ? hm_json_path(hm_format(arena, "%s/%s.log", ticket->logs, ticket->job)) : NULL,
                     "outcome", *ticket->outcome ? ticket->outcome : NULL);
}

static json_t *status_of(hm_arena *arena, const char *run, const hm_queue *queue) {
    const hm_folder folder = hm_folder_at(arena, run);
    const hm_ticket ticket = hm_ticket_read(arena, hm_ticket_path(arena, run, "train"));
    const hm_queued *job = hm_queue_find(queue, ticket.job);
    json_t *said = json_load_file(folder.state, 0, NULL), *latest = NULL;
    const double seconds_each = hm_metrics_latest(folder.metrics, &latest);
    const char *state = state_of(hm_json_get_text(said, "state"), &ticket, job, hm_lock_seems_held(folder.lock),
                                 hm_queued_is_alive(job) && has_advanced(arena, run, &ticket));
    const int64_t update = hm_max(hm_json_get_integer(said, "update"), hm_json_get_integer(latest, "update"));
    const double updates = hm_json_get_number(said, "updates"), to_go = updates - (double)update;
    json_t *result =
        json_pack("{so ss sI sO? so sO* so* sO* so*}", "run", hm_json_path(run), "state", state, "update",
                  (json_int_t)update, "updates", json_object_get(said, "updates"), "seconds_left",
                  hm_json_number(to_go <= 0 ? 0 : to_go * seconds_each), "message",
                  hm_is(state, "failed") ? json_object_get(said, "message") : NULL, "metrics", latest, "evaluation",
                  json_object_get(said, "evaluation"), "slurm", slurm_part(arena, &ticket, job));
    json_decref(said);
    return result;
}

static hm_status report(hm_arena *arena, const hm_context *context, hm_strings paths, hm_error *error) {
    hm_words runs = {.arena = arena};
    hm_queue queue = {0};
    bool uses_slurm = false;
    for (int i = 0; i < paths.count; i++) HM_TRY(add_runs(&runs, paths.items[i], error));
    for (int i = 0; i < runs.count; i++) uses_slurm |= hm_exists(hm_ticket_path(arena, runs.items[i], "train"));
    if (uses_slurm && hm_queue_read(arena, NULL, &queue, error) != HM_OK)
        hm_note(context, "SLURM's view is missing: %s", error->message);
    json_t *results = json_array();
    for (int i = 0; i < runs.count; i++) json_array_append_new(results, status_of(arena, runs.items[i], &queue));
    hm_average_folds(results);
    return hm_deliver(context, results, hm_describe_status, error);
}

hm_status hm_run_status(const hm_listener *listener, hm_strings runs, hm_error *error) {
    hm_arena arena = {0};
    const hm_context context = hm_context_for_rehearsal(listener);
    const hm_status status = report(&arena, &context, runs, error);
    hm_arena_free(&arena);
    return status;
}
