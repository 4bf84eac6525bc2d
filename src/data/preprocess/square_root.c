/* y = sqrt(x), which evens out the variances of counts and of a histogram's shares. */
#include <math.h>

#include "data/preprocess/step.h"

static int64_t refuse(const hm_step *step, const float *values, int64_t count, hm_error *error) {
    (void)step;
    for (int64_t at = 0; at < count; at++) {
        if (!(values[at] < 0)) continue;
        hm_error_set(error, HM_BAD_INPUT, "%g is negative, so it has no square root", values[at]);
        return at;
    }
    return -1;
}

HM_STEP_LOOP static void apply(const hm_step *step, const hm_step_rows *rows) {
    (void)step;
    const float *from = rows->from;
    float *to = rows->to;
#pragma omp simd
    for (int64_t i = 0; i < rows->values; i++) to[i] = sqrtf(from[i]);
}

/* A Gaussian unit can go below 0, where the nearest root is 0. */
static void undo(const hm_step *step, const hm_step_rows *rows) {
    (void)step;
    for (int64_t i = 0; i < rows->values; i++) rows->to[i] = rows->from[i] < 0 ? 0 : rows->from[i] * rows->from[i];
}

const hm_step_type hm_step_square_root = {"square_root", .by_value = true, .refuse = refuse, .apply = apply,
                                          .undo = undo};
