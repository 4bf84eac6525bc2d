/* Training the recognition model (Salakhutdinov and Larochelle 2010), which corrects the first pass of mean field. Each
 * layer's guess learns where mean field ended, by the gradient of their cross-entropy given the guesses below. */
#pragma once
#include "infer/mean_field.h"
#include "learn/optimizer.h"

typedef struct hm_recogniser hm_recogniser;

/* Local. Only allocates. NULL if the model has none. `rows` is this rank's share of `count`. */
hm_recogniser *hm_recogniser_new(hm_arena *arena, const hm_cluster *cluster, const hm_batch *rows, int64_t count,
                                 const hm_mean_field *mean_field, hm_registry *state);
/* Collective. After mean field on the rows. Returns the same as hm_optimizer_step. */
const char *hm_recogniser_step(hm_recogniser *self, int64_t update, int64_t updates);
