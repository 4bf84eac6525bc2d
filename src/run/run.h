/* A job being trained in its folder. */
#pragma once
#include "run/evaluation.h"
#include "run/folder.h"
#include "run/lock.h"
#include "run/plan.h"
#include "run/snapshot.h"

typedef struct {
    const hm_context *context;
    hm_training_plan plan;
    hm_folder folder;
    hm_lock *lock; /* on rank 0 */
    int64_t stop_after;
    hm_position position;
    const char *restart;   /* the file that the run goes on from; NULL for a new run */
    bool model_is_current; /* model.h5 is sound, and at the run's position */
    int64_t last_saved;    /* the update of the newest checkpoint, or 0 */
    int64_t metrics_bytes; /* the length of the metrics file; known on rank 0 */
    double seconds;        /* of training, over all restarts */
} hm_run;

/* restart.c. Local. Entry `index` of the job's `evaluate`, for the finished model. */
hm_evaluation hm_run_evaluation(const hm_run *run, int index);
/* Local, and writes nothing. Whether the job and data may continue what is in `run->folder`, and if all is done. */
HM_MUST_CHECK hm_status hm_run_examine(hm_run *run, bool *finished, hm_error *error);

/* The rest are collective. */

/* Claims the folder, finds where the run is, and checks that the job and data may continue it; only then writes. */
HM_MUST_CHECK hm_status hm_run_open(hm_run *run, hm_error *error);

/* stage.c. Trains a stage from the run's position to its end. */
HM_MUST_CHECK hm_status hm_run_stage(hm_run *run, int index, hm_error *error);

/* checkpoint.c. What a checkpoint holds of the run itself. */
void hm_run_register(hm_run *run, hm_registry *state);
HM_MUST_CHECK hm_status hm_run_save_model(hm_run *run, const char *path, hm_error *error);
/* A model that the run had at another position. */
HM_MUST_CHECK hm_status hm_run_save_other(hm_run *run, const char *path, const hm_model *model, hm_position position,
                                          hm_error *error);
HM_MUST_CHECK hm_status hm_run_archive(hm_run *run, hm_error *error);
/* Writes a checkpoint, reads it back, and only then deletes the oldest. */
HM_MUST_CHECK hm_status hm_run_checkpoint(hm_run *run, const hm_registry *state, hm_error *error);
