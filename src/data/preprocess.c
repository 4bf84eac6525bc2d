#include "data/preprocess.h"

#include <math.h>

void hm_preprocess(hm_preprocessing preprocessing, float *values, int64_t count) {
    for (int s = 0; s < preprocessing.count; s++) {
        const float by = (float)preprocessing.steps[s].value;
        if (preprocessing.steps[s].kind == HM_SCALE)
            for (int64_t i = 0; i < count; i++) values[i] /= by;
        if (preprocessing.steps[s].kind == HM_THRESHOLD) /* NaN and infinities stay */
            for (int64_t i = 0; i < count; i++) values[i] = isfinite(values[i]) ? (float)(values[i] > by) : values[i];
    }
}

bool hm_preprocessing_draws(hm_preprocessing preprocessing) {
    return preprocessing.count > 0 && preprocessing.steps[preprocessing.count - 1].kind == HM_SAMPLE;
}

double hm_preprocessing_scale(hm_preprocessing preprocessing) {
    double scale = 1;
    for (int s = 0; s < preprocessing.count; s++)
        if (preprocessing.steps[s].kind == HM_SCALE) scale *= preprocessing.steps[s].value;
    return scale;
}
