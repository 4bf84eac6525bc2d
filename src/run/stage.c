/* The training loop. */
#include <inttypes.h>

#include "base/clock.h"
#include "learn/schedule.h"
#include "learn/trainer.h"
#include "run/selection.h"

enum { FEWEST_UPDATES_BETWEEN_READINGS = 100, MOST_UPDATES_BETWEEN_READINGS = 1000 };

typedef struct {
    hm_run *run;
    hm_trainer *trainer;
    hm_monitor *monitors[HM_SPLITS];
    hm_comparer *comparer;   /* NULL unless the job asks for it */
    hm_selection *selection; /* likewise */
    int64_t monitor_every;
    double clock_start; /* such that the run has trained for hm_now() - clock_start */
    double saved_at;
    char task[96], detail[96];
} stage;

static bool is_multiple(int64_t update, int64_t interval) { return interval > 0 && update % interval == 0; }

static hm_status record_readings(stage *self, hm_error *error) {
    hm_run *run = self->run;
    const hm_trainer *trainer = self->trainer;
    hm_readings readings[HM_SPLITS] = {0};
    hm_measurement measurement = {
        .update = run->position.update,
        .stage = trainer->stage->written,
        .layer = trainer->stage->layer ? run->plan.model.layers[trainer->stage->layer].name : NULL,
        .epoch = (double)trainer->update * (double)trainer->batch / (double)trainer->loader.data->rows,
        .rate = hm_schedule_at(&trainer->stage->optimizer.rate, trainer->update - 1, trainer->updates),
        .seconds = hm_now() - self->clock_start,
        .largest_weight = hm_model_largest_weight(&run->plan.model),
    };
    for (int split = 0; split < HM_SPLITS; split++) {
        if (!self->monitors[split]) continue;
        HM_TRY(hm_monitor_read(self->monitors[split], &readings[split], error));
        measurement.splits[split] = &readings[split];
    }
    if (trainer->sampler.ladder) measurement.ladder = hm_ladder_read(trainer->sampler.ladder);
    const hm_agreement agreement = self->comparer ? hm_comparer_read(self->comparer) : (hm_agreement){0};
    measurement.agreement = self->comparer ? &agreement : NULL;
    HM_TRY(hm_selection_read(self->selection, run, &measurement, error));
    snprintf(self->detail, sizeof self->detail, "epoch %.0f, reconstruction error %.4g", measurement.epoch,
             readings[HM_TRAIN].reconstruction_error);
    HM_TRY(hm_on_root(run->context, hm_lock_confirm(run->lock, error), error));
    return hm_on_root(run->context, hm_metrics_append(run->folder.metrics, &measurement, &run->metrics_bytes, error),
                      error);
}

static hm_status checkpoint(stage *self, hm_error *error) {
    self->run->seconds = hm_now() - self->clock_start;
    HM_TRY(hm_selection_save(self->selection, self->run, error));
    HM_TRY(hm_run_checkpoint(self->run, &self->trainer->state, error));
    self->saved_at = hm_now();
    return HM_OK;
}

/* Updates that are left are counted as done, so later stages keep their numbers. */
static hm_status finish(stage *self, hm_error *error) {
    hm_run *run = self->run;
    const int64_t left = self->trainer->updates - self->trainer->update;
    if (left) hm_note(run->context, "out of patience; skipping the stage's last %" PRId64 " updates", left);
    HM_TRY(hm_selection_finish(self->selection, run, error));
    run->position.stage_update = self->trainer->update += left;
    run->position.update += left;
    return HM_OK;
}

static hm_votes my_votes(const stage *self) {
    const double every = self->run->plan.job.checkpoint.every.seconds;
    return (hm_votes){.save = every > 0 && hm_now() - self->saved_at >= every,
                      .stop = hm_wants_to_stop(self->run->context)};
}

static hm_status report_divergence(const stage *self, const char *culprit, hm_error *error) {
    hm_run *run = self->run;
    return hm_fail(error, HM_FAILED,
                   "update %" PRId64 " diverged: \"%s\" is no longer finite; lower the rate or the weight decay of "
                   "stages.%d. %s%s",
                   run->position.update + 1, culprit, self->trainer->stage->written,
                   run->last_saved ? "The last good checkpoint is " : "No checkpoint had been saved",
                   run->last_saved ? hm_file_of_update(&run->plan.arena, run->folder.checkpoints, run->last_saved)
                                   : "");
}

/* Votes ride on the reduction and all else here is the same on every rank, so the ranks take each branch together. */
static hm_status train(stage *self, hm_error *error) {
    hm_run *run = self->run;
    hm_trainer *trainer = self->trainer;
    const hm_job *job = &run->plan.job;
    /* A run that branches off from another's file must not depend on that file again. */
    if (run->restart && run->plan.seed_file && !run->last_saved && run->position.update)
        HM_TRY(checkpoint(self, error));
    if (run->stop_after && run->stop_after <= run->position.update) return HM_STOPPED;
    while (trainer->update < trainer->updates) {
        HM_TRY(hm_trainer_load(trainer, error));
        trainer->objective->gather(trainer);
        const hm_votes votes = hm_statistics_reduce(trainer->statistics, my_votes(self));
        const char *diverged = hm_trainer_step(trainer);
        if (diverged) return report_divergence(self, diverged, error);
        run->position.stage_update = ++trainer->update;
        const int64_t update = ++run->position.update;

        const bool is_last = trainer->update == trainer->updates;
        if (is_last || is_multiple(trainer->update, self->monitor_every)) HM_TRY(record_readings(self, error));
        const bool ends = is_last || hm_selection_is_out_of_patience(self->selection);
        const bool stops = votes.stop || update == run->stop_after;
        if (ends) HM_TRY(finish(self, error));
        if (ends || is_multiple(update, job->checkpoint.archive)) HM_TRY(hm_run_archive(run, error));
        if (ends || stops || votes.save || is_multiple(update, job->checkpoint.every.updates))
            HM_TRY(checkpoint(self, error));
        hm_show_progress(run->context, &(hm_progress){self->task, trainer->update, trainer->updates, self->detail});
        if (stops) return HM_STOPPED;
    }
    return HM_OK;
}

static hm_status prepare(hm_arena *arena, int index, stage *self, hm_error *error) {
    hm_run *run = self->run;
    hm_training_plan *plan = &run->plan;
    const hm_cluster *cluster = &run->context->cluster;
    const hm_dataset *splits[] = {[HM_TRAIN] = &plan->stage_rows[index], [HM_VALID] = &plan->inputs.splits[HM_VALID]};
    hm_trainer *trainer = self->trainer =
        hm_trainer_new(arena, cluster, &plan->model, splits[HM_TRAIN], &plan->job, index);
    HM_TRY(hm_arena_check(arena, error));
    for (int split = HM_TRAIN; split <= HM_VALID; split++)
        if (splits[split]->rows)
            self->monitors[split] =
                hm_monitor_new(arena, cluster, trainer->model, splits[split], plan->job.monitor.rows,
                               plan->job.monitor.pseudo_likelihood && !trainer->stage->layer, plan->job.data_seed);
    HM_TRY(hm_arena_check(arena, error));
    if (plan->job.monitor.agreement)
        self->comparer = hm_comparer_new(
            arena, cluster, hm_monitor_rows(self->monitors[HM_TRAIN]),
            (hm_batch_share){trainer->statistics->batches[HM_NEGATIVE], trainer->statistics->rows[HM_NEGATIVE]});
    self->selection = hm_selection_new(arena, run->context, plan, index, &trainer->state);
    HM_TRY(hm_arena_check(arena, error));

    if (index < run->position.stages_begun) {
        trainer->update = run->position.stage_update;
        HM_TRY(hm_snapshot_restore(cluster, run->restart, &trainer->state, error));
        HM_TRY(hm_trainer_resume(trainer, error));
    } else {
        run->position.stages_begun = index + 1;
        run->position.stage_update = 0;
        HM_TRY(hm_trainer_start(trainer, error));
        hm_selection_start(self->selection);
    }
    hm_run_register(run, &trainer->state);
    const int64_t epoch = hm_divide_up(splits[HM_TRAIN]->rows, trainer->batch);
    self->monitor_every = plan->job.monitor.every
                              ? plan->job.monitor.every
                              : hm_max(FEWEST_UPDATES_BETWEEN_READINGS, hm_min(epoch, MOST_UPDATES_BETWEEN_READINGS));
    self->saved_at = hm_now();
    self->clock_start = self->saved_at - run->seconds;
    const hm_job_stage *settings = trainer->stage;
    snprintf(self->task, sizeof self->task, "stage %d of %d%s%s", settings->written + 1,
             plan->job.stages[plan->job.stage_count - 1].written + 1, settings->layer ? ", " : "",
             settings->layer ? plan->model.layers[settings->layer].name : "");
    return hm_arena_check(arena, error);
}

hm_status hm_run_stage(hm_run *run, int index, hm_error *error) {
    hm_arena arena = {0};
    stage self = {.run = run};
    hm_status status = hm_agree(run->context, prepare(&arena, index, &self, error), error);
    if (status == HM_OK) status = train(&self, error);
    if (self.trainer) hm_feeder_stop(self.trainer->feeder);
    hm_arena_free(&arena);
    return status;
}
