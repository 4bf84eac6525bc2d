/* Sums of the listed rows of a table. */
#pragma once
#include "kernel/cpu/isa/wide.h"

HM_INLINE void add_listed(struct wide sum[SHORT_VECTORS], const int16_t *block, const uint16_t *at, const uint16_t *end,
                          int sign) {
    for (; at < end; at += GROUP) {
        short_lanes group[SHORT_VECTORS] = {0};
        HM_HIDE(block);
        uint64_t packed = 0; /* read four at a time: scalar loads take the slots of vector loads */
        HM_UNROLL
        for (int k = 0; k < GROUP; k++, packed >>= 32 * (k % 2 == 0)) {
            if (k % 4 == 0) memcpy(&packed, at + k, sizeof packed);
            HM_HIDE(packed);
            uint64_t index = k % 2 ? (uint32_t)packed >> 16 : (uint16_t)packed;
            HM_HIDE(index);
            const short_lanes *row = listed(block, index, TILE * sizeof *block);
            HM_UNROLL
            for (int v = 0; v < SHORT_VECTORS; v++) group[v] = sign > 0 ? group[v] + row[v] : group[v] - row[v];
        }
        HM_UNROLL
        for (int v = 0; v < SHORT_VECTORS; v++) add_group(&sum[v], group[v]);
    }
}

static void sum_by_lists(const hm_plan *plan, const hm_table *table, hm_task task, bool adds, int_lanes *out) {
    const int64_t blocks = plan->blocks;
    for (int64_t b = 0; b < blocks; b++) {
        const int16_t *block = hm_table_tile(table, task.panel, b * BLOCK_TILES);
        const hm_span *spans = plan->spans + task.first * blocks + b;
        for (int r = 0; r < task.rows; r++) {
            const hm_span span = spans[r * blocks];
            const uint16_t *band = band_of(plan, task.first + r);
            struct wide sum[SHORT_VECTORS] = {0};
            add_listed(sum, block, band + span.start, band + span.split, 1);
            add_listed(sum, block, band + span.split, band + span.end, -1);
            HM_UNROLL
            for (int v = 0; v < SHORT_VECTORS; v++) store_wide(out + r * VECTORS + 2 * v, sum[v], adds || b > 0);
        }
    }
}
