/* Training a model in memory, with no run folder. */
#pragma once
#include "learn/trainer.h"
#include "support/oracle.h"

/* `stage` is one stage's YAML. */
static inline hm_trainer *trainer_for(const hm_cluster *cluster, hm_model *model, const hm_dataset *data,
                                      const char *stage) {
    hm_job *job = HM_NEW(&arena, hm_job, 1);
    const char *text = hm_format(
        &arena, "{model: {pathways: {v: {layers: [{name: h, size: 1}]}}}, data: {train: {v: unread}}, stages: [%s]}",
        stage);
    assert_ok(hm_job_parse(&arena, text, "test", (hm_strings){0}, job, &error));
    hm_trainer *trainer = hm_trainer_new(&arena, cluster, model, data, job, 0);
    assert_ok(hm_arena_check(&arena, &error));
    assert_ok(hm_trainer_start(trainer, &error));
    return trainer;
}

static inline void train_one_update(hm_trainer *trainer) {
    assert_ok(hm_trainer_load(trainer, &error));
    trainer->objective->gather(trainer);
    hm_statistics_reduce(trainer->statistics, (hm_votes){0});
    ck_assert_ptr_null(hm_trainer_step(trainer));
    trainer->update++;
}

static inline void train_to_the_end(hm_trainer *trainer) {
    while (trainer->update < trainer->updates) train_one_update(trainer);
}
