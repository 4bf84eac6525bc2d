/* Copies, roundings and transposes of square tiles. */
#pragma once
#include "kernel/cpu/isa/lanes.h"

/* Zeros follow them in the tile: sums for spins total it whole, and a batch may have had more rows before. */
static void copy_fractions(int16_t *to, const int16_t *from, int rows, int16_t sign) {
    for (int i = 0; i < rows * SHORT_VECTORS; i++) ((short_lanes *)to)[i] = ((const short_lanes *)from)[i] * sign;
    memset(to + rows * TILE, 0, (TILE - rows) * hm_row_bytes(HM_FRACTIONS));
}

HM_INLINE lanes scaled(lanes value, float scale, bool remainder) {
    const lanes product = value * scale, nearest = product + 0x1.8p23F - 0x1.8p23F;
    return remainder ? fused(value, splat(scale), -nearest) * (float)FINE_STEPS : product;
}

static void round_tile(int16_t *to, const float *from, int rows, float scale, bool remainder) {
    const lanes *values = (const lanes *)from;
    for (int i = 0; i < rows * SHORT_VECTORS; i++)
        ((short_lanes *)to)[i] =
            round_to_shorts(scaled(values[2 * i], scale, remainder), scaled(values[2 * i + 1], scale, remainder));
}

/* load_columns() puts eight columns of every eighth row in each 128 bits of a vector. Eight such vectors hold a square
 * of 8 x 8 in each 128 bits, and three rounds of interleaving transpose them all. */
static void transpose_tile(int16_t *to, const int16_t *from) {
    for (int column = 0; column < TILE; column += 8)
        for (int row = 0; row < TILE; row += 2 * LANES) {
            short_lanes rounds[4][8];
            HM_UNROLL
            for (int k = 0; k < 8; k++) rounds[0][k] = load_columns(from + (row + k) * TILE + column);
            HM_UNROLL
            for (int n = 0; n < 3; n++) {
                HM_UNROLL
                for (int k = 0; k < 8; k++)
                    rounds[n + 1][k] = interleave(rounds[n][k / 2], rounds[n][k / 2 + 4], k % 2);
            }
            HM_UNROLL
            for (int k = 0; k < 8; k++) *(short_lanes *)(to + (column + k) * TILE + row) = rounds[3][k];
        }
}

/* Swaps the off-diagonal halves, then those of each quarter, and so on down to single bits. */
static void transpose_bits(uint64_t words[TILE]) {
    uint64_t low = UINT32_MAX;
    HM_UNROLL
    for (int half = TILE / 2; half > 0; half /= 2, low ^= low << half)
        for (int square = 0; square < TILE; square += 2 * half)
            for (int i = square; i < square + half; i++) {
                const uint64_t differ = (words[i] >> half ^ words[i + half]) & low;
                words[i] ^= differ << half;
                words[i + half] ^= differ;
            }
}

/* Between LANES rows of a panel and its TILE columns. They may be in the same place. */
HM_INLINE void transpose_band(lanes *to, const lanes *from, bool to_columns) {
    int_lanes squares[VECTORS][LANES], next[LANES];
    for (int v = 0; v < VECTORS; v++) {
        HM_UNROLL
        for (int i = 0; i < LANES; i++) squares[v][i] = (int_lanes)from[to_columns ? i * VECTORS + v : v * LANES + i];
        HM_UNROLL
        for (int round = 1; round < LANES; round *= 2) {
            HM_UNROLL
            for (int i = 0; i < LANES; i++) next[i] = zip(squares[v][i / 2], squares[v][i / 2 + LANES / 2], i % 2);
            HM_UNROLL
            for (int i = 0; i < LANES; i++) squares[v][i] = next[i];
        }
    }
    for (int v = 0; v < VECTORS; v++) {
        HM_UNROLL
        for (int i = 0; i < LANES; i++) to[to_columns ? v * LANES + i : i * VECTORS + v] = (lanes)squares[v][i];
    }
}

/* The first `rows` rows of a tile of reals become its columns, of which `columns` are written. */
static void transpose_reals(float *to, const float *from, int rows, int columns) {
    for (int first = 0; first < rows; first += LANES) {
        lanes band[TILE] = {0};
        memcpy(band, from + first * TILE, hm_min(LANES, rows - first) * hm_row_bytes(HM_REALS));
        transpose_band(band, band, true);
        for (int column = 0; column < columns; column++) *(lanes *)(to + column * TILE + first) = band[column];
    }
}
