/* Units made of coin tosses, whose own energy is -bias * state: one toss as 0 or 1, one as -1 or 1, and the number of
 * heads in several. Data gives spins as 0s and 1s. */
#include <math.h>

#include "base/numbers.h"
#include "model/units/units.h"

static int tosses(int states) { return states ? states : 1; }

/* With two more tosses, one of each kind. */
static hm_column smooth(hm_column column, int states) {
    return (hm_column){.mean = (column.mean * column.count + 1) / (column.count + 2.0 / tosses(states))};
}

static void log_odds(float mean, float variance, int states, float *terms) {
    (void)variance;
    const double inside = fmin(fmax((double)mean / tosses(states), 1e-7), 1 - 1e-7);
    terms[0] = (float)hm_log(inside / (1 - inside));
}

static void half_log_odds(float mean, float variance, int states, float *terms) {
    log_odds(mean, variance, states, terms);
    terms[0] /= 2;
}

static int radix(int states) { return tosses(states) + 1; }

static void spell_heads(int digit, int states, float *values) {
    (void)states;
    *values = (float)digit;
}

static void spell_sign(int digit, int states, float *values) { spell_heads(2 * digit - 1, states, values); }

const hm_unit_type hm_unit_bernoulli = {
    .name = "bernoulli",
    .formula = HM_FORMULA_BERNOULLI,
    .form = HM_BITS,
    .domain = {0, 1, false},
    .smooth = smooth,
    .independent = log_odds,
    .radix = radix,
    .spell = spell_heads,
};

const hm_unit_type hm_unit_spin = {
    .name = "spin",
    .formula = HM_FORMULA_SPIN,
    .form = HM_SPINS,
    .domain = {0, 1, true},
    .smooth = smooth,
    .independent = half_log_odds,
    .radix = radix,
    .spell = spell_sign,
};

const hm_unit_type hm_unit_binomial = {
    .name = "binomial",
    .formula = HM_FORMULA_BINOMIAL,
    .form = HM_COUNTS,
    .domain = {0, HM_MOST_TRIALS, true},
    .have_ways = true,
    .smooth = smooth,
    .independent = log_odds,
    .radix = radix,
    .spell = spell_heads,
};
