/* The hidden layers given a batch's inputs, where they are joined to each other and so have no exact means: the
 * independent units that are nearest to that distribution. Each row settles by itself. Every call is local. */
#pragma once
#include "infer/batch.h"

typedef struct hm_mean_field hm_mean_field;

/* A rough one reads the rounded weights, and stops sooner. */
typedef enum { HM_ROUGH, HM_PRECISE } hm_effort;

/* For the batch's own buffers. NULL if the model has a free energy, and so needs none. `passes` is the most; 0 for the
 * usual number. */
hm_mean_field *hm_mean_field_new(hm_arena *arena, const hm_batch *batch, hm_effort effort, int64_t passes);

/* A rough one that also moves the gaps in the inputs, from the means of independent units. It is for any model, and
 * NULL if those can have none. */
hm_mean_field *hm_filler_new(hm_arena *arena, const hm_batch *batch);

/* A hidden layer's means after the first pass. */
const hm_buffer *hm_mean_field_guess(const hm_mean_field *self, int layer);

/* Updates the hidden layers from the inputs as the pass asks: exactly if `self` is NULL, and otherwise as its
 * last. */
void hm_infer_hidden(hm_batch *batch, hm_mean_field *self, const hm_pass *last);
/* Sets the log of each row's unnormalised probability, under the weights as they are stored; or with a mean field, a
 * lower bound on it. Then does as hm_infer_hidden, unless `last` is NULL. */
void hm_weigh_inputs(hm_batch *batch, hm_mean_field *self, const hm_pass *last, hm_totals *totals, double *values);
