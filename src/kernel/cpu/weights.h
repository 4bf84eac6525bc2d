/* Dense weights and their copies. */
#pragma once
#include "kernel/cpu/layout.h"

struct hm_weights {
    hm_buffer matrix;
    hm_table rounded[2]; /* by direction: round(scale * matrix), and its transpose */
    float scale, largest;
    uint64_t version; /* changes with the matrix */
    /* These are made when first needed. With the remainders, the tables hold the weights to 2^-23 of the largest. */
    hm_table remainders[2];
    hm_buffer transposed; /* reals */
    uint64_t remainders_version[2], transposed_version;
    float *lower_shifts, *upper_shifts; /* a step's parts: [upper panel][lower unit] and [lower tile][upper unit] */
    float *pulls;                       /* as `lower_shifts` */
    uint32_t *tile_largest;             /* likewise, as floats' bits */
};

/* Rounding errs by up to 1 / 4000 of the largest weight, times the state. Where their product passes this, that would
 * distort the model, so it is not used. */
static const float LARGEST_ROUNDED_TERM = 16;
static inline bool hm_weights_too_large_to_round(const hm_weights *weights) {
    return weights->largest > LARGEST_ROUNDED_TERM;
}

/* The matrix of reals whose rows are the units that an input in this direction comes from. */
const hm_buffer *hm_weights_reals(hm_weights *weights, hm_direction direction);
const hm_table *hm_weights_remainders(hm_weights *weights, hm_direction direction);
/* Copies one tile of the upward table into the downward one. */
void hm_weights_mirror_tile(hm_weights *weights, int64_t panel, int64_t row_tile);
/* After a change of the matrix whose tables were rounded at the present scale. `largest` is a float's bits. */
void hm_weights_rescale(hm_weights *weights, uint32_t largest);
