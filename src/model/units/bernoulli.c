/* A unit that is 0 or 1, kept as a bit. Its own energy is -bias * state. */
#include <math.h>

#include "base/numbers.h"
#include "model/units/units.h"

/* With two more rows, a 0 and a 1. */
static hm_column smooth(hm_column column) {
    return (hm_column){.mean = (column.mean * column.count + 1) / (column.count + 2)};
}

static void independent(float mean, float variance, float *terms) {
    (void)variance;
    const double inside = fmin(fmax(mean, 1e-7), 1 - 1e-7);
    terms[0] = (float)hm_log(inside / (1 - inside));
}

const hm_unit_type hm_unit_bernoulli = {
    .name = "bernoulli",
    .formula = HM_FORMULA_BERNOULLI,
    .form = HM_BITS,
    .domain = {0, 1},
    .smooth = smooth,
    .independent = independent,
};
