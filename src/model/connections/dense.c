/* Every lower unit is joined to every upper one: the energy has -lower' W upper. */
#include "model/connections/connections.h"

static hm_weights *weights_new(hm_arena *arena, const hm_shape *lower, const hm_shape *upper) {
    return hm_weights_new(arena, hm_shape_product(lower, 0), hm_shape_product(upper, 0));
}

const hm_connection_type hm_connection_dense = {
    .name = "dense", .weights_new = weights_new, .input_new = hm_input_new, .pairs_new = hm_pairs_new};
