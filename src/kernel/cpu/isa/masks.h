/* Rows of bits as masks, and as strings to compare. */
#pragma once
#include "kernel/cpu/isa/lanes.h"

static void clear(hm_buffer *values, const uint64_t *mask, hm_task task) {
    const hm_form form = values->form;
    void *rows = hm_at(values, task.panel, task.first);
    for (int r = 0; r < task.rows; r++) {
        if (form == HM_BITS) ((uint64_t *)rows)[r] &= ~mask[r];
        for (int v = 0; form == HM_REALS && v < VECTORS; v++)
            ((lanes *)rows)[r * VECTORS + v] = where_set(~mask[r] >> v * LANES, ((lanes *)rows)[r * VECTORS + v]);
        for (int v = 0; (form == HM_COUNTS || form == HM_FRACTIONS) && v < SHORT_VECTORS; v++)
            ((short_lanes *)rows)[r * SHORT_VECTORS + v] *= count_set((short_lanes){0}, ~mask[r] >> v * 2 * LANES);
    }
}

/* Most pairs are far apart, and are told so by their first words. */
static void count_neighbours(const hm_buffer *bits, hm_range rows, int64_t most, int32_t *counts) {
    const uint64_t *words = bits->data;
    const int64_t stride = bits->capacity, end = hm_tiles(bits->columns) * stride;
    memset(counts, 0, (size_t)rows.count * sizeof *counts);
    for (int64_t other = 0; other < bits->rows; other++)
        for (int64_t r = 0; r < rows.count; r++) {
            int64_t differing = 0;
            for (int64_t at = 0; at < end && differing <= most; at += stride)
                differing += __builtin_popcountll(words[at + other] ^ words[at + rows.first + r]);
            counts[r] += differing <= most;
        }
}
