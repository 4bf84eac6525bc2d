/* Everything that one stage of training works with on this rank. Calls are local, unless they say otherwise. */
#pragma once
#include "data/feeder.h"
#include "infer/mean_field.h"
#include "infer/samplers/mirror.h"
#include "infer/samplers/samplers.h"
#include "learn/objectives/objectives.h"
#include "learn/recognition.h"

typedef struct hm_trainer {
    const hm_job_stage *stage;
    hm_model *model; /* or the view that the stage pretrains */
    int64_t seed, stage_index;
    int64_t update, updates; /* done, and in all */
    int64_t batch;           /* rows in an update, over all ranks */
    const hm_objective *objective;
    hm_feeder *feeder;
    hm_loader loader;
    hm_batch rows;             /* this rank's share */
    hm_mean_field *mean_field; /* of those; NULL where their hidden means are exact */
    hm_sampler sampler;
    hm_mirror *mirror; /* of its chains; or NULL */
    hm_statistics *statistics;
    hm_optimizer *optimizer;
    hm_recogniser *recogniser; /* or NULL */
    hm_registry state;         /* what a checkpoint holds besides the model and `update` */
} hm_trainer;

/* A batch is never larger than the data. Epochs follow each other without a gap, so every batch is full. */
int64_t hm_stage_batch(const hm_job_stage *stage, int64_t rows);
int64_t hm_stage_updates(const hm_job_stage *stage, int64_t rows);

/* Only allocates: check the arena, and then start it or restore its state. */
hm_trainer *hm_trainer_new(hm_arena *arena, const hm_cluster *cluster, hm_model *model, const hm_dataset *data,
                           const hm_job *job, int stage_index);
HM_MUST_CHECK hm_status hm_trainer_start(hm_trainer *trainer, hm_error *error);
/* Call after restoring its state. */
HM_MUST_CHECK hm_status hm_trainer_resume(hm_trainer *trainer, hm_error *error);
/* Collective. Loads this rank's share of the next update's rows. */
HM_MUST_CHECK hm_status hm_trainer_load(hm_trainer *trainer, hm_error *error);
/* Collective. Steps along the reduced statistics. Returns the name of whatever is no longer finite, or NULL. */
const char *hm_trainer_step(hm_trainer *trainer);
hm_key hm_trainer_key(const hm_trainer *trainer, hm_purpose purpose);
