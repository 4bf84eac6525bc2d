/* The table of connection types. */
#pragma once
#include "kernel/kernel.h"

typedef struct {
    const char *name;
    hm_weights *(*weights_new)(hm_arena *arena, const hm_shape *lower, const hm_shape *upper);
    /* The field upward or downward. */
    hm_input *(*input_new)(hm_arena *arena, hm_weights *weights, hm_direction direction, const hm_buffer *from);
    /* The statistics for the gradient. */
    hm_pairs *(*pairs_new)(hm_arena *arena, hm_phase plus, hm_phase minus);
} hm_connection_type;

extern const hm_connection_type hm_connection_dense, hm_connection_lateral;
/* Ends with NULL. */
extern const hm_connection_type *const hm_connection_types[];
