/* Sums of rows times factors, for a team of the batch's rows at a time, in strips that fit the registers. */
#pragma once
#include "kernel/cpu/isa/wide.h"

enum { FRACTION_STRIP = VECTOR_BYTES == 64 ? 2 : 1, REAL_STRIP = VECTOR_BYTES == 64 ? 4 : 2 };

/* Factors are negated, since an int16 holds -1 but not 1. */
HM_INLINE void add_fractions(struct wide sum[TEAM_ROWS][FRACTION_STRIP], const short_lanes *strip,
                             const hm_factor *factors, const uint16_t *at, const uint16_t *end) {
    for (; at < end; at += GROUP) {
        short_lanes group[TEAM_ROWS][FRACTION_STRIP] = {0};
        HM_UNROLL
        for (int k = 0; k < GROUP; k++) {
            const short_lanes *row = listed(strip, at[k], TILE * sizeof(int16_t));
            const hm_factor *factor = listed(factors, at[k], TEAM_ROWS * sizeof *factors);
            HM_UNROLL
            for (int i = 0; i < TEAM_ROWS * FRACTION_STRIP; i++) {
                const int r = i / FRACTION_STRIP, v = i % FRACTION_STRIP;
                group[r][v] -= multiply_rounded(row[v], (short_lanes)((int_lanes){0} + factor[r].pair));
                HM_KEEP(group[r][v]);
            }
        }
        HM_UNROLL
        for (int i = 0; i < TEAM_ROWS * FRACTION_STRIP; i++)
            add_group(&sum[i / FRACTION_STRIP][i % FRACTION_STRIP], group[i / FRACTION_STRIP][i % FRACTION_STRIP]);
    }
}

static void sum_by_fractions(const hm_plan *plan, const hm_table *table, hm_task task, bool adds, int_lanes *out) {
    for (int64_t b = 0; b < plan->blocks; b++)
        for (int first = 0; first < task.rows; first += TEAM_ROWS)
            for (int strip = 0; strip < SHORT_VECTORS; strip += FRACTION_STRIP) {
                const int64_t row = task.first + first;
                const hm_span span = plan->spans[row * plan->blocks + b];
                struct wide sum[TEAM_ROWS][FRACTION_STRIP] = {0};
                add_fractions(sum, (const short_lanes *)hm_table_tile(table, task.panel, b * BLOCK_TILES) + strip,
                              hm_plan_factors(plan, row, b * BLOCK_TILES), band_of(plan, row) + span.start,
                              band_of(plan, row) + span.split);
                HM_UNROLL
                for (int i = 0; i < TEAM_ROWS * FRACTION_STRIP; i++) {
                    const int r = i / FRACTION_STRIP, v = i % FRACTION_STRIP;
                    if (first + r < task.rows)
                        store_wide(out + (first + r) * VECTORS + 2 * (strip + v), sum[r][v], adds || b > 0);
                }
            }
}

/* A factor of 0 leaves a sum as it was, so a row's result does not depend on its team. */
HM_INLINE void add_reals(lanes sum[TEAM_ROWS][REAL_STRIP], const lanes *strip, const hm_factor *factors,
                         const uint16_t *at, const uint16_t *end) {
    for (; at < end; at++) {
        const uint32_t table_row = *at / INDEX_SCALE; /* a buffer has no rows of zeros between its tiles */
        const lanes *row = strip + (size_t)(table_row - table_row / TABLE_TILE_ROWS) * VECTORS;
        const hm_factor *factor = listed(factors, *at, TEAM_ROWS * sizeof *factors);
        HM_UNROLL
        for (int i = 0; i < TEAM_ROWS * REAL_STRIP; i++) {
            const int r = i / REAL_STRIP, v = i % REAL_STRIP;
            sum[r][v] = fused(row[v], splat(factor[r].real), sum[r][v]);
        }
    }
}

static void sum_reals(const hm_plan *plan, const hm_buffer *matrix, hm_task task, float factor, float *out) {
    for (int64_t b = 0; b < plan->blocks; b++)
        for (int first = 0; first < task.rows; first += TEAM_ROWS)
            for (int strip = 0; strip < VECTORS; strip += REAL_STRIP) {
                const int64_t row = task.first + first;
                const hm_span span = plan->spans[row * plan->blocks + b];
                lanes sum[TEAM_ROWS][REAL_STRIP] = {0};
                add_reals(sum, (const lanes *)hm_at(matrix, task.panel, b * BLOCK_TILES * TILE) + strip,
                          hm_plan_factors(plan, row, b * BLOCK_TILES), band_of(plan, row) + span.start,
                          band_of(plan, row) + span.split);
                HM_UNROLL
                for (int i = 0; i < TEAM_ROWS * REAL_STRIP; i++) {
                    const int r = i / REAL_STRIP, v = i % REAL_STRIP;
                    if (first + r < task.rows) ((lanes *)out)[(first + r) * VECTORS + strip + v] += sum[r][v] * factor;
                }
            }
}
