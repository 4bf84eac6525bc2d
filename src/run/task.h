/* A task: to predict one input from others, and a metric of how well that goes. */
#pragma once
#include "data/dataset.h"
#include "model/model.h"
#include "run/context.h"

typedef struct {
    const hm_model *model;
    const hm_dataset *data;
    hm_dataset given, wanted; /* its rows of the given inputs alone, and of the target alone */
    int target;
    hm_metric metric;
    int64_t top; /* for precision */
    /* For retrieval: */
    int layer;           /* in which rows are compared */
    int label_input;     /* -1 where a source gives the classes, */
    const float *labels; /* which are then by record */
} hm_task;

/* task.c. Local. Fills in what was left to its default, and refuses what has no meaning. `data` may be NULL. */
HM_MUST_CHECK hm_status hm_task_prepare(hm_arena *arena, const hm_job *job, const hm_model *model,
                                        const hm_dataset *data, const hm_job_task *asked, hm_task *task,
                                        hm_error *error);
/* Of its rows and its settings. */
uint64_t hm_task_fingerprint(const hm_task *task);

/* task_result.c. Collective. The figures have the same bits on any ranks. */
HM_MUST_CHECK hm_status hm_task_measure(const hm_context *context, hm_arena *arena, const hm_task *task, int64_t seed,
                                        json_t **result, hm_error *error);
