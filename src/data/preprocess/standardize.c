/* y = (x - mean) / deviation, with those of each value of a row, or of all values together. */
#include <math.h>

#include "base/numbers.h"
#include "data/preprocess/moments.h"
#include "data/preprocess/step.h"

enum { MEAN, DEVIATION };

static void allocate(hm_arena *arena, hm_step *step) {
    const hm_shape shape = step->job->pools ? (hm_shape){1, {1}} : step->in;
    hm_step_add_array(arena, step, MEAN, (hm_step_array){"mean", HM_FLOAT64, shape, NULL});
    hm_step_add_array(arena, step, DEVIATION, (hm_step_array){"deviation", HM_FLOAT64, shape, NULL});
}

/* Leaves the moments of all columns together in the first. */
static void pool(const hm_moments *moments, int64_t columns) {
    double count = 0, sum = 0, squares = 0, origin = 0;
    for (int64_t i = 0; i < columns; i++) {
        if (count == 0) origin = moments->mean[i];
        count += moments->count[i];
        sum += moments->count[i] * (moments->mean[i] - origin);
    }
    const double mean = origin + sum / fmax(1, count);
    for (int64_t i = 0; i < columns; i++)
        squares += moments->count[i] * (moments->variance[i] + (moments->mean[i] - mean) * (moments->mean[i] - mean));
    moments->mean[0] = mean;
    moments->variance[0] = squares / fmax(1, count);
}

/* A constant column takes the others' mean variance, so that it stays in scale with them if it varies later. */
static void keep(hm_step *step, const hm_moments *moments, int64_t columns) {
    double *mean = step->arrays[MEAN].values, *deviation = step->arrays[DEVIATION].values, total = 0, varying = 0;
    for (int64_t i = 0; i < columns; i++)
        if (moments->variance[i] > 0) total += moments->variance[i], varying++;
    for (int64_t i = 0; i < columns; i++) {
        mean[i] = moments->mean[i];
        deviation[i] = sqrt(moments->variance[i] > 0 ? moments->variance[i] : varying > 0 ? total / varying : 1);
    }
}

static hm_status fit(hm_step *step, const hm_cluster *cluster, hm_supply *rows, hm_error *error) {
    hm_arena scratch = {0};
    hm_moments moments;
    const hm_status status = hm_measure_moments(&scratch, cluster, rows, &moments, error);
    if (status == HM_OK && step->job->pools) pool(&moments, rows->columns);
    if (status == HM_OK) keep(step, &moments, step->job->pools ? 1 : rows->columns);
    hm_arena_free(&scratch);
    return status;
}

/* With an entry for each value of a row, pooled or not. */
typedef struct {
    double *mean, *inverse;
} by_column;

static hm_status finish(hm_arena *arena, hm_step *step, hm_error *error) {
    const double *mean = step->arrays[MEAN].values, *deviation = step->arrays[DEVIATION].values;
    const int64_t width = hm_step_inputs(step);
    const by_column columns = {HM_NEW(arena, double, width), HM_NEW(arena, double, width)};
    by_column *kept = step->derived = HM_NEW(arena, by_column, 1);
    HM_TRY(hm_arena_check(arena, error));
    *kept = columns;
    for (int64_t i = 0; i < width; i++) {
        columns.mean[i] = mean[step->job->pools ? 0 : i];
        columns.inverse[i] = 1 / deviation[step->job->pools ? 0 : i];
    }
    return HM_OK;
}

HM_STEP_LOOP static void apply(const hm_step *step, const hm_step_rows *rows) {
    const by_column columns = *(const by_column *)step->derived;
    const int64_t width = hm_step_inputs(step);
    for (int64_t at = 0; at < rows->values; at += width) {
        const float *from = rows->from + at;
        float *to = rows->to + at;
#pragma omp simd
        for (int64_t i = 0; i < width; i++) to[i] = (float)((from[i] - columns.mean[i]) * columns.inverse[i]);
    }
}

static void undo(const hm_step *step, const hm_step_rows *rows) {
    const by_column *columns = step->derived;
    const int64_t width = hm_step_inputs(step);
    for (int64_t at = 0; at < rows->values; at += width)
        for (int64_t i = 0; i < width; i++)
            rows->to[at + i] = (float)(rows->from[at + i] / columns->inverse[i] + columns->mean[i]);
}

static double log_jacobian(const hm_step *step, const float *kept) {
    const by_column *columns = step->derived;
    double sum = 0;
    for (int64_t i = 0, width = hm_step_inputs(step); i < width; i++)
        if (kept[i] != 0) sum += hm_log(columns->inverse[i]);
    return sum;
}

const hm_step_type hm_step_standardize = {
    "standardize", .allocate = allocate,        .fit = fit, .finish = finish, .apply = apply,
    .undo = undo,  .log_jacobian = log_jacobian};
