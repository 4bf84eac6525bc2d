/* The steps that no job lists. They end a pipeline, and turn a file's spins or classes into the bits of a layer. */
#include <inttypes.h>
#include <string.h>

#include "data/preprocess/step.h"

static hm_status plan_sites(hm_step *step, hm_error *error) {
    const int64_t sites = hm_step_inputs(step), states = step->job->count;
    step->out = sites == 1 ? (hm_shape){1, {states}} : (hm_shape){2, {sites, states}};
    if (sites * states <= HM_MAX_UNITS) return HM_OK;
    return hm_fail(error, HM_BAD_INPUT, "%" PRId64 " sites of %" PRId64 " states are past the limit of 2^24 units",
                   sites, states);
}

static int64_t refuse_classes(const hm_step *step, const float *values, int64_t count, hm_error *error) {
    for (int64_t at = 0; at < count; at++) {
        const float value = values[at], states = (float)step->job->count;
        if (isnan(value) || (value >= 0 && value < states && value == (float)(int32_t)value)) continue;
        hm_error_set(error, HM_BAD_INPUT, "%.9g in column %" PRId64 " is not a class from 0 to %g; %s", value,
                     at % hm_step_inputs(step), states - 1,
                     value >= states && value == floorf(value)
                         ? "the input's `states` sets how many there are, before training"
                         : "give one index for each site, or NaN where it is missing");
        return at;
    }
    return -1;
}

static void spread_classes(const hm_step *step, const hm_step_rows *rows) {
    const int64_t states = step->job->count;
    memset(rows->to, 0, (size_t)(rows->values * states) * sizeof *rows->to);
    for (int64_t site = 0; site < rows->values; site++) {
        float *units = rows->to + site * states;
        if (!isnan(rows->from[site]))
            units[(int64_t)rows->from[site]] = 1;
        else
            for (int64_t state = 0; state < states; state++) units[state] = NAN;
    }
}

static void find_classes(const hm_step *step, const hm_step_rows *rows) {
    const int64_t states = step->job->count;
    for (int64_t at = 0; at < rows->values; at++)
        if (rows->from[at] > 0) rows->to[at / states] = (float)(at % states);
}

const hm_step_type hm_step_classes = {"softmax", .plan = plan_sites, .refuse = refuse_classes, .apply = spread_classes,
                                      .undo = find_classes};

static int64_t refuse_sites(const hm_step *step, const float *values, int64_t count, hm_error *error) {
    const int64_t states = step->job->count;
    for (int64_t first = 0; first < count; first += states) {
        int64_t ones = 0, zeros = 0, gaps = 0;
        for (const float *value = values + first; value < values + first + states; value++)
            ones += *value == 1, zeros += *value == 0, gaps += isnan(*value) != 0;
        if (gaps == states || (ones == 1 && zeros == states - 1)) continue;
        hm_error_set(error, HM_BAD_INPUT,
                     "site %" PRId64 " needs one 1 among %" PRId64
                     " units that are otherwise 0, or all of them missing",
                     first % hm_step_inputs(step) / states, states);
        return first;
    }
    return -1;
}

static void copy(const hm_step *step, const hm_step_rows *rows) {
    (void)step;
    memcpy(rows->to, rows->from, (size_t)rows->values * sizeof *rows->to);
}

const hm_step_type hm_step_one_hot = {"softmax", .refuse = refuse_sites, .apply = copy};

static int64_t refuse_spins(const hm_step *step, const float *values, int64_t count, hm_error *error) {
    const float down = (float)step->job->down;
    for (int64_t at = 0; at < count; at++) {
        const float value = values[at];
        if (value == 1 || value == down || isnan(value)) continue;
        hm_error_set(error, HM_BAD_INPUT, "%.9g in column %" PRId64 " is neither %g nor 1, the two values that %s",
                     value, at % hm_step_inputs(step), down,
                     value == 0 || value == -1
                         ? "this layer's files have; write spins one way throughout, and a missing one as NaN"
                         : "spins take; a `preprocess` step would mend it: {binarize: {threshold: T}}");
        return at;
    }
    return -1;
}

HM_STEP_LOOP static void spins_to_bits(const hm_step *step, const hm_step_rows *rows) {
    (void)step;
    for (int64_t i = 0; i < rows->values; i++) rows->to[i] = rows->from[i] < 0 ? 0 : rows->from[i];
}

static void bits_to_spins(const hm_step *step, const hm_step_rows *rows) {
    const float down = (float)step->job->down;
    for (int64_t i = 0; i < rows->values; i++) rows->to[i] = down + (1 - down) * rows->from[i];
}

const hm_step_type hm_step_spins = {"spin", .refuse = refuse_spins, .apply = spins_to_bits, .undo = bits_to_spins};
