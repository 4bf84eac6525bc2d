/* Sums of rows of a table, looked up four rows at a time. */
#pragma once
#include "kernel/cpu/isa/wide.h"

/* For a tile's rows and a strip of its columns: the sum of each subset of each four rows. 32 kB in AVX-512. */
enum { STRIP = 2, NIBBLES = TILE / 4, GROUP_NIBBLES = 4 };
typedef short_lanes nibble_table[NIBBLES][16][STRIP];

/* One tile's part of a task. Between tiles a row's sum waits; at the end of a block it goes to `out`. */
struct lookup {
    const uint64_t *words;
    int rows;
    int nibbles; /* those past this are 0 in every row */
    bool opens, closes, adds;
    const short_lanes *strip;
    struct wide (*waiting)[STRIP];
    int_lanes *out;
};

HM_INLINE void tabulate(nibble_table table, const short_lanes *strip, int nibbles, int width) {
    for (int nibble = 0; nibble < nibbles; nibble++, strip += 4 * SHORT_VECTORS) {
        HM_UNROLL
        for (int v = 0; v < width; v++) {
            short_lanes sums[16] = {0};
            HM_UNROLL
            for (int set = 1; set < 16; set++)
                sums[set] = sums[set & (set - 1)] + strip[__builtin_ctz(set) * SHORT_VECTORS + v];
            HM_UNROLL
            for (int set = 1; set < 16; set++) table[nibble][set][v] = sums[set];
        }
    }
}

HM_INLINE void add_nibbles(struct wide sum[STRIP], const nibble_table table, uint64_t word, int nibbles, int width) {
    enum { ENTRY_BYTES = sizeof table[0][0] };
    HM_UNROLL
    for (int first = 0; first < NIBBLES; first += GROUP_NIBBLES) {
        if (first >= nibbles) break;
        short_lanes group[STRIP] = {0};
        HM_HIDE(table);
        HM_UNROLL
        for (int nibble = first; nibble < first + GROUP_NIBBLES; nibble++) {
            /* A rotation and a mask give the entry's offset in bytes. */
            const int turn = (4 * nibble - __builtin_ctz(ENTRY_BYTES)) & 63;
            const uint64_t offset = (word >> turn | word << (-turn & 63)) & 15 * ENTRY_BYTES;
            const short_lanes *entry = (const short_lanes *)((const char *)table[nibble] + offset);
            HM_UNROLL
            for (int v = 0; v < width; v++) group[v] += entry[v];
        }
        HM_UNROLL
        for (int v = 0; v < width; v++) add_group(&sum[v], group[v]);
    }
}

HM_INLINE void look_up_tile(nibble_table table, struct lookup tile, int nibbles, int width) {
    const short_lanes *next_strip = tile.strip + TABLE_TILE_ROWS * SHORT_VECTORS;
    tabulate(table, tile.strip, nibbles, width);
    for (size_t r = 0; r < (size_t)tile.rows; r++) {
        struct wide sum[STRIP] = {0};
        __builtin_prefetch(next_strip + r / STRIP * SHORT_VECTORS + r % STRIP, 0, 2);
        HM_UNROLL
        for (int v = 0; v < width; v++) sum[v] = tile.opens ? (struct wide){0} : tile.waiting[r][v];
        add_nibbles(sum, table, tile.words[r], nibbles, width);
        HM_UNROLL
        for (int v = 0; v < STRIP; v++)
            if (tile.closes)
                store_wide(tile.out + r * VECTORS + 2 * v, sum[v], tile.adds);
            else if (v < width)
                tile.waiting[r][v] = sum[v];
    }
}

static int nibbles_in_use(const uint64_t *words, int rows) {
    uint64_t any = 0;
    for (int r = 0; r < rows; r++) any |= words[r];
    return any ? NIBBLES - __builtin_clzll(any) / (4 * GROUP_NIBBLES) * GROUP_NIBBLES : 0;
}

static void sum_by_nibbles(const hm_plan *plan, const hm_table *table, hm_task task, bool adds, int_lanes *out) {
    nibble_table subsets;
    struct wide waiting[CHUNK_ROWS][STRIP];
    const int live_vectors = (int)hm_divide_up(hm_live_columns(table->columns, task.panel), 2 * LANES);
    for (int nibble = 0; nibble < NIBBLES; nibble++) memset(subsets[nibble][0], 0, sizeof subsets[nibble][0]);
    for (int strip = 0; strip < SHORT_VECTORS; strip += STRIP)
        for (int64_t t = 0; t < plan->tiles; t++) {
            const uint64_t *words = hm_at(plan->from, t, task.first);
            const struct lookup tile = {
                .words = words,
                .rows = task.rows,
                .nibbles = strip < live_vectors ? nibbles_in_use(words, task.rows) : 0,
                .opens = t % BLOCK_TILES == 0,
                .closes = (t + 1) % BLOCK_TILES == 0 || t + 1 == plan->tiles,
                .adds = adds || t >= BLOCK_TILES,
                .strip = (const short_lanes *)hm_table_tile(table, task.panel, t) + strip,
                .waiting = waiting,
                .out = out + 2 * strip,
            };
            /* Constants compile to loops of their own. */
            if (live_vectors - strip < STRIP)
                look_up_tile(subsets, tile, tile.nibbles, 1);
            else if (tile.nibbles < NIBBLES)
                look_up_tile(subsets, tile, tile.nibbles, STRIP);
            else
                look_up_tile(subsets, tile, NIBBLES, STRIP);
        }
}
