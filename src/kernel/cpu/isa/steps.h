/* The optimiser's rule, on rows of a panel. */
#pragma once
#include "kernel/cpu/isa/lanes.h"

/* The step along `gradient`, with the moments at index `at`. A moment of an idle unit would decay into subnormal
 * numbers, on which some processors are a hundred times slower: the tiny constants prevent that. */
HM_INLINE lanes step_along(lanes gradient, float *first, float *second, int at, hm_step_rule rule) {
    lanes direction = gradient;
    if (first) {
        lanes *moment = (lanes *)first + at;
        direction = *moment = fused(*moment - gradient, splat(rule.momentum), gradient) + 0x1p-80F - 0x1p-80F;
    }
    if (!second) return direction * rule.rate;
    lanes *moment = (lanes *)second + at;
    const lanes square = fused(gradient, gradient, splat(0x1p-100F));
    *moment = fused(*moment - square, splat(rule.beta2), square);
    return direction * rule.rate / (lanes_sqrt(*moment) + rule.epsilon);
}

static void step_row(float *values, const float *gradient, float *first, float *second, hm_step_rule rule) {
    for (int v = 0; v < VECTORS; v++)
        ((lanes *)values)[v] += step_along(((const lanes *)gradient)[v], first, second, v, rule);
}

HM_INLINE void step_tile_with(hm_tile_step step, float *first, float *second, bool by_unit) {
    const lanes *decays = (const lanes *)step.decays, *shrinks = (const lanes *)step.shrinks;
    const lanes *upper_offset = (const lanes *)step.upper_offset, *upper_gradient = (const lanes *)step.upper_gradient;
    lanes *weights = (lanes *)step.weights, upper_shift[VECTORS] = {0};
    for (int r = 0; r < step.rows; r++) {
        const lanes lower_offset = splat(step.lower_offset[r]), lower_gradient = splat(step.lower_gradient[r]);
        lanes lower_shift[SUM_VECTORS] = {0}, to_round[VECTORS];
        HM_UNROLL
        for (int v = 0; v < VECTORS; v++) {
            const int at = r * VECTORS + v;
            lanes gradient = fused(weights[at], splat(-step.decay), finish(step.terms, r, v));
            if (by_unit && decays) gradient = fused(weights[at], -decays[v], gradient);
            if (by_unit && shrinks)
                gradient += where_less(weights[at], splat(0), shrinks[v],
                                       where_less(splat(0), weights[at], -shrinks[v], splat(0)));
            gradient = fused(-lower_offset, upper_gradient[v], fused(-lower_gradient, upper_offset[v], gradient));
            const lanes change = step_along(gradient, first, second, at, step.rule), moved = weights[at] + change;
            weights[at] = moved;
            upper_shift[v] = fused(change, lower_offset, upper_shift[v]);
            lower_shift[v % SUM_VECTORS] = fused(change, upper_offset[v], lower_shift[v % SUM_VECTORS]);
            to_round[v] = moved * step.scale;
            if (v % 2) ((short_lanes *)step.rounded)[at / 2] = round_to_shorts(to_round[v - 1], to_round[v]);
        }
        step.lower_shift[r] = add_16(lower_shift);
    }
    memcpy(step.upper_shift, upper_shift, sizeof upper_shift);
}

static void find_pulls(const hm_tile_step *step) {
    for (int r = 0; r < step->rows; r++) {
        lanes sum[SUM_VECTORS] = {0};
        HM_UNROLL
        for (int v = 0; v < VECTORS; v++) {
            const lanes pairs = fused(splat(-step->lower_offset[r]), ((const lanes *)step->upper_gradient)[v],
                                      finish(step->terms, r, v));
            sum[v % SUM_VECTORS] = fused(((const lanes *)step->weights)[r * VECTORS + v], pairs, sum[v % SUM_VECTORS]);
        }
        step->pull[r] = add_16(sum);
    }
}

static void step_tile(const hm_tile_step *step) {
    if (step->pull) find_pulls(step);
    if (step->decays || step->shrinks)
        step_tile_with(*step, step->first, step->second, true);
    else if (step->first || step->second)
        step_tile_with(*step, step->first, step->second, false);
    else
        step_tile_with(*step, NULL, NULL, false);
}

static void add_fast(float *sum, const float *slow, float *memory, int rows, hm_fast_rule rule) {
    for (int v = 0; v < rows * VECTORS; v++) {
        const lanes value = ((const lanes *)slow)[v], fast = fused(value, splat(rule.last_gain), ((lanes *)memory)[v]);
        ((lanes *)sum)[v] = value + fast;
        ((lanes *)memory)[v] = fused(value, splat(-rule.gain), fast * rule.decay);
    }
}

static void add_norms(const float *weights, int64_t rows, int power, float factor, float *norms) {
    lanes sums[VECTORS] = {0};
    for (const lanes *row = (const lanes *)weights; row < (const lanes *)weights + rows * VECTORS; row += VECTORS) {
        HM_UNROLL
        for (int v = 0; v < VECTORS; v++) sums[v] += power == 1 ? lanes_max(row[v], -row[v]) : row[v] * row[v];
    }
    for (int v = 0; v < VECTORS; v++) ((lanes *)norms)[v] += sums[v] * factor;
}

static uint32_t largest(const float *values, int64_t rows) {
    int_lanes most[VECTORS] = {0};
    for (int64_t r = 0; r < rows; r++) {
        HM_UNROLL
        for (int v = 0; v < VECTORS; v++)
            most[v] = int_max(most[v], ((const int_lanes *)values)[r * VECTORS + v] & INT32_MAX);
    }
    HM_UNROLL
    for (int v = 1; v < VECTORS; v++) most[0] = int_max(most[0], most[v]);
    int32_t bits = 0;
    for (int i = 0; i < LANES; i++) bits = most[0][i] > bits ? most[0][i] : bits;
    return (uint32_t)bits;
}
