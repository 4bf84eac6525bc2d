/* The operations that lanes.h lists, in AVX-512 F, BW, DQ and VL: Skylake, Zen 4 and later. */
#pragma once
#include <immintrin.h>

#define X86(name) _mm512_##name
typedef __m512i raw_lanes;
#include "kernel/cpu/isa/x86.h"

HM_INLINE uint64_t less_bits(lanes a, lanes b) { return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ); }
HM_INLINE lanes where_set(uint64_t bits, lanes x) { return _mm512_maskz_mov_ps((__mmask16)bits, x); }

HM_INLINE float fold_16(const lanes *x, bool multiplies) {
    return fold_8(HM_FOLD(_mm512_castps512_ps256(*x), _mm512_extractf32x8_ps(*x, 1)), multiplies);
}

HM_INLINE short_lanes count_set(short_lanes counts, uint64_t bits) {
    return counts - (short_lanes)_mm512_movm_epi16((__mmask32)bits);
}

HM_INLINE short_lanes round_to_shorts(lanes a, lanes b) {
    return (short_lanes)_mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), pack_rounded(a, b));
}

HM_INLINE int_lanes widen(short_lanes x, int half) {
    const raw_lanes raw = (raw_lanes)x;
    return (int_lanes)_mm512_cvtepi16_epi32(half ? _mm512_extracti64x4_epi64(raw, 1) : _mm512_castsi512_si256(raw));
}

HM_INLINE short_lanes load_columns(const int16_t *from) {
    raw_lanes x = _mm512_castsi128_si512(*(const __m128i *)from);
    x = _mm512_inserti32x4(x, *(const __m128i *)(from + 8 * TILE), 1);
    x = _mm512_inserti32x4(x, *(const __m128i *)(from + 16 * TILE), 2);
    return (short_lanes)_mm512_inserti32x4(x, *(const __m128i *)(from + 24 * TILE), 3);
}

HM_INLINE uint16_t *append_set_bits(uint16_t *out, uint64_t bits, int first) {
    const int_lanes indices = (int_lanes){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} * INDEX_SCALE + first;
    HM_UNROLL
    for (int at = 0; at < TILE; at += LANES) {
        const __mmask16 mask = (__mmask16)(bits >> at);
        const raw_lanes part = (raw_lanes)(indices + at * INDEX_SCALE);
        _mm256_storeu_si256((__m256i *)out, _mm512_cvtepi32_epi16(_mm512_mask_compress_epi32(part, mask, part)));
        out += __builtin_popcount(mask);
    }
    return out;
}

HM_INLINE int_lanes zip(int_lanes a, int_lanes b, bool upper) {
    const int_lanes order = (int_lanes){0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23} + 8 * upper;
    return (int_lanes)_mm512_permutex2var_epi32((raw_lanes)a, (raw_lanes)order, (raw_lanes)b);
}

HM_INLINE short_lanes zip_shorts(short_lanes a, short_lanes b, bool upper) {
    const int_lanes order = ((int_lanes){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} + 16 * upper) * 0x10001;
    return (short_lanes)_mm512_permutex2var_epi16((raw_lanes)a, (raw_lanes)(order + (32 << 16)), (raw_lanes)b);
}
