/* A layer given the rows that a batch has loaded. Where those lack nothing, and the other side's units are not joined
 * to each other, one pass is exact. Otherwise Gibbs chains run over all that a row does not give. Every call is local.
 */
#pragma once
#include "infer/batch.h"

enum { HM_SETTLING_SWEEPS = 100, HM_AVERAGED_SWEEPS = 400 };

/* What the batch must be of: the model or, for a belief network, the view at the top of what the data bears on. */
const hm_model *hm_model_given(const hm_model *model, const hm_dataset *data);
/* Returns the layer's means, or their average along each row's chain, for which it uses the reals `average`. */
const hm_buffer *hm_conditional_means(hm_batch *batch, hm_side given, int layer, hm_key key, hm_buffer *average);
/* Leaves a draw in the layer's state, and in its mean that of the draw. */
void hm_conditional_draw(hm_batch *batch, hm_side given, int layer, int64_t sweeps, hm_key key);
