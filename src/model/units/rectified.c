/* Rectified hidden units, beside the `relu` of gaussian.c. */
#include <math.h>

#include "model/units/units.h"

/* Tubiana, Cocco and Monasson 2019. The own energy is  -bias h + threshold |h| + curvature h^2 / 2,  with the curvature
 * exp(asymmetry) above 0 and its inverse below. Their product is a scale that the weights can take over, so it is 1. */
const hm_unit_type hm_unit_drelu = {
    .name = "drelu",
    .formula = HM_FORMULA_DRELU,
    .form = HM_REALS,
    .domain = {-INFINITY, INFINITY, false},
    .as_input = "gaussian",
    .have_asymmetry = true,
    .neutral = {0, 0, 1, 1},
};

/* Nair and Hinton 2010: a rule for drawing, which no energy gives. */
const hm_unit_type hm_unit_nrelu = {
    .name = "nrelu",
    .formula = HM_FORMULA_NRELU,
    .form = HM_REALS,
    .domain = {0, INFINITY, false},
    .as_input = "relu",
    .with_energy = "relu",
};
