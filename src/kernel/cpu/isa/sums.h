/* Sums of rows of a matrix, by each method of a plan. */
#pragma once
#include "kernel/cpu/isa/lists.h"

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

HM_INLINE const void *listed_row(const void *block, uint64_t index, size_t row_bytes) {
    return (const char *)block + index * (row_bytes / INDEX_SCALE);
}

/* Adds sign * each listed row, times its factor if there are factors. */
HM_INLINE void add_listed(struct wide sum[SHORT_VECTORS], const int16_t *block, const uint16_t *indices,
                          const hm_factor *factors, uint32_t start, uint32_t end, int sign) {
    for (size_t at = start; at < end; at += GROUP) {
        short_lanes group[SHORT_VECTORS] = {0};
        uint64_t packed[GROUP / 4]; /* read four at a time: scalar loads take the slots of vector loads */
        memcpy(packed, indices + at, sizeof packed);
        HM_UNROLL
        for (int k = 0; k < GROUP; k++) {
            const short_lanes *row = listed_row(block, (uint16_t)(packed[k / 4] >> k % 4 * 16), TILE * sizeof *block);
            HM_UNROLL
            for (int v = 0; v < SHORT_VECTORS; v++) {
                const short_lanes term =
                    factors ? multiply_rounded(row[v], (short_lanes)((int_lanes){0} + factors[at + k].pair)) : row[v];
                group[v] = sign > 0 ? group[v] + term : group[v] - term;
            }
        }
        HM_UNROLL
        for (int v = 0; v < SHORT_VECTORS; v++) add_group(&sum[v], group[v]);
    }
}

HM_INLINE void sum_by_lists(const hm_plan *plan, const hm_table *table, hm_task task, int_lanes *out,
                            hm_method method) {
    const int64_t blocks = plan->blocks, band_size = plan->band_size;
    for (int64_t b = 0; b < blocks; b++) {
        const int16_t *block = hm_table_tile(table, task.panel, b * BLOCK_TILES);
        const hm_span *spans = plan->spans + task.first * blocks + b;
        for (int r = 0; r < task.rows; r++) {
            const hm_span span = spans[r * blocks];
            const size_t band = (size_t)(task.first + r) / BAND_ROWS * band_size;
            const uint16_t *indices = plan->indices + band;
            struct wide sum[SHORT_VECTORS] = {0};
            if (method == HM_BY_FRACTIONS) /* factors are negated, since an int16 holds -1 but not 1 */
                add_listed(sum, block, indices, plan->factors + band, span.start, span.split, -1);
            else
                add_listed(sum, block, indices, NULL, span.start, span.split, 1);
            if (method == HM_BY_CHANGES) add_listed(sum, block, indices, NULL, span.split, span.end, -1);
            HM_UNROLL
            for (int v = 0; v < SHORT_VECTORS; v++)
                store_wide(out + r * VECTORS + 2 * v, sum[v], b > 0 || method == HM_BY_CHANGES);
        }
    }
}

/* For a tile's rows and a strip of its columns: the sum of each subset of each four rows. 32 kB in AVX-512. */
enum { STRIP = 2, NIBBLES = TILE / 4 };
typedef short_lanes nibble_table[NIBBLES][16][STRIP];

HM_INLINE void tabulate(nibble_table table, const short_lanes *strip) {
    for (int nibble = 0; nibble < NIBBLES; nibble++, strip += 4 * SHORT_VECTORS) {
        HM_UNROLL
        for (int v = 0; v < STRIP; v++) {
            short_lanes sums[16] = {0};
            HM_UNROLL
            for (int set = 1; set < 16; set++)
                sums[set] = sums[set & (set - 1)] + strip[__builtin_ctz(set) * SHORT_VECTORS + v];
            HM_UNROLL
            for (int set = 1; set < 16; set++) table[nibble][set][v] = sums[set];
        }
    }
}

HM_INLINE void add_nibbles(struct wide sum[STRIP], const nibble_table table, uint64_t word) {
    enum { ENTRY_BYTES = sizeof table[0][0] };
    HM_UNROLL
    for (int first = 0; first < NIBBLES; first += 4) {
        short_lanes group[STRIP] = {0};
        HM_UNROLL
        for (int nibble = first; nibble < first + 4; nibble++) {
            /* A rotation and a mask give the entry's offset in bytes. */
            const int turn = (4 * nibble - __builtin_ctz(ENTRY_BYTES)) & 63;
            const uint64_t offset = (word >> turn | word << (-turn & 63)) & 15 * ENTRY_BYTES;
            const short_lanes *entry = (const short_lanes *)((const char *)table[nibble] + offset);
            HM_UNROLL
            for (int v = 0; v < STRIP; v++) group[v] += entry[v];
        }
        HM_UNROLL
        for (int v = 0; v < STRIP; v++) add_group(&sum[v], group[v]);
    }
}

/* Between tiles a row's sum waits in `waiting`; at the end of a block it goes to `out`.
 * Meanwhile the strip that will be tabulated next is fetched, a row at a time. */
__attribute__((noinline)) static void look_up_tile(const nibble_table table, const uint64_t *words, int rows,
                                                   int64_t tile, bool closes, struct wide (*waiting)[STRIP],
                                                   int_lanes *out, const short_lanes *next) {
    const bool opens = tile % BLOCK_TILES == 0;
    for (int r = 0; r < rows; r++) {
        struct wide sum[STRIP];
        __builtin_prefetch(next + r / STRIP * SHORT_VECTORS + r % STRIP, 0, 2);
        HM_UNROLL
        for (int v = 0; v < STRIP; v++) sum[v] = opens ? (struct wide){0} : waiting[r][v];
        add_nibbles(sum, table, words[r]);
        HM_UNROLL
        for (int v = 0; v < STRIP; v++)
            if (closes)
                store_wide(out + r * VECTORS + 2 * v, sum[v], tile >= BLOCK_TILES);
            else
                waiting[r][v] = sum[v];
    }
}

static void sum_by_nibbles(const hm_plan *plan, const hm_table *table, hm_task task, int_lanes *out) {
    nibble_table subsets;
    struct wide waiting[CHUNK_ROWS][STRIP];
    for (int nibble = 0; nibble < NIBBLES; nibble++) memset(subsets[nibble][0], 0, sizeof subsets[nibble][0]);
    for (int strip = 0; strip < SHORT_VECTORS; strip += STRIP)
        for (int64_t tile = 0; tile < plan->tiles; tile++) {
            const short_lanes *rows = (const short_lanes *)hm_table_tile(table, task.panel, tile) + strip;
            tabulate(subsets, rows);
            look_up_tile(subsets, hm_at(plan->from, tile, task.first), task.rows, tile,
                         (tile + 1) % BLOCK_TILES == 0 || tile + 1 == plan->tiles, waiting, out + 2 * strip,
                         rows + TABLE_TILE_ROWS * SHORT_VECTORS);
        }
}

static void sum_table(const hm_plan *plan, const hm_table *table, hm_task task, int32_t *sums) {
    int_lanes *out = (int_lanes *)sums;
    switch (plan->method) { /* each constant compiles to a loop of its own */
    case HM_BY_LISTS: sum_by_lists(plan, table, task, out, HM_BY_LISTS); break;
    case HM_BY_CHANGES: sum_by_lists(plan, table, task, out, HM_BY_CHANGES); break;
    case HM_BY_FRACTIONS: sum_by_lists(plan, table, task, out, HM_BY_FRACTIONS); break;
    default: sum_by_nibbles(plan, table, task, out);
    }
}

static void sum_reals(const hm_plan *plan, const hm_buffer *matrix, hm_task task, float *out) {
    for (int64_t b = 0; b < plan->blocks; b++) {
        const float *block = hm_at(matrix, task.panel, b * BLOCK_TILES * TILE);
        for (int r = 0; r < task.rows; r++) {
            const hm_span span = plan->spans[(task.first + r) * plan->blocks + b];
            const size_t band = (size_t)(task.first + r) / BAND_ROWS * plan->band_size;
            lanes sum[VECTORS] = {0};
            for (size_t at = band + span.start; at < band + span.split; at++) {
                const lanes *row = listed_row(block, plan->indices[at], TILE * sizeof *block);
                HM_UNROLL
                for (int v = 0; v < VECTORS; v++)
                    sum[v] = plan->factors ? fused(row[v], splat(plan->factors[at].real), sum[v]) : sum[v] + row[v];
            }
            HM_UNROLL
            for (int v = 0; v < VECTORS; v++) ((lanes *)out)[r * VECTORS + v] += sum[v];
        }
    }
}

static void add_sums(float *out, const float *start, const int32_t *sums, float factor, int rows) {
    for (int r = 0; r < rows; r++, out += TILE, sums += TILE) {
        const lanes *before = (const lanes *)(start ? start : out);
        HM_UNROLL
        for (int v = 0; v < VECTORS; v++)
            ((lanes *)out)[v] = fused(to_lanes(((const int_lanes *)sums)[v]), splat(factor), before[v]);
    }
}

static void add_dot(const hm_buffer *states, const float *vector, double factor, hm_task task, double *totals) {
    const lanes *weights = (const lanes *)vector;
    const uint64_t *words = hm_at(states, task.panel, task.first);
    for (int r = 0; r < task.rows; r++) {
        lanes sum[SUM_VECTORS] = {0};
        if (states->form == HM_BITS) {
            HM_UNROLL
            for (int v = 0; v < VECTORS; v++) sum[v % SUM_VECTORS] += where_set(words[r] >> v * LANES, weights[v]);
        } else {
            lanes values[VECTORS];
            load_reals(states, task.panel, task.first + r, values);
            HM_UNROLL
            for (int v = 0; v < VECTORS; v++) sum[v % SUM_VECTORS] += values[v] * weights[v];
        }
        totals[r] += factor * add_16(sum);
    }
}

static void sum_columns(const hm_buffer *states, int64_t panel, int32_t *sums) {
    const bool bits = states->form == HM_BITS;
    const int64_t fits_int16 = bits ? INT16_MAX : INT16_MAX / HM_ONE;
    const uint64_t *words = hm_at(states, panel, 0);
    const short_lanes *fractions = hm_at(states, panel, 0);
    int_lanes total[VECTORS] = {0};
    for (int64_t first = 0; first < states->rows; first += fits_int16) {
        short_lanes part[SHORT_VECTORS] = {0};
        for (int64_t r = first, end = hm_min(first + fits_int16, states->rows); r < end; r++) {
            HM_UNROLL
            for (int v = 0; v < SHORT_VECTORS; v++)
                part[v] =
                    bits ? count_set(part[v], words[r] >> v * 2 * LANES) : part[v] + fractions[r * SHORT_VECTORS + v];
        }
        HM_UNROLL
        for (int v = 0; v < VECTORS; v++) total[v] += widen(part[v / 2], v % 2) * (bits ? HM_ONE : 1);
    }
    memcpy(sums, total, sizeof total);
}
