/* What pulls the parameters besides the likelihood. All are defined on the plain model. Every call is local. */
#pragma once
#include "job/job.h"
#include "model/model.h"

typedef struct hm_penalties hm_penalties;

hm_penalties *hm_penalties_new(hm_arena *arena, hm_model *model, const hm_job_stage *stage);
/* Sets the decay and the L1 pull of a connection's gradient. */
void hm_penalise_weights(hm_penalties *self, int index, hm_weight_gradient *gradient);
/* Scales back the weights of each unit of `layer` that are past the largest norm. `gradients`, by connection, are those
 * of the step just taken: the biases follow, as their offsets say. */
void hm_limit_norms(hm_penalties *self, int layer, const hm_weight_gradient *gradients);
/* Returns a hidden layer's bias gradient with the pull toward its target. `activity` is its mean over the data, and
 * both are in units of `scale`. */
const hm_buffer *hm_penalise_activity(hm_penalties *self, int layer, const hm_buffer *activity, float scale,
                                      const hm_buffer *gradient);
