#include "learn/trainer.h"

#include "base/lookup.h"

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
    if (!trainer) return NULL;
    const hm_job_stage *stage = &job->stages[stage_index];
    const hm_sampler_type *sampler = HM_LOOK_UP(hm_sampler_types, stage->sampler.method);
    const int64_t batch = hm_stage_batch(stage, data->rows), chains = sampler->persists ? stage->sampler.chains : batch;
    const hm_range my_rows = hm_cluster_share(cluster, batch), my_chains = hm_cluster_share(cluster, chains);
    *trainer = (hm_trainer){
        .stage = stage,
        .seed = job->seed,
        .stage_index = stage_index,
        .updates = hm_stage_updates(stage, data->rows),
        .batch = batch,
        .objective = HM_LOOK_UP(hm_objectives, stage->objective),
        .sampler = sampler,
        .loader = hm_loader_new(arena, data, hm_max(my_rows.count, my_chains.count)),
        .rows = hm_batch_new(arena, model, data, HM_FOR_STATISTICS, my_rows),
        .chains = hm_batch_new(arena, model, NULL, HM_FOR_STATISTICS, my_chains),
        .state = {.arena = arena},
    };
    trainer->feeder = hm_feeder_new(arena, cluster, data, hm_trainer_key(trainer, HM_FOR_SHUFFLING), batch);
    trainer->statistics = hm_statistics_new(arena, cluster, &trainer->rows, batch, &trainer->chains, chains);
    trainer->optimizer = hm_optimizer_new(arena, model, stage, &trainer->state);
    for (int i = 0; sampler->persists && trainer->chains.layers && i < model->layer_count; i++)
        hm_register(&trainer->state, (hm_entry){hm_format(arena, "/state/chains/%s", model->layers[i].name),
                                                hm_matrix_shape(chains, model->layers[i].size), .split = true,
                                                .buffer = &trainer->chains.layers[i].state});
    return trainer;
}

hm_status hm_trainer_start(hm_trainer *trainer, hm_error *error) {
    /* Weights of zero are a saddle: every hidden unit has the same gradient there, and the centred one is zero. */
    const hm_model *model = trainer->rows.model;
    for (int i = 0; i < model->connection_count; i++)
        if (hm_weights_largest(model->connections[i].weights) == 0) hm_model_randomise(model, i, trainer->seed);
    if (!trainer->sampler->persists) return HM_OK;
    const hm_key key = hm_trainer_key(trainer, HM_FOR_STARTING);
    HM_TRY(hm_batch_load_any(&trainer->chains, &trainer->loader, hm_key_at(key, 0), error));
    hm_batch_update(&trainer->chains, HM_HIDDEN, &(hm_pass){.draws = true, .key = hm_key_at(key, 1)});
    return HM_OK;
}

hm_status hm_trainer_load(hm_trainer *trainer, hm_error *error) {
    HM_TRY(hm_feeder_next(trainer->feeder, trainer->update, &trainer->loader, error));
    hm_batch_load(&trainer->rows, &trainer->loader,
                  hm_key_at(hm_trainer_key(trainer, HM_FOR_BINARIZING), trainer->update));
    return HM_OK;
}
