/* The step of lateral weights, which stay symmetric and 0 within a site. Every call is local. */
#pragma once
#include "model/model.h"

typedef struct hm_lateral_stepper hm_lateral_stepper;

/* `offset` is the layer's, for centring. */
hm_lateral_stepper *hm_lateral_stepper_new(hm_arena *arena, hm_model *model, const hm_connection *connection,
                                           const hm_buffer *offset);
/* In place of hm_kernel_step_weights. */
void hm_lateral_step(hm_lateral_stepper *self, hm_weight_gradient gradient, hm_moments moments, hm_step_rule rule);
