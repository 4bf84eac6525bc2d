#include "data/intake.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "base/lookup.h"
#include "data/preprocess/step.h"

/* A slab stays in the cache, unless it may be multiplied by a matrix. */
enum { SLAB_VALUES = 1 << 15, ROWS_FOR_A_PRODUCT = 384, MOST_VALUES = 1 << 22 };

static const hm_step_type *type_of(const hm_job_pathway *pathway, int step) {
    return HM_LOOK_UP(hm_step_types, pathway->steps[step].type);
}

int hm_unfitted_steps(const hm_job_pathway *pathway) {
    int count = 0;
    while (count < pathway->step_count && !type_of(pathway, count)->fit) count++;
    return count;
}

bool hm_cuts_patches(const hm_job_pathway *pathway) {
    for (int step = 0; step < pathway->step_count; step++)
        if (type_of(pathway, step)->cut) return true;
    return false;
}

hm_intake hm_intake_new(hm_arena *arena, const hm_expectation *expected, hm_range steps, int64_t columns,
                        bool threaded) {
    const hm_pipeline *pipeline = expected->pipeline;
    const int end = (int)(steps.first + steps.count);
    const bool finishes = !pipeline || end == hm_pipeline_length(pipeline);
    hm_intake intake = {*expected, steps, finishes ? expected->domain : (hm_domain){-INFINITY, INFINITY, false},
                        .patches = steps.count && steps.first == 0 ? hm_pipeline_patches(pipeline) : 1,
                        .encoding.columns =
                            steps.count ? hm_shape_product(hm_pipeline_shape(pipeline, end), 0) : columns};
    const int64_t made = intake.patches * intake.encoding.columns, widest = hm_max(columns, made);
    intake.most_rows = hm_divide_up(SLAB_VALUES, widest);
    if (end > expected->unfitted)
        intake.most_rows = hm_max(intake.most_rows, hm_min(hm_divide_up(ROWS_FOR_A_PRODUCT, intake.patches),
                                                           hm_divide_up(MOST_VALUES, widest)));
    if (!steps.count) return intake;
    intake.runner = hm_runner_new(arena, pipeline, steps, threaded);
    intake.keys = HM_NEW(arena, hm_key, intake.most_rows);
    intake.values = hm_alloc(arena, (size_t)intake.most_rows, (size_t)made * sizeof *intake.values);
    return intake;
}

static hm_status locate(int64_t row, int64_t column, hm_error *error) {
    hm_error_prefix(error, "row %" PRId64 ", column %" PRId64 " (counted from 0)", row, column);
    return error->status;
}

/* The index of the value that has just made the fingerprint's largest infinite, with the reason; or -1. */
static int64_t find_infinity(const hm_intake *intake, const float *values, hm_error *error) {
    if (!isinf(intake->print.largest)) return -1;
    int64_t at = 0;
    while (!isinf(values[at])) at++;
    hm_error_set(error, HM_BAD_INPUT, "%g is not a finite number", values[at]);
    return at;
}

static const char *remedy(const hm_intake *intake, float value) {
    const hm_domain domain = intake->domain;
    const bool has_trials = strcmp(intake->expected.units, "binomial") == 0, is_large = value > domain.most;
    if (has_trials && is_large) return "raise `trials` to the largest count";
    if (domain.most == 1 && !has_trials)
        return is_large
                   ? "a `preprocess` step would mend it: {scale: LARGEST}, such as 255, or {binarize: {threshold: T}}"
                   : "a `preprocess` step would mend it: {binarize: {threshold: T}}";
    if (is_large) return "a `preprocess` step would mend it: {log_counts: {round: true}}";
    if (value < domain.least) return "write a missing value as NaN; gaussian units take negative ones";
    return "give counts, not shares or weights; relu and gaussian units take fractions";
}

/* `shown` is what `value` was in the file, where that is known. */
static void explain_misfit(const hm_intake *intake, float shown, float value, hm_error *error) {
    const hm_expectation *expected = &intake->expected;
    if (isinf(value))
        hm_error_set(error, HM_BAD_INPUT, "the preprocessing of \"%s\" makes a value infinite", expected->layer);
    else
        hm_error_set(error, HM_BAD_INPUT, "%.9g does not fit the %s units of \"%s\", which take %s%g to %g%s; %s",
                     shown, expected->units, expected->layer, intake->domain.whole ? "whole numbers from " : "",
                     intake->domain.least, intake->domain.most, intake->steps.count ? " after preprocessing" : "",
                     remedy(intake, value));
}

static hm_status run_steps(hm_intake *intake, const hm_slab *slab, hm_error *error) {
    const bool cuts = intake->steps.first == 0 && intake->expected.cuts_patches;
    for (int64_t r = 0; cuts && r < slab->rows.count; r++) {
        const int64_t row = slab->list ? slab->list[r] : slab->rows.first + r;
        intake->keys[r] = hm_key_at(intake->expected.key,
                                    slab->ids ? (int64_t)XXH3_64bits(slab->ids[row], strlen(slab->ids[row])) : row);
    }
    return hm_runner_apply(intake->runner, &(hm_runner_input){slab->values, slab->rows, intake->keys, slab->shape},
                           intake->values, error);
}

hm_status hm_intake_rows(hm_intake *intake, const hm_slab *slab, const float **values, hm_error *error) {
    const hm_pipeline *pipeline = intake->expected.pipeline;
    const bool is_raw = intake->steps.first == 0;
    if (is_raw) hm_fingerprint_rows(&intake->print, slab->values, slab->rows, slab->columns);
    int64_t at = find_infinity(intake, slab->values, error);
    if (at >= 0) return locate(slab->rows.first + at / slab->columns, at % slab->columns, error);
    if (intake->runner) HM_TRY(run_steps(intake, slab, error));

    float *made = intake->runner ? intake->values : slab->values;
    const int64_t columns = intake->encoding.columns, count = slab->rows.count * intake->patches * columns;
    *values = made;
    at = hm_survey(made, count, intake->domain, &intake->encoding);
    if (at < 0 && intake->encoding.storage == HM_FLOATS) hm_round_as_bytes(made, count, intake->domain);
    if (at < 0) return HM_OK;
    explain_misfit(intake, is_raw && hm_intake_keeps_zeros(intake) ? slab->values[at] : made[at], made[at], error);
    const int64_t row = slab->rows.first * intake->patches + at / columns;
    return locate(pipeline ? row / hm_pipeline_patches(pipeline) : row, at % columns, error);
}

hm_status hm_intake_again(hm_intake *intake, const hm_slab *slab, const float **values, hm_error *error) {
    if (intake->runner) HM_TRY(run_steps(intake, slab, error));
    float *made = intake->runner ? intake->values : slab->values;
    if (intake->encoding.storage == HM_FLOATS)
        hm_round_as_bytes(made, slab->rows.count * intake->patches * intake->encoding.columns, intake->domain);
    *values = made;
    return HM_OK;
}

bool hm_intake_keeps_zeros(const hm_intake *intake) {
    return intake->domain.least <= 0 && intake->domain.most >= 0 &&
           (!intake->steps.count || hm_pipeline_keeps_zeros(intake->expected.pipeline, intake->steps));
}

hm_status hm_intake_entries(hm_intake *intake, hm_row entries, int64_t row, float *values, hm_error *error) {
    hm_fingerprint_entries(&intake->print, entries, row, intake->encoding.columns);
    int64_t at = find_infinity(intake, entries.values, error);
    if (at >= 0) return locate(row, entries.indices[at], error);
    memcpy(values, entries.values, (size_t)entries.count * sizeof *values);
    if (intake->steps.count &&
        hm_pipeline_apply_to_values(intake->expected.pipeline, intake->steps, values, entries.count, error) != HM_OK) {
        hm_error_prefix(error, "row %" PRId64 " (counted from 0)", row);
        return error->status;
    }
    at = hm_survey(values, entries.count, intake->domain, &intake->encoding);
    if (at < 0) hm_round_as_bytes(values, entries.count, intake->domain);
    if (at < 0) return HM_OK;
    explain_misfit(intake, entries.values[at], values[at], error);
    return locate(row, entries.indices[at], error);
}

hm_status hm_refuse_scaling_twice(const hm_expectation *expected, hm_fingerprint print, hm_error *error) {
    if (!expected->pipeline || print.largest == 0 || print.largest > 1) return HM_OK;
    float one = 1;
    for (hm_range step = {0, 1}; step.first < expected->unfitted; step.first++) {
        if (hm_pipeline_keeps_zeros(expected->pipeline, step))
            HM_TRY(hm_pipeline_apply_to_values(expected->pipeline, step, &one, 1, error));
    }
    if (one >= 0.5F) return HM_OK;
    return hm_fail(error, HM_BAD_INPUT,
                   "no value is above 1, yet the preprocessing of \"%s\" expects larger ones and would turn 1 into "
                   "%g; give the file in the units of the training data, or after --data add --preprocessed",
                   expected->layer, one);
}
