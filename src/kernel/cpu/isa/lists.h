/* Lists of the units that are on, for a plan. */
#pragma once
#include "kernel/cpu/isa/lanes.h"

static int64_t count_bits(const hm_buffer *bits, const hm_buffer *other) {
    int64_t count = 0;
    for (int64_t tile = 0; tile < hm_tiles(bits->columns); tile++) {
        const uint64_t *words = hm_at(bits, tile, 0), *others = hm_at(other, tile, 0);
        for (int64_t r = 0; r < bits->rows; r++) count += __builtin_popcountll(words[r] ^ (others ? others[r] : 0));
    }
    return count;
}

/* A row of a panel of any states, as reals. */
HM_INLINE void load_reals(const hm_buffer *from, int64_t panel, int64_t row, lanes out[VECTORS]) {
    const void *at = hm_at(from, panel, row);
    const hm_form form = from->form;
    if (form == HM_REALS) {
        memcpy(out, at, sizeof(lanes[VECTORS]));
    } else if (hm_is_bits(form)) {
        const uint64_t on = *(const uint64_t *)at, live = UINT64_MAX >> (TILE - hm_live_columns(from->columns, panel));
        const uint64_t down = form == HM_SPINS ? ~on & live : 0;
        HM_UNROLL
        for (int v = 0; v < VECTORS; v++)
            out[v] = where_set(on >> v * LANES, splat(1)) - where_set(down >> v * LANES, splat(1));
    } else {
        const float unit = form == HM_COUNTS ? 1 : 1.0F / HM_ONE;
        HM_UNROLL
        for (int v = 0; v < VECTORS; v++) out[v] = to_lanes(widen(((const short_lanes *)at)[v / 2], v % 2)) * unit;
    }
}

HM_INLINE int_lanes factors_of(lanes values, hm_method method) {
    if (method == HM_BY_REALS) return (int_lanes)values;
    const word_lanes rounded = (word_lanes)(values * -32768.0F + 0x1.8p23F); /* leaves the integer in the low bits */
    return (int_lanes)(rounded << 16 | (rounded & 0xFFFF));
}

/* Writes a team's factors for one tile, and returns the units that are not 0 in every row. */
HM_INLINE uint64_t write_factors(const hm_plan *plan, int64_t first_row, int64_t tile) {
    lanes values[TEAM_ROWS][VECTORS];
    HM_UNROLL
    for (int r = 0; r < TEAM_ROWS; r++) /* a ragged team repeats its last row */
        load_reals(plan->from, tile, hm_min(first_row + r, plan->from->rows - 1), values[r]);
    hm_factor *out = hm_plan_factors(plan, first_row, tile);
    uint64_t used = 0;
    HM_UNROLL
    for (int v = 0; v < VECTORS; v++) {
        int_lanes factors[TEAM_ROWS], pairs[TEAM_ROWS], any = {0};
        HM_UNROLL
        for (int r = 0; r < TEAM_ROWS; r++) {
            factors[r] = factors_of(values[r][v], plan->method);
            any |= (int_lanes)values[r][v];
        }
        used |= less_bits(splat(0), to_lanes(any & INT32_MAX)) << v * LANES;
        HM_UNROLL
        for (int k = 0; k < TEAM_ROWS; k++) pairs[k] = zip(factors[k / 2], factors[k / 2 + 2], k % 2);
        HM_UNROLL
        for (int k = 0; k < TEAM_ROWS; k++) {
            const int_lanes quads = zip(pairs[k / 2], pairs[k / 2 + 2], k % 2);
            memcpy(out + (v * TEAM_ROWS + k) * LANES, &quads, sizeof quads); /* tiles of factors are not aligned */
        }
    }
    /* After an overflow the padding is NaN, and the matrix has no rows for it. */
    return used & UINT64_MAX >> (TILE - hm_live_columns(plan->from->columns, tile));
}

HM_INLINE uint16_t *pad_to_group(const uint16_t *start, uint16_t *end) {
    for (int i = 0; i < GROUP; i++) end[i] = TILE * INDEX_SCALE; /* the first tile's row of zeros */
    return end + ((start - end) & (GROUP - 1));
}

/* Lists the units of one row, in `tiles`, that are on in `bits` and, if `but_not` is given, off there. */
HM_INLINE uint16_t *list_bits(uint16_t *start, const hm_buffer *bits, const hm_buffer *but_not, int64_t row,
                              hm_range tiles) {
    const uint64_t *words = hm_at(bits, tiles.first, row), *others = hm_at(but_not, tiles.first, row);
    const int64_t stride = bits->capacity;
    uint16_t *out = start;
    for (int i = 0; i < tiles.count; i++)
        out = append_set_bits(out, words[i * stride] & ~(but_not ? others[i * stride] : 0),
                              i * TABLE_TILE_ROWS * INDEX_SCALE);
    return pad_to_group(start, out);
}

HM_INLINE uint16_t *list_team(uint16_t *start, const hm_plan *plan, int64_t row, hm_range tiles) {
    uint16_t *out = start;
    bool wanted = false;
    for (int64_t r = row; r < hm_min(row + TEAM_ROWS, plan->from->rows); r++) wanted |= !hm_plan_skips(plan, r);
    for (int i = 0; wanted && i < tiles.count; i++)
        out = append_set_bits(out, write_factors(plan, row, tiles.first + i), i * TABLE_TILE_ROWS * INDEX_SCALE);
    return plan->method == HM_BY_REALS ? out : pad_to_group(start, out);
}

static void list_band(const hm_plan *plan, int64_t band) {
    const hm_buffer *from = plan->from;
    const hm_method method = plan->method;
    const bool multiplies = method == HM_BY_FRACTIONS || method == HM_BY_REALS;
    const int64_t end_row = hm_min((band + 1) * BAND_ROWS, from->rows);
    uint16_t *const first = plan->indices + band * plan->band_size, *end = first;
    for (int64_t row = band * BAND_ROWS; row < end_row; row += multiplies ? TEAM_ROWS : 1)
        for (int64_t block = 0; block < plan->blocks; block++) {
            const hm_range tiles = {block * BLOCK_TILES, hm_min(BLOCK_TILES, plan->tiles - block * BLOCK_TILES)};
            uint16_t *start = end;
            uint16_t *split = multiplies                ? list_team(start, plan, row, tiles)
                              : method == HM_BY_CHANGES ? list_bits(start, from, &plan->previous, row, tiles)
                                                        : list_bits(start, from, NULL, row, tiles);
            end = method == HM_BY_CHANGES ? list_bits(split, &plan->previous, from, row, tiles) : split;
            plan->spans[row * plan->blocks + block] =
                (hm_span){(uint32_t)(start - first), (uint32_t)(split - first), (uint32_t)(end - first)};
        }
}
