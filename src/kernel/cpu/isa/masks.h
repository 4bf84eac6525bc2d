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
static void count_neighbours(const hm_likeness *asked, hm_range rows, int32_t *counts) {
    const uint64_t *words = asked->bits->data, *gaps = asked->gaps ? asked->gaps->data : NULL;
    const int64_t stride = asked->bits->capacity, end = hm_tiles(asked->bits->columns) * stride;
    memset(counts, 0, (size_t)rows.count * sizeof *counts);
    for (int64_t other = 0; other < asked->bits->rows; other++)
        for (int64_t own = rows.first; own < rows.first + rows.count; own++) {
            int64_t spare = asked->most_unmatched[own];
            for (int64_t at = 0; at < end && spare >= 0; at += stride) {
                const uint64_t mine = words[at + own], theirs = words[at + other];
                spare -= __builtin_popcountll(gaps ? ((mine ^ theirs) | gaps[at + other]) & ~gaps[at + own]
                                                   : mine & ~theirs);
            }
            counts[own - rows.first] += spare >= 0;
        }
}
