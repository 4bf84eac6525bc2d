/* Further models of one graph, and the straight line between two of them. Every call is local. */
#pragma once
#include "model/model.h"

/* With parameters of its own, which are not set. It shares the names and the preprocessing. */
hm_model hm_model_like(hm_arena *arena, const hm_model *model);
/* These leave `out` refreshed. The line goes through the parameters as a file holds them. */
void hm_model_copy(hm_model *out, const hm_model *model);
void hm_model_interpolate(hm_model *out, const hm_model *from, const hm_model *to, float share);
/* Registers the model's arrays, each under its own path with `prefix` before it. */
void hm_model_register(const hm_model *model, const char *prefix, hm_registry *state);
