/* The steps between a file's values and a layer's. */
#pragma once
#include "job/job.h"

typedef struct {
    const hm_job_step *steps;
    int count;
} hm_preprocessing;

/* In place. Leaves the probabilities that `binarize` with `method: sample` draws from. NaN stays NaN. */
void hm_preprocess(hm_preprocessing preprocessing, float *values, int64_t count);
bool hm_preprocessing_draws(hm_preprocessing preprocessing);
/* What a layer's values are multiplied by to be in the file's units again. */
double hm_preprocessing_scale(hm_preprocessing preprocessing);
