/* Sums of outer products of rows of reals, or of bits and reals. */
#pragma once
#include "kernel/cpu/isa/by_factors.h"
#include "kernel/cpu/isa/lists.h"
#include "kernel/cpu/isa/tiles.h"

static void copy_as_reals(float *to, const hm_buffer *from, int64_t panel, float sign) {
    for (int64_t r = 0; r < from->rows; r++) {
        lanes row[VECTORS];
        load_reals(from, panel, r, row);
        HM_UNROLL
        for (int v = 0; v < VECTORS; v++) ((lanes *)to)[r * VECTORS + v] = row[v] * sign;
    }
}

/* A team of lower units times a strip of upper ones, over some rows. */
HM_INLINE void add_outer(lanes *out, const float *lower, const lanes *upper, int rows, int units) {
    lanes sum[TEAM_ROWS][REAL_STRIP] = {0};
    for (int r = 0; r < rows; r++, lower += TILE, upper += VECTORS) {
        HM_UNROLL
        for (int i = 0; i < TEAM_ROWS * REAL_STRIP; i++) {
            const int unit = i / REAL_STRIP, v = i % REAL_STRIP;
            sum[unit][v] = fused(upper[v], splat(lower[unit]), sum[unit][v]);
        }
    }
    HM_UNROLL
    for (int i = 0; i < TEAM_ROWS * REAL_STRIP; i++)
        if (i / REAL_STRIP < units)
            out[i / REAL_STRIP * VECTORS + i % REAL_STRIP] += sum[i / REAL_STRIP][i % REAL_STRIP];
}

/* Each lower unit adds the upper rows in which it is on. */
static void sum_outer_of_bits(const hm_buffer *lower, const hm_buffer *upper, hm_task task, lanes *out) {
    for (int64_t row = 0; row < lower->rows; row += TILE)
        for (int first = 0; first < task.rows; first += TILE) {
            _Alignas(64) uint64_t words[TILE] = {0};
            memcpy(words, hm_at(lower, (task.first + first) / TILE, row),
                   hm_min(TILE, lower->rows - row) * sizeof *words);
            transpose_bits(words);
            const lanes *rows = hm_at(upper, task.panel, row);
            for (int unit = 0; unit < hm_min(TILE, task.rows - first); unit++) {
                lanes sum[VECTORS] = {0};
                for (uint64_t on = words[unit]; on; on &= on - 1) {
                    HM_UNROLL
                    for (int v = 0; v < VECTORS; v++) sum[v] += rows[__builtin_ctzll(on) * VECTORS + v];
                }
                HM_UNROLL
                for (int v = 0; v < VECTORS; v++) out[(first + unit) * VECTORS + v] += sum[v];
            }
        }
}

static void sum_outer_of_reals(const hm_buffer *lower, const hm_buffer *upper, hm_task task, float *out) {
    for (int64_t row = 0; row < lower->rows; row += TILE) /* a tile of each side fits the first-level cache */
        for (int64_t unit = task.first; unit < task.first + task.rows; unit += TEAM_ROWS)
            for (int strip = 0; strip < VECTORS; strip += REAL_STRIP)
                add_outer((lanes *)out + (unit - task.first) * VECTORS + strip,
                          (const float *)hm_at(lower, unit / TILE, row) + unit % TILE,
                          (const lanes *)hm_at(upper, task.panel, row) + strip, (int)hm_min(TILE, lower->rows - row),
                          (int)(task.first + task.rows - unit));
}

static void sum_outer(const hm_buffer *lower, const hm_buffer *upper, hm_task task, float *out) {
    if (lower->form == HM_BITS)
        sum_outer_of_bits(lower, upper, task, (lanes *)out);
    else
        sum_outer_of_reals(lower, upper, task, out);
}
