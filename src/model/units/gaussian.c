/* A real unit v whose own energy is (v - bias)^2 / (2 variance), and which shows its neighbours v / deviation.
 * That is its state: a Gaussian of variance 1, whatever the scale of the data. */
#include <math.h>

#include "model/units/units.h"

/* Standardised data gets a variance of exactly 1, and so does a column that never varies. */
static hm_column smooth(hm_column column) {
    if (column.variance <= 1e-13 * column.mean * column.mean || fabs(column.variance - 1) < 1e-3) column.variance = 1;
    return column;
}

static void independent(float mean, float variance, float *terms) {
    terms[0] = mean / variance;
    terms[1] = 1 / variance;
}

const hm_unit_type hm_unit_gaussian = {
    .name = "gaussian",
    .formula = HM_FORMULA_GAUSSIAN,
    .form = HM_REALS,
    .domain = {-INFINITY, INFINITY},
    .have_deviation = true,
    .neutral = {0, 1},
    .smooth = smooth,
    .independent = independent,
};
