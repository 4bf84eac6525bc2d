/* Optimiser steps. One pass over the weights makes their gradient, steps them, and rounds them again for sampling. */
#include "kernel/cpu/pairs.h"
#include "kernel/cpu/routines.h"
#include "kernel/cpu/weights.h"

void hm_kernel_step_bias(hm_buffer *bias, const hm_buffer *gradient, hm_moments moments, hm_step_rule rule) {
    for (int64_t panel = 0; panel < hm_tiles(bias->columns); panel++)
        hm_cpu->step_row(hm_at(bias, panel, 0), hm_at(gradient, panel, 0), hm_at(moments.first, panel, 0),
                         hm_at(moments.second, panel, 0), rule);
}

static void step_task(hm_weights *weights, const hm_weight_gradient *gradient, hm_moments moments, hm_step_rule rule,
                      hm_task task) {
    _Alignas(64) int32_t scratch[CHUNK_ROWS * TILE];
    _Alignas(64) float earlier[CHUNK_ROWS * TILE];
    hm_partial terms = {.start = HM_ZEROS};
    for (const hm_term *term = gradient->terms; term < gradient->terms + gradient->term_count; term++) {
        if (terms.sums) {
            hm_cpu->add_up(earlier, terms, task.rows);
            terms = (hm_partial){.start = earlier, .start_stride = TILE};
        }
        if (!term->expanded) hm_pairs_sum(term->pairs, task, scratch);
        terms.sums = term->expanded ? hm_at(term->expanded, task.panel, task.first) : scratch;
        terms.factor = term->factor;
    }
    const int64_t panel = task.panel, lower_tiles = hm_tiles(weights->matrix.rows);
    const int64_t upper_tiles = hm_tiles(weights->matrix.columns);
    for (int offset = 0; offset < task.rows; offset += TILE) {
        const int64_t row = task.first + offset, row_tile = row / TILE;
        const int rows = (int)hm_min(TILE, task.rows - offset);
        hm_cpu->step_tile(&(hm_tile_step){
            .rule = rule,
            .decay = gradient->decay,
            .scale = weights->scale,
            .rows = rows,
            .terms = hm_partial_from(terms, offset),
            .lower_offset = hm_at(gradient->lower.offset, row_tile, 0),
            .lower_gradient = hm_at(gradient->lower.gradient, row_tile, 0),
            .upper_offset = hm_at(gradient->upper.offset, panel, 0),
            .upper_gradient = hm_at(gradient->upper.gradient, panel, 0),
            .weights = hm_at(&weights->matrix, panel, row),
            .first = hm_at(moments.first, panel, row),
            .second = hm_at(moments.second, panel, row),
            .rounded = hm_table_tile(&weights->rounded[HM_UPWARD], panel, row_tile),
            .lower_shift = weights->lower_shifts + (panel * lower_tiles + row_tile) * TILE,
            .upper_shift = weights->upper_shifts + (row_tile * upper_tiles + panel) * TILE,
        });
        weights->tile_largest[panel * lower_tiles + row_tile] =
            hm_cpu->largest(hm_at(&weights->matrix, panel, row), rows);
        hm_weights_mirror_tile(weights, panel, row_tile);
    }
}

/* Subtracts the sum of each tile's part, in a fixed order. */
static void shift_bias(hm_buffer *bias, float *parts, int64_t count) {
    const int64_t stride = hm_tiles(bias->columns) * TILE;
    for (int64_t part = 1; part < count; part++)
        for (int64_t i = 0; i < stride; i++) parts[i] += parts[part * stride + i];
    for (int64_t i = 0; i < stride; i++) ((float *)bias->data)[i] -= parts[i];
}

void hm_kernel_step_weights(hm_weights *weights, const hm_weight_gradient *gradient, hm_moments moments,
                            hm_step_rule rule) {
    const hm_buffer *matrix = &weights->matrix;
    const hm_tasks tasks = hm_tasks_of(matrix->rows, matrix->columns, TILE, 100);
    HM_FOR_EACH_TASK(task, tasks, step_task(weights, gradient, moments, rule, task));
    uint32_t largest = 0;
    for (int64_t tile = 0; tile < hm_tiles(matrix->rows) * hm_tiles(matrix->columns); tile++)
        largest = (uint32_t)hm_max(largest, weights->tile_largest[tile]);
    shift_bias(gradient->lower.bias, weights->lower_shifts, hm_tiles(matrix->columns));
    shift_bias(gradient->upper.bias, weights->upper_shifts, hm_tiles(matrix->rows));
    hm_weights_rescale(weights, largest);
}
