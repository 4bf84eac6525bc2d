/* The pseudo-likelihood (Besag 1975): the sum over a row's discrete sites of log P(the site | all the rest). Local. */
#pragma once
#include "infer/batch.h"

/* Whether some input has states that can be listed. */
bool hm_has_pseudo_likelihood(const hm_model *model);

typedef struct hm_pseudo hm_pseudo;

/* For a batch whose discrete states are draws. */
hm_pseudo *hm_pseudo_new(hm_arena *arena, hm_batch *batch);
/* By row, given the rows' log weights; the states end as they were. In an input whose sites have more than 32 states in
 * all, each row stands for the sum with a few evenly spread sites of its own. */
const double *hm_pseudo_likelihoods(hm_pseudo *pseudo, const double *log_weights);
