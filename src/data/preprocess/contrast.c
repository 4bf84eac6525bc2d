/* y = (x - mean) / sqrt(variance + epsilon), with the mean and variance of the values that the row itself has. */
#include <math.h>

#include "data/preprocess/step.h"

enum { LANES = 8 }; /* partial sums, in a fixed order at any vector width */

typedef struct {
    double count, sum, squares;
} totals;

/* Of the differences from `centre`. */
HM_STEP_LOOP static totals add_up(const float *row, int64_t width, float centre) {
    double counts[LANES] = {0}, sums[LANES] = {0}, squares[LANES] = {0};
    for (int64_t first = 0; first < width; first += LANES) {
        float padded[LANES];
        const float *values = row + first;
        if (first + LANES > width) {
            for (int k = 0; k < LANES; k++) padded[k] = first + k < width ? values[k] : NAN;
            values = padded;
        }
#pragma omp simd
        for (int k = 0; k < LANES; k++) {
            const double present = hm_presence(values[k]);
            const double difference = (double)hm_or_zero(values[k]) - present * centre;
            counts[k] += present;
            sums[k] += difference;
            squares[k] += difference * difference;
        }
    }
    totals all = {0};
    for (int k = 0; k < LANES; k++) all = (totals){all.count + counts[k], all.sum + sums[k], all.squares + squares[k]};
    return all;
}

/* Measured from one of the row's values, the variance loses at most a factor of the row's length to cancellation. */
HM_STEP_LOOP static void apply(const hm_step *step, const hm_step_rows *rows) {
    const int64_t width = hm_step_inputs(step);
    for (int64_t r = 0; r < rows->rows; r++) {
        const float *row = rows->from + r * width, *centre = row;
        float *to = rows->to + r * width;
        while (isnan(*centre) && centre < row + width - 1) centre++;
        const totals all = add_up(row, width, *centre);
        const double offset = all.sum / all.count, mean = *centre + offset;
        const double spread = all.squares / all.count - offset * offset + step->job->epsilon;
        const double factor = step->job->divides && spread > 0 ? 1 / sqrt(spread) : 1;
#pragma omp simd
        for (int64_t i = 0; i < width; i++) to[i] = (float)((row[i] - mean) * factor);
    }
}

const hm_step_type hm_step_contrast = {"contrast", .apply = apply};
