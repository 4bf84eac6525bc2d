/* With the principal axes as the rows of A: PCA is y = (x - mean) A' diag(gains), and ZCA is that times A.
 * A gain is 1 / sqrt(variance + epsilon), or 0 for an axis that holds nothing but rounding. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "data/preprocess/moments.h"
#include "data/preprocess/principal_axes.h"
#include "data/preprocess/step.h"
#include "kernel/product.h"

enum { MEAN, VARIANCES, GAINS, AXES };

/* Below this share of its columns' deviations, an axis of floats is too coarse to measure a deviation. */
static const double RESOLUTION = 1e-5;
/* Below this share of the largest variance, the decomposition's own error can pass a thousandth. */
static const double SMALLEST_VARIANCE = 1e-13;

static int64_t axis_count(const hm_step *step) { return step->job->count ? step->job->count : hm_step_inputs(step); }

static hm_status plan(hm_step *step, hm_error *error) {
    if (axis_count(step) > hm_step_inputs(step))
        return hm_fail(error, HM_BAD_INPUT, "`components` is %" PRId64 ", but a row here has only %" PRId64 " values",
                       axis_count(step), hm_step_inputs(step));
    if (!step->job->rotates_back) step->out = (hm_shape){1, {axis_count(step)}};
    return HM_OK;
}

static void allocate(hm_arena *arena, hm_step *step) {
    const int64_t count = axis_count(step), width = hm_step_inputs(step);
    hm_step_add_array(arena, step, MEAN, (hm_step_array){"mean", HM_FLOAT64, step->in, NULL});
    hm_step_add_array(arena, step, VARIANCES, (hm_step_array){"variances", HM_FLOAT64, {1, {count}}, NULL});
    hm_step_add_array(arena, step, GAINS, (hm_step_array){"gains", HM_FLOAT64, {1, {count}}, NULL});
    hm_step_add_array(arena, step, AXES, (hm_step_array){"axes", HM_FLOAT32, {2, {count, width}}, NULL});
}

HM_STEP_LOOP static int64_t count_missing(const float *values, int64_t count) {
    int64_t missing = 0;
    for (int64_t i = 0; i < count; i++) missing += values[i] != values[i];
    return missing;
}

static int64_t refuse(const hm_step *step, const float *values, int64_t count, hm_error *error) {
    const int64_t width = hm_step_inputs(step);
    for (int64_t at = 0; at < count; at += width) {
        const int64_t missing = count_missing(values + at, width);
        if (missing == 0 || missing == width) continue;
        hm_error_set(error, HM_BAD_INPUT,
                     "a row lacks %" PRId64 " of its %" PRId64 " values, but each whitened value is made from all of "
                     "them; fill them in, or use `standardize`, which allows gaps",
                     missing, width);
        return at;
    }
    return -1;
}

/* Another supply, less the rows that are missing altogether. */
typedef struct {
    hm_supply supply, *all;
    const hm_step *step;
    int64_t next;
    float *kept;
} whole_rows;

static hm_status next_whole_rows(hm_supply *supply, int64_t index, const float **values, int64_t *rows,
                                 hm_error *error) {
    whole_rows *self = (whole_rows *)supply;
    const int64_t width = supply->columns;
    if (index == 0) self->next = 0;
    for (;;) {
        HM_TRY(self->all->slab(self->all, self->next++, values, rows, error));
        if (!count_missing(*values, *rows * width)) return HM_OK;
        if (refuse(self->step, *values, *rows * width, error) >= 0) return HM_BAD_INPUT;
        int64_t kept = 0;
        for (const float *row = *values; row < *values + *rows * width; row += width)
            if (!isnan(*row)) memcpy(self->kept + width * kept++, row, (size_t)width * sizeof *row);
        *values = self->kept;
        *rows = kept;
        if (kept) return HM_OK;
    }
}

/* The variance that rounding to floats could give a column: of the values themselves, and of the axes. */
static double rounding_in(const hm_moments *columns, int64_t i) {
    const double step = FLT_EPSILON * columns->mean[i];
    return columns->variance[i] > 0 ? step * step + RESOLUTION * RESOLUTION * columns->variance[i] : 0;
}

static hm_status refuse_scales(const hm_step *step, const char *what, int64_t index, double variance, hm_error *error) {
    return hm_fail(error, HM_BAD_INPUT,
                   "%s %" PRId64 " has a deviation of %.3g, which is lost in rounding beside the largest, %.3g; put "
                   "`standardize` first",
                   what, index, sqrt(variance), sqrt(*(const double *)step->arrays[VARIANCES].values));
}

/* Adds up in `covered` how much of each column's variance is on axes that have a gain. A column that is tiny beside
 * the others would otherwise pass for rounding, and be lost in silence. */
static hm_status choose_gains(hm_step *step, const hm_moments *columns, double *covered, hm_error *error) {
    const double *variances = step->arrays[VARIANCES].values;
    double *gains = step->arrays[GAINS].values;
    const int64_t width = hm_step_inputs(step), count = axis_count(step);
    for (int64_t k = 0; k < count; k++) {
        const float *axis = (const float *)step->arrays[AXES].values + k * width;
        const double variance = variances[k] + step->job->epsilon;
        double rounding = 0;
        for (int64_t i = 0; i < width; i++) rounding += (double)axis[i] * axis[i] * rounding_in(columns, i);
        const bool resolved = variance > SMALLEST_VARIANCE * variances[0];
        if (!resolved && variances[k] > rounding) return refuse_scales(step, "axis", k, variances[k], error);
        gains[k] = resolved && variance > rounding ? 1 / sqrt(variance) : 0;
        for (int64_t i = 0; gains[k] > 0 && i < width; i++) covered[i] += variance * axis[i] * axis[i];
    }
    for (int64_t i = 0; gains[count - 1] == 0 && i < width; i++)
        if (0.998 * columns->variance[i] > covered[i] + rounding_in(columns, i))
            return refuse_scales(step, "column", i, columns->variance[i], error);
    return HM_OK;
}

static hm_status fit_with(hm_arena *scratch, hm_step *step, const hm_cluster *cluster, hm_supply *all,
                          hm_error *error) {
    whole_rows rows = {{all->columns, all->most_rows, next_whole_rows},
                       all,
                       step,
                       .kept = HM_NEW(scratch, float, all->most_rows * all->columns)};
    double *covered = HM_NEW(scratch, double, all->columns);
    hm_moments columns;
    hm_principal_axes found = {axis_count(step), step->arrays[MEAN].values, step->arrays[VARIANCES].values,
                               .axes = step->arrays[AXES].values};
    HM_TRY(hm_cluster_agree(cluster, hm_arena_check(scratch, error), error));
    HM_TRY(hm_measure_moments(scratch, cluster, &rows.supply, &columns, error));
    HM_TRY(hm_find_principal_axes(cluster, &rows.supply, &found, error));
    return choose_gains(step, &columns, covered, error);
}

static hm_status fit(hm_step *step, const hm_cluster *cluster, hm_supply *rows, hm_error *error) {
    hm_arena scratch = {0};
    const hm_status status = fit_with(&scratch, step, cluster, rows, error);
    hm_arena_free(&scratch);
    return status;
}

/* Onto the axes, and off them again. Each is a copy of the axes, so PCA has the second only while it is undone. */
typedef struct {
    const hm_product *onto, *off;
} products;

static const hm_product *product_off_axes(hm_arena *arena, const hm_step *step) {
    return hm_product_new(arena, step->arrays[AXES].values, axis_count(step), hm_step_inputs(step), false);
}

static hm_status finish(hm_arena *arena, hm_step *step, hm_error *error) {
    products *shared = step->derived = HM_NEW(arena, products, 1);
    if (!shared) return hm_out_of_memory(error);
    shared->onto = hm_product_new(arena, step->arrays[AXES].values, hm_step_inputs(step), axis_count(step), true);
    if (step->job->rotates_back) shared->off = product_off_axes(arena, step);
    return HM_OK;
}

typedef struct {
    hm_multiplier *onto, *off;
    float *centred, *projected;
} workspace;

static void *workspace_new(hm_arena *arena, const hm_step *step, int64_t rows, bool backward, bool threaded) {
    products own = *(const products *)step->derived;
    if (backward && !own.off) own.off = product_off_axes(arena, step);
    workspace *work = HM_NEW(arena, workspace, 1);
    if (arena->failed) return NULL;
    *work = (workspace){hm_multiplier_new(arena, own.onto, threaded),
                        own.off ? hm_multiplier_new(arena, own.off, threaded) : NULL,
                        HM_NEW(arena, float, rows *hm_step_inputs(step)), HM_NEW(arena, float, rows *axis_count(step))};
    return work;
}

HM_STEP_LOOP static void apply(const hm_step *step, const hm_step_rows *rows) {
    const workspace *work = rows->workspace;
    const double *mean = step->arrays[MEAN].values, *gains = step->arrays[GAINS].values;
    const int64_t width = hm_step_inputs(step), count = axis_count(step);
    float *projected = step->job->rotates_back ? work->projected : rows->to;
    for (int64_t at = 0; at < rows->values; at += width)
        for (int64_t i = 0; i < width; i++) work->centred[at + i] = (float)(rows->from[at + i] - mean[i]);
    hm_multiply(work->onto, work->centred, rows->rows, projected);
    for (int64_t at = 0; at < rows->rows * count; at += count)
        for (int64_t k = 0; k < count; k++) projected[at + k] = (float)(projected[at + k] * gains[k]);
    if (step->job->rotates_back) hm_multiply(work->off, projected, rows->rows, rows->to);
}

static void undo(const hm_step *step, const hm_step_rows *rows) {
    const workspace *work = rows->workspace;
    const double *mean = step->arrays[MEAN].values, *gains = step->arrays[GAINS].values;
    const int64_t width = hm_step_inputs(step), count = axis_count(step);
    const float *projected = step->job->rotates_back ? work->projected : rows->from;
    if (step->job->rotates_back) hm_multiply(work->onto, rows->from, rows->rows, work->projected);
    for (int64_t at = 0; at < rows->rows * count; at += count)
        for (int64_t k = 0; k < count; k++)
            work->projected[at + k] = (float)(projected[at + k] * (gains[k] > 0 ? 1 / gains[k] : 0));
    hm_multiply(work->off, work->projected, rows->rows, rows->to);
    for (int64_t at = 0; at < rows->rows * width; at += width)
        for (int64_t i = 0; i < width; i++) rows->to[at + i] = (float)(rows->to[at + i] + mean[i]);
}

static double log_jacobian(const hm_step *step, const float *kept) {
    const double *gains = step->arrays[GAINS].values;
    if (axis_count(step) < hm_step_inputs(step)) return NAN;
    double sum = 0;
    for (int64_t k = 0; k < axis_count(step); k++) sum += kept[k] != 0 && gains[k] > 0 ? hm_log(gains[k]) : NAN;
    return sum;
}

const hm_step_type hm_step_whiten = {"whiten",
                                     .multiplies = true,
                                     .plan = plan,
                                     .allocate = allocate,
                                     .fit = fit,
                                     .finish = finish,
                                     .workspace_new = workspace_new,
                                     .refuse = refuse,
                                     .apply = apply,
                                     .undo = undo,
                                     .log_jacobian = log_jacobian};
