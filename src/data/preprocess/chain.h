/* The inside of a pipeline, for pipeline.c and runner.c. */
#pragma once
#include "data/preprocess/pipeline.h"
#include "data/preprocess/step.h"

enum { HM_LONGEST_PIPELINE = HM_MOST_STEPS + 1 };

struct hm_pipeline {
    hm_arena *arena;
    const hm_job_pathway *pathway;
    hm_shape file_row;
    hm_step steps[HM_LONGEST_PIPELINE];
    hm_job_step ending;
    int length, ready;
    int cutter; /* the step that cuts patches, or -1 */

    /* Once all are ready: */
    hm_step undone[HM_LONGEST_PIPELINE]; /* the steps that undoing takes, last first */
    int undone_count;
    double log_jacobian;
};
