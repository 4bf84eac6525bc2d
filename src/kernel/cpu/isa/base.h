/* The operations that lanes.h lists, in portable C over 128-bit vectors: for Arm, and for x86 without AVX2. */
#pragma once
#include <math.h>

#define HM_KEEP(x) (void)(x)

/* Returns a vector of `type` whose lane i is `value`. */
#define RETURN_EACH(type, value)                                                                                       \
    type out = {0};                                                                                                    \
    HM_UNROLL                                                                                                          \
    for (int i = 0; i < (int)(sizeof out / sizeof out[0]); i++) out[i] = value;                                        \
    return out

HM_INLINE lanes fused(lanes a, lanes b, lanes c) { RETURN_EACH(lanes, fmaf(a[i], b[i], c[i])); }
HM_INLINE lanes lanes_min(lanes a, lanes b) { return where_less(a, b, a, b); }
HM_INLINE lanes lanes_max(lanes a, lanes b) { return where_less(b, a, a, b); }
HM_INLINE lanes lanes_sqrt(lanes x) { RETURN_EACH(lanes, sqrtf(x[i])); }
HM_INLINE int_lanes int_max(int_lanes a, int_lanes b) { return select_lanes(a > b, a, b); }
HM_INLINE int_lanes widen(short_lanes x, int half) { RETURN_EACH(int_lanes, x[half * LANES + i]); }
HM_INLINE long_lanes multiply_low_halves(long_lanes a, uint32_t b) { return (a & UINT32_MAX) * b; }
HM_INLINE short_lanes load_columns(const int16_t *from) { return *(const short_lanes *)from; }

HM_INLINE uint64_t less_bits(lanes a, lanes b) {
    const int_lanes bits = (a < b) & (int_lanes){1, 2, 4, 8};
    return (uint64_t)(bits[0] | bits[1] | bits[2] | bits[3]);
}

HM_INLINE lanes where_set(uint64_t bits, lanes x) {
    return (lanes)((int_lanes)x & (((uint32_t)bits & (word_lanes){1, 2, 4, 8}) != 0));
}

HM_INLINE short_lanes count_set(short_lanes counts, uint64_t bits) {
    return counts - (((uint16_t)bits & (wrapping_lanes){1, 2, 4, 8, 16, 32, 64, 128}) != 0);
}

/* Adding 1.5 * 2^23 leaves the nearest integer in a float's lowest bits. */
HM_INLINE short_lanes round_to_shorts(lanes a, lanes b) {
    const int_lanes both[2] = {(int_lanes)(a + 0x1.8p23F), (int_lanes)(b + 0x1.8p23F)};
    RETURN_EACH(short_lanes, (int16_t)both[i / LANES][i % LANES]);
}

HM_INLINE short_lanes multiply_rounded(short_lanes a, short_lanes b) {
    RETURN_EACH(short_lanes, (int16_t)((a[i] * b[i] + 0x4000) >> 15));
}

HM_INLINE int_lanes multiply_pairs(short_lanes a, short_lanes b) {
    RETURN_EACH(int_lanes, a[2 * i] * b[2 * i] + a[2 * i + 1] * b[2 * i + 1]);
}

HM_INLINE short_lanes interleave(short_lanes a, short_lanes b, bool upper) {
    RETURN_EACH(short_lanes, (i % 2 ? b : a)[i / 2 + 4 * upper]);
}

HM_INLINE float fold_16(const lanes *x, bool multiplies) {
    const lanes four = HM_FOLD(HM_FOLD(x[0], x[2]), HM_FOLD(x[1], x[3]));
    return HM_FOLD(HM_FOLD(four[0], four[2]), HM_FOLD(four[1], four[3]));
}

HM_INLINE uint16_t *append_set_bits(uint16_t *out, uint64_t bits, int first) {
    for (; bits; bits &= bits - 1) *out++ = (uint16_t)(first + __builtin_ctzll(bits) * INDEX_SCALE);
    return out;
}

HM_INLINE int_lanes zip(int_lanes a, int_lanes b, bool upper) {
    RETURN_EACH(int_lanes, (i % 2 ? b : a)[i / 2 + 2 * upper]);
}

HM_INLINE short_lanes zip_shorts(short_lanes a, short_lanes b, bool upper) { return interleave(a, b, upper); }
