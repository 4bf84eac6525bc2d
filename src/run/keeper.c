#include "run/keeper.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/files.h"
#include "run/arrays.h"
#include "run/snapshot.h"

static const double DEFAULT_SECONDS = 600;

static bool has_progress(const hm_keeper *keeper) {
    hm_error fault;
    if (!keeper->path || !hm_exists(keeper->path)) return false;
    const bool sound = hm_snapshot_verify(keeper->path, &fault) == HM_OK;
    if (sound)
        hm_note(keeper->context, "resuming the evaluation from %s", keeper->path);
    else
        hm_note(keeper->context, "starting the evaluation again: %s", fault.message);
    return sound;
}

static hm_status restore(hm_supervisor *self, const hm_registry *state, hm_error *error) {
    const hm_keeper *keeper = (hm_keeper *)self;
    const hm_cluster *cluster = &keeper->context->cluster;
    if (cluster->rank == 0 && keeper->path) hm_drafts_sweep_like(keeper->path);
    bool resumes = cluster->rank == 0 && has_progress(keeper);
    hm_cluster_broadcast(cluster, &resumes, sizeof resumes);
    return resumes ? hm_cluster_agree(cluster, hm_snapshot_restore(cluster, keeper->path, state, error), error) : HM_OK;
}

static hm_status save(hm_keeper *keeper, const hm_registry *state, hm_error *error) {
    const hm_context *context = keeper->context;
    hm_store *store = NULL;
    hm_status status = hm_on_root(context, hm_store_create(keeper->path, &store, error), error);
    if (status == HM_OK) status = hm_arrays_write(&context->cluster, store, state, error);
    if (status == HM_OK) status = hm_on_root(context, hm_store_commit(store, error), error);
    hm_store_close(store);
    keeper->saved_at = hm_now();
    return status;
}

static hm_status pause_work(hm_supervisor *self, const hm_registry *state, const hm_progress *progress,
                            hm_error *error) {
    hm_keeper *keeper = (hm_keeper *)self;
    hm_show_progress(keeper->context, progress);
    enum { SAVE, STOP };
    int32_t votes[] = {
        [SAVE] = hm_now() - keeper->saved_at >= keeper->every, [STOP] = hm_wants_to_stop(keeper->context)};
    hm_cluster_sum(&keeper->context->cluster, votes, HM_COUNT(votes));
    if (keeper->path && (votes[SAVE] || votes[STOP])) HM_TRY(save(keeper, state, error));
    if (!votes[STOP]) return HM_OK;
    if (!keeper->path)
        return hm_fail(error, HM_FAILED, "the evaluation was stopped, with no run folder to save its progress in");
    return hm_fail(error, HM_STOPPED, "%s stopped at %" PRId64 " of %" PRId64 "; the same command goes on from there",
                   progress->task, progress->done, progress->total);
}

hm_keeper hm_keeper_new(const hm_context *context, const char *path, double every) {
    if (path) hm_watch_deadline(context);
    return (hm_keeper){{restore, pause_work}, context, path, every > 0 ? every : DEFAULT_SECONDS, hm_now()};
}
