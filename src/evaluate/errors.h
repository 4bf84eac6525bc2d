/* How well one row of an input is predicted. Values that are NaN in the truth do not count, and a row with no others
 * scores NaN. Of equal predictions, the first is taken. */
#pragma once
#include "model/layer.h"

/* How many of a row's likeliest units to take, unless a user says. */
enum { HM_USUAL_TOP = 5 };

/* The share of the sites whose likeliest state is not the true one. */
double hm_classification_error(const hm_layer *layer, const float *predicted, const float *truth);
/* The share of the `top` likeliest units that are above 0. It overwrites the prediction, and `top` places. */
double hm_precision(const hm_layer *layer, float *predicted, const float *truth, int64_t top, int64_t *places);
/* The mean squared error of a unit. Counts of words are first scaled to the true length. */
double hm_fill_in_error(const hm_layer *layer, const float *predicted, const float *truth);
