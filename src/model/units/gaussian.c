/* A real unit v whose own energy is (v - bias)^2 / (2 variance), and which shows its neighbours v / deviation.
 * That is its state: a Gaussian of variance 1, whatever the scale of the data. A `relu` is the same, cut off below 0.
 */
#include <math.h>

#include "model/units/units.h"

/* Standardised data gets a variance of exactly 1, and so does a column that never varies. */
static hm_column smooth(hm_column column, int states) {
    (void)states;
    if (column.variance <= 1e-13 * column.mean * column.mean || fabs(column.variance - 1) < 1e-3) column.variance = 1;
    return column;
}

static void independent(float mean, float variance, int states, float *terms) {
    (void)states;
    terms[0] = mean / variance;
    terms[1] = 1 / variance;
}

static hm_column smooth_above_zero(hm_column column, int states) {
    column = smooth(column, states);
    column.mean = fmax(column.mean, sqrt(column.variance) / 30);
    return column;
}

/* Right at both extremes: far above 0, and pressed against it as an exponential. */
static void independent_above_zero(float mean, float variance, int states, float *terms) {
    independent(mean, variance, states, terms);
    terms[0] -= 1 / (mean * (1 + mean * mean / variance));
}

const hm_unit_type hm_unit_gaussian = {
    .name = "gaussian",
    .formula = HM_FORMULA_GAUSSIAN,
    .form = HM_REALS,
    .domain = {-INFINITY, INFINITY, false},
    .have_deviation = true,
    .neutral = {0, 1},
    .smooth = smooth,
    .independent = independent,
};

const hm_unit_type hm_unit_relu = {
    .name = "relu",
    .formula = HM_FORMULA_RELU,
    .form = HM_REALS,
    .domain = {0, INFINITY, false},
    .have_deviation = true,
    .neutral = {0, 1},
    .smooth = smooth_above_zero,
    .independent = independent_above_zero,
};
