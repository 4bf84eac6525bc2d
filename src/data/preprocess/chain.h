/* The inside of a pipeline, for pipeline.c and runner.c. */
#pragma once
#include "data/preprocess/pipeline.h"
#include "data/preprocess/step.h"

struct hm_pipeline {
    hm_arena *arena;
    const hm_job_pathway *pathway;
    hm_shape file_row;
    hm_step steps[HM_MOST_STEPS];
    int length, ready;
    int cutter; /* the step that cuts patches, or -1 */

    /* Once all are ready: */
    hm_step undone[HM_MOST_STEPS]; /* the steps that undoing takes, last first */
    int undone_count;
    double log_jacobian;
};
