/* Keeps Z finite where real units are joined to real ones. Their energy is a quadratic form, which the likelihood's
 * gradient does not keep positive: chains take too long to find a direction in which it falls for ever. Local. */
#pragma once
#include "model/model.h"

typedef struct hm_confinement hm_confinement;

/* Only allocates. For the weights into `layer` from below; NULL if they need none. */
hm_confinement *hm_confinement_new(hm_arena *arena, hm_model *model, int layer);
/* Lowers those weights along the directions in which they outweigh the units' curvatures. It looks along a few, which
 * leaves wide layers near the limit; with `everywhere` they end within it. `gradients`, by connection, are those of the
 * step just taken: the biases follow, as their offsets say. Nothing is kept from one call to the next. */
void hm_confine(hm_confinement *self, const hm_weight_gradient *gradients, bool everywhere, hm_key key);
