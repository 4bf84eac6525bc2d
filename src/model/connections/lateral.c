/* The units of one layer are joined to each other: the energy has -x' L x / 2. L is symmetric, and 0 within a site. */
#include "model/connections/connections.h"

static hm_weights *weights_new(hm_arena *arena, const hm_shape *lower, const hm_shape *upper) {
    return hm_connection_dense.weights_new(arena, lower, upper);
}

const hm_connection_type hm_connection_lateral = {
    .name = "lateral", .weights_new = weights_new, .input_new = hm_input_new, .pairs_new = hm_pairs_new};
