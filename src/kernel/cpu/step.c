/* Optimiser steps. One pass over the weights makes their gradient, steps them, and rounds them again for sampling. */
#include "kernel/cpu/pairs.h"
#include "kernel/cpu/routines.h"
#include "kernel/cpu/weights.h"

void hm_kernel_step_bias(hm_buffer *bias, const hm_buffer *gradient, hm_moments moments, hm_step_rule rule) {
    for (int64_t panel = 0; panel < hm_tiles(bias->columns); panel++)
        hm_cpu->step_row(hm_at(bias, panel, 0), hm_at(gradient, panel, 0), hm_at(moments.first, panel, 0),
                         hm_at(moments.second, panel, 0), rule);
}

void hm_kernel_add_fast(hm_buffer *sum, const hm_buffer *slow, hm_buffer *memory, hm_fast_rule rule) {
    HM_FOR_EACH_TASK(task, hm_tasks_of(slow->rows, slow->columns, TILE, 20),
                     hm_cpu->add_fast(hm_at(sum, task.panel, task.first), hm_at(slow, task.panel, task.first),
                                      hm_at(memory, task.panel, task.first), task.rows, rule));
}

static void add_terms(const hm_weight_gradient *gradient, hm_task task, hm_running *sum) {
    sum->partial = (hm_partial){.start = HM_ZEROS};
    for (const hm_term *term = gradient->terms; term < gradient->terms + gradient->term_count; term++) {
        const void *expanded = hm_at(term->expanded, task.panel, task.first);
        if (!term->expanded)
            hm_pairs_add(term->pairs, task, term->factor, sum);
        else if (term->expanded->form == HM_REALS)
            hm_cpu->add_scaled(hm_running_settle(sum, task), expanded, term->factor, task.rows);
        else
            hm_running_add(sum, task, expanded, term->factor);
    }
}

static void step_task(hm_weights *weights, const hm_weight_gradient *gradient, hm_moments moments, hm_step_rule rule,
                      hm_task task) {
    hm_running terms;
    add_terms(gradient, task, &terms);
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
            .terms = hm_partial_from(terms.partial, offset),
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
            .decays = hm_at(gradient->decays, panel, 0),
            .shrinks = hm_at(gradient->shrinks, panel, 0),
            .pull = gradient->lower.pull ? weights->pulls + (panel * lower_tiles + row_tile) * TILE : NULL,
        });
        weights->tile_largest[panel * lower_tiles + row_tile] =
            hm_cpu->largest(hm_at(&weights->matrix, panel, row), rows);
        hm_weights_mirror_tile(weights, panel, row_tile);
    }
}

/* Subtracts the sum of each tile's part, in a fixed order. */
static void subtract_parts(hm_buffer *row, float *parts, int64_t count) {
    const int64_t stride = hm_tiles(row->columns) * TILE;
    for (int64_t part = 1; part < count; part++)
        for (int64_t i = 0; i < stride; i++) parts[i] += parts[part * stride + i];
    for (int64_t i = 0; i < stride; i++) ((float *)row->data)[i] -= parts[i];
}

void hm_kernel_step_weights(hm_weights *weights, const hm_weight_gradient *gradient, hm_moments moments,
                            hm_step_rule rule) {
    const hm_buffer *matrix = &weights->matrix;
    const hm_tasks tasks = hm_tasks_of(matrix->rows, matrix->columns, TILE, 100);
    HM_FOR_EACH_TASK(task, tasks, step_task(weights, gradient, moments, rule, task));
    uint32_t largest = 0;
    for (int64_t tile = 0; tile < hm_tiles(matrix->rows) * hm_tiles(matrix->columns); tile++)
        largest = (uint32_t)hm_max(largest, weights->tile_largest[tile]);
    subtract_parts(gradient->lower.bias, weights->lower_shifts, hm_tiles(matrix->columns));
    if (gradient->lower.pull) subtract_parts(gradient->lower.pull, weights->pulls, hm_tiles(matrix->columns));
    subtract_parts(gradient->upper.bias, weights->upper_shifts, hm_tiles(matrix->rows));
    hm_weights_rescale(weights, largest);
}
