/* y = ln(1 + x), rounded to a whole number if the job says so. */
#include <math.h>

#include "base/numbers.h"
#include "data/preprocess/step.h"

/* hm_log's series, cut to a float's precision and written to be vectorised. With 1 + x = m 2^n and m near 1,
 * ln(1 + x) = n ln 2 + 2 atanh((m - 1) / (m + 1)). Taking 2^n - 1 from x keeps the digits of a small x. */
static inline double log_one_plus(float x) {
    union {
        float value;
        int32_t bits;
    } power = {(1 + x) * (float)M_SQRT1_2};
    const int32_t twos = (power.bits >> 23 & 0xFF) - 126;
    power.bits = (twos + 126) << 23;
    const double whole = 2.0 * power.value, ratio = (x - (whole - 1)) / (x + (whole + 1)), square = ratio * ratio;
    const double series = 2 + square * (2 / 3.0 + square * (2 / 5.0 + square * (2 / 7.0 + square * (2 / 9.0))));
    return twos * M_LN2 + ratio * series;
}

static bool is_no_count(float value) { return (value < 0) | (value == INFINITY); }

HM_STEP_LOOP static int64_t refuse(const hm_step *step, const float *values, int64_t count, hm_error *error) {
    (void)step;
    int found = 0;
    for (int64_t i = 0; i < count; i++) found |= is_no_count(values[i]);
    if (!found) return -1;
    int64_t at = 0;
    while (!is_no_count(values[at])) at++;
    hm_error_set(error, HM_BAD_INPUT, "%g is %s, so it is not a count", values[at],
                 values[at] < 0 ? "negative" : "infinite");
    return at;
}

HM_STEP_LOOP static void apply(const hm_step *step, const hm_step_rows *rows) {
    const double rounder = step->job->rounds ? 0x1p52 : 0; /* a sum with 2^52 has no fraction */
    const float *from = rows->from;
    float *to = rows->to;
#pragma omp simd
    for (int64_t i = 0; i < rows->values; i++) to[i] = (float)(log_one_plus(from[i]) + rounder - rounder);
}

static void undo(const hm_step *step, const hm_step_rows *rows) {
    (void)step;
    for (int64_t i = 0; i < rows->values; i++) {
        const float value = rows->from[i];
        rows->to[i] = value == 0 || isnan(value) ? value : (float)(hm_exp(value) - 1);
    }
}

const hm_step_type hm_step_log_counts = {"log_counts", .by_value = true, .refuse = refuse, .apply = apply,
                                         .undo = undo};
