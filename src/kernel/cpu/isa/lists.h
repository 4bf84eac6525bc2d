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

/* A row of a panel of fractions or reals, as reals. */
HM_INLINE void load_reals(const hm_buffer *from, int64_t panel, int64_t row, lanes out[VECTORS]) {
    const void *at = hm_at(from, panel, row);
    HM_UNROLL
    for (int v = 0; v < VECTORS; v++)
        out[v] = from->form == HM_REALS ? ((const lanes *)at)[v]
                                        : to_lanes(widen(((const short_lanes *)at)[v / 2], v % 2)) * (1.0F / HM_ONE);
}

/* Writes a factor for each value of a row of a panel that is not zero, and returns which those are. */
HM_INLINE uint64_t list_factors(const hm_plan *plan, int64_t tile, int64_t row, hm_factor *out) {
    lanes values[VECTORS];
    uint64_t nonzero = 0;
    load_reals(plan->from, tile, row, values);
    HM_UNROLL
    for (int v = 0; v < VECTORS; v++) nonzero |= less_bits(splat(0), lanes_max(values[v], -values[v])) << v * LANES;
    if (plan->method == HM_BY_REALS) {
        for (uint64_t left = nonzero; left; left &= left - 1) out++->real = ((float *)values)[__builtin_ctzll(left)];
        return nonzero;
    }
    union {
        short_lanes vectors[SHORT_VECTORS];
        uint16_t each[TILE];
    } factors;
    HM_UNROLL
    for (int v = 0; v < SHORT_VECTORS; v++)
        factors.vectors[v] = round_to_shorts(values[2 * v] * -32768.0F, values[2 * v + 1] * -32768.0F);
    for (uint64_t left = nonzero; left; left &= left - 1)
        out++->pair = (int32_t)(factors.each[__builtin_ctzll(left)] * 0x10001U);
    return nonzero;
}

HM_INLINE uint16_t *pad_to_group(const uint16_t *start, uint16_t *end) {
    for (int i = 0; i < GROUP; i++) end[i] = TILE * INDEX_SCALE; /* the first tile's row of zeros */
    return end + ((start - end) & (GROUP - 1));
}

/* Lists the units of one row, in `tiles`, that are on in `bits` and, if `but_not` is given, off there. */
HM_INLINE uint16_t *list_bits(uint16_t *out, const hm_buffer *bits, const hm_buffer *but_not, int64_t row,
                              hm_range tiles, int tile_rows) {
    const uint64_t *words = hm_at(bits, tiles.first, row), *others = hm_at(but_not, tiles.first, row);
    const int64_t stride = bits->capacity;
    for (int i = 0; i < tiles.count; i++)
        out =
            append_set_bits(out, words[i * stride] & ~(but_not ? others[i * stride] : 0), i * tile_rows * INDEX_SCALE);
    return out;
}

static void list_band(const hm_plan *plan, int64_t band) {
    const hm_buffer *from = plan->from;
    const bool padded = plan->method != HM_BY_REALS, changes = plan->method == HM_BY_CHANGES;
    const int tile_rows = padded ? TABLE_TILE_ROWS : TILE;
    uint16_t *const first = plan->indices + band * plan->band_size, *out = first;
    hm_span *span = plan->spans + band * BAND_ROWS * plan->blocks;
    for (int64_t row = band * BAND_ROWS; row < hm_min((band + 1) * BAND_ROWS, from->rows); row++)
        for (int64_t tile = 0; tile < plan->tiles; tile += BLOCK_TILES) {
            const hm_range tiles = {tile, hm_min(BLOCK_TILES, plan->tiles - tile)};
            const uint16_t *start = out;
            if (from->form != HM_BITS)
                for (int i = 0; i < tiles.count; i++)
                    out = append_set_bits(out, list_factors(plan, tile + i, row, plan->factors + (out - plan->indices)),
                                          i * tile_rows * INDEX_SCALE);
            else if (changes)
                out = list_bits(out, from, &plan->previous, row, tiles, tile_rows);
            else
                out = list_bits(out, from, NULL, row, tiles, tile_rows);
            if (padded) out = pad_to_group(start, out);
            const uint16_t *split = out;
            if (changes) out = pad_to_group(split, list_bits(out, &plan->previous, from, row, tiles, tile_rows));
            *span++ = (hm_span){(uint32_t)(start - first), (uint32_t)(split - first), (uint32_t)(out - first)};
        }
}
