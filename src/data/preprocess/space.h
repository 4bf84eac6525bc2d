/* The axes of a row that run through space, and boxes in them. */
#pragma once
#include "data/preprocess/step.h"

/* All but that of channels or time. Of three axes or more, that is the first if it has at most 4 values; otherwise
 * the last, if it has at most 4 or is the fourth. */
hm_range hm_spatial_axes(const hm_shape *row);

/* Writes a job's numbers over those of `spread`, which has one for each axis of the row. One number is for every
 * spatial axis, as many as the row has axes are for all of them, and others are for the last spatial axes. */
HM_MUST_CHECK hm_status hm_spread_over_axes(const hm_shape *row, const char *key, const hm_shape *numbers,
                                            hm_shape *spread, hm_error *error);
/* The same for sizes, which must fit in the row. */
HM_MUST_CHECK hm_status hm_spread_sizes(const hm_shape *row, const char *key, const hm_shape *sizes, hm_shape *spread,
                                        hm_error *error);

/* Between a row of the shape `step->in`, and its box of the shape `step->out` that begins at `start`. */
void hm_box_take(const hm_step *step, const hm_shape *start, const float *row, float *box);
void hm_box_put(const hm_step *step, const hm_shape *start, const float *box, float *row);
