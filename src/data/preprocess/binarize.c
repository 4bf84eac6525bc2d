/* y = 1 where x is above the threshold, and otherwise 0. To draw instead, the values are left for the loader. */
#include <math.h>
#include <string.h>

#include "data/preprocess/step.h"

HM_STEP_LOOP static void apply(const hm_step *step, const hm_step_rows *rows) {
    const float threshold = (float)step->job->threshold, *from = rows->from;
    float *to = rows->to;
    if (step->job->draws) {
        memmove(to, from, (size_t)rows->values * sizeof *to);
        return;
    }
#pragma omp simd
    for (int64_t i = 0; i < rows->values; i++)
        to[i] = hm_only_if(from[i] > threshold, 1) + hm_only_if(isnan(from[i]), from[i]);
}

static bool keeps_zeros(const hm_step *step) { return step->job->threshold >= 0; }

const hm_step_type hm_step_binarize = {"binarize", .by_value = true, .apply = apply, .keeps_zeros = keeps_zeros};
