#include "learn/trainer.h"

#include "base/lookup.h"
#include "model/views.h"

int64_t hm_stage_batch(const hm_job_stage *stage, int64_t rows) { return hm_min(stage->batch, rows); }

int64_t hm_stage_updates(const hm_job_stage *stage, int64_t rows) {
    return stage->updates ? stage->updates : hm_divide_up(stage->epochs * rows, hm_stage_batch(stage, rows));
}

hm_key hm_trainer_key(const hm_trainer *trainer, hm_purpose purpose) {
    return hm_key_at(hm_key_new(trainer->seed, purpose), trainer->stage_index);
}

hm_trainer *hm_trainer_new(hm_arena *arena, const hm_cluster *cluster, hm_model *model, const hm_dataset *data,
                           const hm_job *job, int stage_index) {
    hm_trainer *trainer = HM_NEW(arena, hm_trainer, 1);
    const hm_job_stage *stage = &job->stages[stage_index];
    if (stage->layer) model = hm_view_new(arena, model, stage->layer);
    if (!trainer || !model) return NULL;
    model->by_means = stage->layer && !stage->from_samples;
    const int64_t batch = hm_stage_batch(stage, data->rows);
    const hm_range my_rows = hm_cluster_share(cluster, batch);
    *trainer = (hm_trainer){
        .stage = stage,
        .model = model,
        .seed = job->seed,
        .stage_index = stage_index,
        .updates = hm_stage_updates(stage, data->rows),
        .batch = batch,
        .objective = HM_LOOK_UP(hm_objectives, stage->objective),
        .rows = hm_batch_new(arena, model, data, HM_FOR_STATISTICS, my_rows),
        .state = {.arena = arena},
    };
    trainer->mean_field = hm_mean_field_new(arena, &trainer->rows, HM_ROUGH, stage->mean_field);
    if (stage->layer && !arena->failed) hm_view_follow(model);
    if (stage->layer) hm_view_register(model, &trainer->state);
    hm_sampler *sampler = &trainer->sampler;
    *sampler = hm_sampler_new(arena, cluster, model, &stage->sampler, batch, &trainer->state);
    if (hm_sampler_persists(sampler->type) && !sampler->ladder && stage->dropout == 0 && sampler->chains.model)
        trainer->mirror = hm_mirror_new(arena, &sampler->chains, data);
    trainer->loader = hm_loader_new(arena, data, hm_max(my_rows.count, sampler->chains.rows.count));
    trainer->feeder = hm_feeder_new(arena, cluster, data, hm_trainer_key(trainer, HM_FOR_SHUFFLING), batch);
    trainer->statistics = hm_statistics_new(arena, cluster, &trainer->rows, batch, &sampler->chains, sampler->count);
    trainer->optimizer = hm_optimizer_new(arena, model, stage, &trainer->state);
    trainer->recogniser =
        hm_recogniser_new(arena, cluster, &trainer->rows, batch, trainer->mean_field, &trainer->state);
    return trainer;
}

static hm_status fit_mirror(hm_trainer *trainer, hm_error *error) {
    const hm_key key = hm_key_at(hm_trainer_key(trainer, HM_FOR_STARTING), -1);
    return trainer->mirror ? hm_mirror_fit(trainer->mirror, key, error) : HM_OK;
}

hm_status hm_trainer_start(hm_trainer *trainer, hm_error *error) {
    /* Weights of zero are a saddle: every hidden unit has the same gradient there, and the centred one is zero. */
    const hm_model *model = trainer->rows.model;
    for (int i = 0; i < model->connection_count; i++)
        if (hm_weights_largest(model->connections[i].weights) == 0 &&
            !hm_is_frozen(trainer->stage, model, model->connections[i].upper))
            hm_model_randomise(model, i, trainer->seed);
    if (trainer->objective->start) HM_TRY(trainer->objective->start(trainer, error));
    hm_sampler *sampler = &trainer->sampler;
    if (!hm_sampler_persists(sampler->type)) return HM_OK;
    HM_TRY(fit_mirror(trainer, error));
    return sampler->type->start(sampler, &trainer->loader, hm_trainer_key(trainer, HM_FOR_STARTING), error);
}

hm_status hm_trainer_resume(hm_trainer *trainer, hm_error *error) {
    hm_sampler *sampler = &trainer->sampler;
    HM_TRY(fit_mirror(trainer, error));
    return sampler->type->restore ? sampler->type->restore(sampler, error) : HM_OK;
}

hm_status hm_trainer_load(hm_trainer *trainer, hm_error *error) {
    HM_TRY(hm_feeder_next(trainer->feeder, trainer->update, &trainer->loader, error));
    hm_batch_load(&trainer->rows, &trainer->loader,
                  hm_key_at(hm_trainer_key(trainer, HM_FOR_BINARIZING), trainer->update));
    return HM_OK;
}

const char *hm_trainer_step(hm_trainer *trainer) {
    const char *diverged =
        hm_optimizer_step(trainer->optimizer, trainer->statistics, trainer->update, trainer->updates);
    if (!diverged && trainer->objective->conclude) trainer->objective->conclude(trainer);
    if (diverged || !trainer->recogniser) return diverged;
    return hm_recogniser_step(trainer->recogniser, trainer->update, trainer->updates);
}
