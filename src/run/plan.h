/* A job made ready to train: everything that can be wrong with it is found here, before anything is written. */
#pragma once
#include "run/context.h"
#include "run/inputs.h"

/* Starts as {0}, and must not move. */
typedef struct {
    hm_arena arena;
    hm_job job;
    const char *output;    /* the run folder */
    const char *seed_file; /* if not NULL, a checkpoint from elsewhere that starts an empty folder */
    hm_model model;        /* with its initial parameters */
    hm_inputs inputs;
    hm_dataset *stage_rows; /* by stage: the training rows that have any input beneath what it trains */
    bool *reused;           /* by connection: whether it starts from `model.from` */
    uint64_t train_fingerprint, init_fingerprint;
    size_t bytes;      /* on this rank, in the largest stage */
    size_t node_bytes; /* and of data, once on its node */
} hm_training_plan;

/* Local. These fill in the job, the output and the seed file: from a job file, or from a run's folder or checkpoint. */
HM_MUST_CHECK hm_status hm_plan_read_job(hm_training_plan *plan, const hm_job_request *request, hm_error *error);
HM_MUST_CHECK hm_status hm_plan_read_run(hm_training_plan *plan, const hm_job_request *request, hm_error *error);

/* Collective. `parsed` is this rank's outcome of one of those. Free the plan even on failure. */
HM_MUST_CHECK hm_status hm_plan_training(const hm_context *context, hm_status parsed, hm_training_plan *plan,
                                         hm_error *error);
/* Collective. */
void hm_training_plan_free(hm_training_plan *plan);

/* Says how much of the training data is missing, what its reweighted rows count as, and what is reused. */
void hm_note_data(const hm_context *context, const hm_training_plan *plan);

/* The updates in the first `stages` stages. */
int64_t hm_planned_updates(const hm_training_plan *plan, int stages);
