/* Sums of rows of a table times whole numbers. Two neighbouring counts are one int32, which multiplies their two rows
 * at once; a pair that is 0 throughout a team is passed over. */
#pragma once
#include "kernel/cpu/isa/by_factors.h"

enum { COUNT_STRIP = REAL_STRIP / 2 }; /* short vectors */

HM_INLINE uint32_t pairs_in_use(const int_lanes *const counts[TEAM_ROWS]) {
    uint64_t used = 0;
    HM_UNROLL
    for (int v = 0; v < SHORT_VECTORS; v++)
        used |= less_bits(splat(0), to_lanes(counts[0][v] | counts[1][v] | counts[2][v] | counts[3][v])) << v * LANES;
    return (uint32_t)used;
}

HM_INLINE void add_counted(int_lanes sum[TEAM_ROWS][2 * COUNT_STRIP], const short_lanes *strip,
                           const int_lanes *const counts[TEAM_ROWS]) {
    for (uint32_t used = pairs_in_use(counts); used; used &= used - 1) {
        const int pair = __builtin_ctz(used);
        const short_lanes *rows = strip + 2 * pair * SHORT_VECTORS;
        HM_UNROLL
        for (int v = 0; v < 2 * COUNT_STRIP; v++) {
            const short_lanes both = interleave(rows[v / 2], rows[SHORT_VECTORS + v / 2], v % 2);
            HM_UNROLL
            for (int r = 0; r < TEAM_ROWS; r++)
                sum[r][v] += multiply_pairs(both, (short_lanes)((int_lanes){0} + ((const int32_t *)counts[r])[pair]));
        }
    }
}

/* interleave() leaves four columns of each eight in the first of two vectors, and the other four in the second. */
HM_INLINE void store_counted(int_lanes *out, const int_lanes sum[2 * COUNT_STRIP], bool adds) {
    typedef int32_t four __attribute__((vector_size(16)));
    four parts[2 * COUNT_STRIP][LANES / 4], *to = (four *)out;
    memcpy(parts, sum, sizeof parts);
    HM_UNROLL
    for (int i = 0; i < COUNT_STRIP * LANES / 2; i++)
        to[i] = parts[i / (LANES / 2) * 2 + i % 2][i % (LANES / 2) / 2] + (adds ? to[i] : (four){0});
}

static void sum_by_counts(const hm_plan *plan, const hm_table *table, hm_task task, bool adds, int_lanes *out) {
    for (int first = 0; first < task.rows; first += TEAM_ROWS)
        for (int strip = 0; strip < SHORT_VECTORS; strip += COUNT_STRIP) {
            int_lanes sum[TEAM_ROWS][2 * COUNT_STRIP] = {0};
            for (int64_t tile = 0; tile < plan->tiles; tile++) {
                const int_lanes *counts[TEAM_ROWS];
                HM_UNROLL
                for (int r = 0; r < TEAM_ROWS; r++) /* a ragged team repeats its last row */
                    counts[r] = hm_at(plan->from, tile, task.first + hm_min(first + r, task.rows - 1));
                add_counted(sum, (const short_lanes *)hm_table_tile(table, task.panel, tile) + strip, counts);
            }
            HM_UNROLL
            for (int r = 0; r < TEAM_ROWS; r++)
                if (first + r < task.rows) store_counted(out + (first + r) * VECTORS + 2 * strip, sum[r], adds);
        }
}
