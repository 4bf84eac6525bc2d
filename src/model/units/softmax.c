/* Units that compete, whose own energy is -bias * state. At each site of a softmax layer exactly one is on. A
 * replicated softmax (Salakhutdinov and Hinton 2009) is one site drawn once for each word of a document, and counts the
 * draws. */
#include "base/numbers.h"
#include "model/units/units.h"

/* With one more row for each state, or one more of each word. */
static hm_column smooth(hm_column column, int states) {
    return (hm_column){.mean =
                           (column.mean * column.count + 1) / (column.count + (states ? states : column.count == 0))};
}

static void log_mean(float mean, float variance, int states, float *terms) {
    (void)variance, (void)states;
    terms[0] = (float)hm_log(mean);
}

static int radix(int states) { return states; }

static void spell(int digit, int states, float *values) {
    for (int state = 0; state < states; state++) values[state] = (float)(state == digit);
}

const hm_unit_type hm_unit_softmax = {
    .name = "softmax",
    .formula = HM_FORMULA_SOFTMAX,
    .form = HM_BITS,
    .domain = {0, 1, true},
    .are_grouped = true,
    .smooth = smooth,
    .independent = log_mean,
    .radix = radix,
    .spell = spell,
};

const hm_unit_type hm_unit_replicated = {
    .name = "replicated_softmax",
    .formula = HM_FORMULA_REPLICATED,
    .form = HM_COUNTS,
    .domain = {0, INT16_MAX, true},
    .as_hidden = "softmax",
    .have_lengths = true,
    .smooth = smooth,
    .independent = log_mean,
};
