/* A unit that is 0 or 1, kept as a bit. Its own energy is -bias * state. */
#include <math.h>

#include "base/numbers.h"
#include "model/units/units.h"

static float log_odds(float mean) {
    const double inside = fmin(fmax(mean, 1e-7), 1 - 1e-7);
    return (float)hm_log(inside / (1 - inside));
}

const hm_unit_type hm_unit_bernoulli = {
    .name = "bernoulli",
    .formula = HM_FORMULA_BERNOULLI,
    .form = HM_BITS,
    .domain = {0, 1},
    .bias_for_mean = log_odds,
    .add_own_term = hm_totals_add_dot,
};
