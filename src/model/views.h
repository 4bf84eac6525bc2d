/* A view is the restricted machine of one hidden layer of a model, its source, and of the layers just below that. It
 * shares their parameters. Its rows of data are the source's, passed upward. Every call is local.
 *
 * So a middle layer is in two machines, and has a bias in each. A belief network keeps both: the upward one to
 * recognise, and its own to generate. In a Boltzmann machine the layer doubles its field in each view, to make up for
 * the neighbours that it lacks there, and its own bias is the sum of the two. */
#pragma once
#include "model/model.h"

/* Only allocates, for the views beneath it too. */
hm_model *hm_view_new(hm_arena *arena, const hm_model *source, int layer);
/* The view at or beneath this one whose hidden layer is that one of the source; or NULL. */
const hm_model *hm_view_beneath(const hm_model *view, int layer);
/* Call after refreshing the source, and before the view's own biases are set or restored. */
void hm_view_follow(hm_model *view);
/* Registers the biases that are not the source's. */
void hm_view_register(hm_model *view, hm_registry *state);
/* Call after changing the view's parameters. */
void hm_view_assemble(const hm_model *view);

/* Whether a layer of the view is a middle one of the source. */
static inline bool hm_view_is_middle(const hm_model *view, int layer) {
    return view->source->layers[view->origins[layer]].is_middle;
}
