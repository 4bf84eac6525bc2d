/* Learning the variances of a visible Gaussian layer. Every call is local.
 *
 * A step holds the centred model's other parameters still, so the data's mean state m moves with the deviation and the
 * biases follow. For states u, first term a, weights W and hidden states h, the gradient by a log variance is
 *     <(u - m) (u - a - W h)> / 2,   over the data less over the model. */
#pragma once
#include "model/model.h"

typedef struct hm_variance hm_variance;

hm_variance *hm_variance_new(hm_arena *arena, hm_model *model, int layer);
/* Before any parameter moves, from the gradients of the layer's two terms. Returns the `pull` for the weights' steps.
 */
hm_buffer *hm_variance_begin(hm_variance *self, const hm_buffer *offset, const hm_own *gradient);
/* After the other steps, and before the layers are committed. */
void hm_variance_step(hm_variance *self, hm_buffer *offset, hm_moments moments, hm_step_rule rule);
