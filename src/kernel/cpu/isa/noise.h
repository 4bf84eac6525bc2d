/* Random numbers for the units of a panel. */
#pragma once
#include "kernel/cpu/isa/lists.h"
#include "kernel/formulas/philox.h"

/* The midpoints of 2^23 equal parts of (0, 1), from the low bits of two words in each 64-bit lane. */
HM_INLINE lanes to_uniforms(long_lanes even, long_lanes odd) {
    const long_lanes mantissas = ((even & UINT32_MAX) | odd << 32) & 0x007FFFFF007FFFFF;
    return (lanes)(mantissas | 0x3F8000003F800000) - (1 - 0x1p-24F);
}

/* Philox's key is key.high, and its counter (16 * panel + c, global row, key.low). The four words of counter c go to
 * the panel's units 2c, 2c + 1, 32 + 2c and 33 + 2c, an order that needs no shuffle at any width. */
static void uniforms(hm_noise noise, hm_task task, float *out) {
    enum { PER_ROW = VECTORS / 2, TOGETHER = VECTOR_BYTES == 64 ? 4 : 2 }; /* enough counters to hide the latency */
    const long_lanes zero = {0};
    long_lanes columns = zero + (uint64_t)task.panel * 16;
    for (int i = 0; i < LANES / 2; i++) columns[i] += i;
    const int count = task.rows * PER_ROW;
    for (int first = 0; first < count; first += TOGETHER) {
        long_lanes x[TOGETHER][4];
        HM_UNROLL
        for (int n = 0; n < TOGETHER; n++) {
            x[n][0] = columns + (uint64_t)((first + n) % PER_ROW * LANES / 2);
            x[n][1] = zero + (uint64_t)(noise.first_row + task.first + (first + n) / PER_ROW);
            x[n][2] = zero + noise.key.low;
            x[n][3] = zero + (noise.key.low >> 32);
        }
        HM_UNROLL
        for (uint32_t round = 0; round < PHILOX_ROUNDS; round++) {
            HM_UNROLL
            for (int n = 0; n < TOGETHER; n++) philox_round(x[n], noise.key.high, round);
        }
        HM_UNROLL
        for (int n = 0; n < TOGETHER; n++) {
            if (first + n >= count) break;
            lanes *to = (lanes *)out + (first + n) / PER_ROW * VECTORS + (first + n) % PER_ROW;
            to[0] = to_uniforms(x[n][0], x[n][1]);
            to[PER_ROW] = to_uniforms(x[n][2], x[n][3]);
        }
    }
}

/* Further sets for the same units, as those of panels past any layer's last. Set 0 is the usual one. */
static void more_uniforms(hm_noise noise, hm_task task, int set, float *out) {
    task.panel += set * (HM_MAX_UNITS / TILE);
    uniforms(noise, task, out);
}

/* Without `from`, every row has the probabilities that it is given. */
HM_INLINE void draw_with(const hm_buffer *from, lanes probability[VECTORS], hm_noise noise, hm_task task,
                         uint64_t *bits) {
    lanes uniform[SLICE_ROWS][VECTORS];
    for (int r = 0; r < task.rows; r++) {
        if (r % SLICE_ROWS == 0)
            uniforms(noise, (hm_task){task.panel, task.first + r, (int)hm_min(SLICE_ROWS, task.rows - r)},
                     (float *)uniform);
        if (from) load_reals(from, task.panel, task.first + r, probability);
        uint64_t word = 0;
        HM_UNROLL
        for (int v = 0; v < VECTORS; v++) word |= less_bits(uniform[r % SLICE_ROWS][v], probability[v]) << v * LANES;
        bits[r] = word;
    }
}

static void draw(const hm_buffer *from, hm_noise noise, hm_task task, uint64_t *bits) {
    draw_with(from, (lanes[VECTORS]){0}, noise, task, bits);
}

static void toss(float probability, hm_noise noise, hm_task task, hm_buffer *bits) {
    const uint64_t live = UINT64_MAX >> (TILE - hm_live_columns(bits->columns, task.panel));
    lanes probabilities[VECTORS];
    for (int v = 0; v < VECTORS; v++) probabilities[v] = where_set(live >> v * LANES, splat(probability));
    draw_with(NULL, probabilities, noise, task, hm_at(bits, task.panel, task.first));
}
