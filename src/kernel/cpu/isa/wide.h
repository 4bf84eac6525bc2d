/* Exact sums of int16 rows. */
#pragma once
#include "kernel/cpu/isa/lanes.h"

/* A sum of int16 groups, kept without widening: `low` is the sum modulo 2^16, and `high` that of the groups' high
 * bytes. The low bytes of under 256 groups sum to less than 2^16, so the two give the exact sum. */
struct wide {
    wrapping_lanes low;
    short_lanes high;
};

HM_INLINE void add_group(struct wide *sum, short_lanes group) {
    sum->low += (wrapping_lanes)group;
    sum->high += group >> 8;
    HM_KEEP(sum->low);
    HM_KEEP(sum->high);
}

HM_INLINE void store_wide(int_lanes out[2], struct wide sum, bool adds) {
    const short_lanes low_bytes = (short_lanes)(sum.low - ((wrapping_lanes)sum.high << 8));
    HM_UNROLL
    for (int half = 0; half < 2; half++) {
        const int_lanes value = widen(sum.high, half) * 256 + (widen(low_bytes, half) & 0xFFFF);
        out[half] = adds ? out[half] + value : value;
    }
}

/* Where a list's index points in an array of these rows. */
HM_INLINE const void *listed(const void *rows, uint64_t index, size_t row_bytes) {
    return (const char *)rows + index * (row_bytes / INDEX_SCALE);
}

HM_INLINE const uint16_t *band_of(const hm_plan *plan, int64_t row) {
    return plan->indices + (size_t)row / BAND_ROWS * plan->band_size;
}
