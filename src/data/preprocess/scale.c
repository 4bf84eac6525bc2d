/* y = x / divisor */
#include "base/numbers.h"
#include "data/preprocess/step.h"

HM_STEP_LOOP static void apply(const hm_step *step, const hm_step_rows *rows) {
    const float divisor = (float)step->job->divisor, *from = rows->from;
    float *to = rows->to;
#pragma omp simd
    for (int64_t i = 0; i < rows->values; i++) to[i] = from[i] / divisor;
}

static void undo(const hm_step *step, const hm_step_rows *rows) {
    const float divisor = (float)step->job->divisor;
    for (int64_t i = 0; i < rows->values; i++) rows->to[i] = rows->from[i] * divisor;
}

static double log_jacobian(const hm_step *step, const float *kept) {
    double count = 0;
    for (int64_t i = 0, values = hm_step_outputs(step); i < values; i++) count += kept[i];
    return step->job->divisor == 1 ? 0 : -count * hm_log(step->job->divisor);
}

const hm_step_type hm_step_scale = {"scale", .by_value = true, .apply = apply, .undo = undo,
                                    .log_jacobian = log_jacobian};
