/* The operations that lanes.h lists, in AVX2 and FMA: Haswell, Zen and later. */
#pragma once
#include <immintrin.h>

#define X86(name) _mm256_##name
typedef __m256i raw_lanes;
#include "kernel/cpu/isa/x86.h"

HM_INLINE uint64_t less_bits(lanes a, lanes b) { return (uint32_t)_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_LT_OQ)); }
HM_INLINE float fold_16(const lanes *x, bool multiplies) { return fold_8(HM_FOLD(x[0], x[1]), multiplies); }

HM_INLINE lanes where_set(uint64_t bits, lanes x) {
    const word_lanes bit = {1, 2, 4, 8, 16, 32, 64, 128};
    return (lanes)((int_lanes)x & (((uint32_t)bits & bit) == bit));
}

HM_INLINE short_lanes count_set(short_lanes counts, uint64_t bits) {
    const wrapping_lanes bit = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    return counts - (((uint16_t)bits & bit) == bit);
}

HM_INLINE short_lanes round_to_shorts(lanes a, lanes b) {
    return (short_lanes)_mm256_permute4x64_epi64(pack_rounded(a, b), _MM_SHUFFLE(3, 1, 2, 0));
}

HM_INLINE int_lanes widen(short_lanes x, int half) {
    const raw_lanes raw = (raw_lanes)x;
    return (int_lanes)_mm256_cvtepi16_epi32(half ? _mm256_extracti128_si256(raw, 1) : _mm256_castsi256_si128(raw));
}

HM_INLINE short_lanes load_columns(const int16_t *from) {
    return (short_lanes)_mm256_loadu2_m128i((const __m128i *)(from + 8 * TILE), (const __m128i *)from);
}

/* SET_BITS[byte] lists the positions of its set bits, one to a byte, lowest first. */
#define BITS_BELOW(byte, i) __builtin_popcount((byte) & ((1 << (i)) - 1))
#define PLACED(byte, i) ((uint64_t)((byte) >> (i)&1) * (i)*INDEX_SCALE << 8 * BITS_BELOW(byte, i))
#define LISTED(b) PLACED(b, 1) | PLACED(b, 2) | PLACED(b, 3) | PLACED(b, 4) | PLACED(b, 5) | PLACED(b, 6) | PLACED(b, 7)
#define LISTED_4(b) LISTED(b), LISTED((b) + 1), LISTED((b) + 2), LISTED((b) + 3)
#define LISTED_16(b) LISTED_4(b), LISTED_4((b) + 4), LISTED_4((b) + 8), LISTED_4((b) + 12)
#define LISTED_64(b) LISTED_16(b), LISTED_16((b) + 16), LISTED_16((b) + 32), LISTED_16((b) + 48)
static const uint64_t SET_BITS[256] = {LISTED_64(0), LISTED_64(64), LISTED_64(128), LISTED_64(192)};

HM_INLINE uint16_t *append_set_bits(uint16_t *out, uint64_t bits, int first) {
    __m128i start = _mm_set1_epi16((int16_t)first);
    HM_UNROLL
    for (int at = 0; at < TILE; at += 8) {
        const uint8_t byte = (uint8_t)(bits >> at);
        const __m128i positions = _mm_cvtepu8_epi16(_mm_loadl_epi64((const __m128i *)&SET_BITS[byte]));
        _mm_storeu_si128((__m128i *)out, _mm_add_epi16(start, positions));
        start = _mm_add_epi16(start, _mm_set1_epi16(8 * INDEX_SCALE));
        out += __builtin_popcount(byte);
    }
    return out;
}

HM_INLINE int_lanes zip(int_lanes a, int_lanes b, bool upper) {
    const raw_lanes low = _mm256_unpacklo_epi32((raw_lanes)a, (raw_lanes)b),
                    high = _mm256_unpackhi_epi32((raw_lanes)a, (raw_lanes)b);
    return (int_lanes)(upper ? _mm256_permute2x128_si256(low, high, 0x31) : _mm256_permute2x128_si256(low, high, 0x20));
}

HM_INLINE short_lanes zip_shorts(short_lanes a, short_lanes b, bool upper) {
    const raw_lanes low = (raw_lanes)interleave(a, b, false), high = (raw_lanes)interleave(a, b, true);
    return (short_lanes)(upper ? _mm256_permute2x128_si256(low, high, 0x31)
                               : _mm256_permute2x128_si256(low, high, 0x20));
}
