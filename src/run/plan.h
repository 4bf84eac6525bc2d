/* A job made ready to train: everything that can be wrong with it is found here, before anything is written. */
#pragma once
#include "run/context.h"
#include "run/inputs.h"

/* Starts as {0}, and must not move. */
typedef struct {
    hm_arena arena;
    hm_job job;
    const char *output; /* the run folder: the job's, unless it is set beforehand */
    hm_model model;     /* with its initial parameters */
    hm_inputs inputs;
    uint64_t train_fingerprint, init_fingerprint;
    size_t bytes; /* on this rank, in the largest stage */
} hm_training_plan;

/* Collective. `parsed` is this rank's outcome of filling in `plan->job`. Free the plan even on failure. */
HM_MUST_CHECK hm_status hm_plan_training(const hm_context *context, hm_status parsed, hm_training_plan *plan,
                                         hm_error *error);
void hm_training_plan_free(hm_training_plan *plan);

/* The updates in the first `stages` stages. */
int64_t hm_planned_updates(const hm_training_plan *plan, int stages);
