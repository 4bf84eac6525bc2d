/* What AVX2 and AVX-512 spell alike. The includer defines X86(name) and `raw_lanes`. */
#pragma once

#define HM_KEEP(x) __asm__("" : "+v"(x))

HM_INLINE lanes fused(lanes a, lanes b, lanes c) { return X86(fmadd_ps)(a, b, c); }
HM_INLINE lanes lanes_min(lanes a, lanes b) { return X86(min_ps)(a, b); }
HM_INLINE lanes lanes_max(lanes a, lanes b) { return X86(max_ps)(a, b); }
HM_INLINE lanes lanes_sqrt(lanes x) { return X86(sqrt_ps)(x); }
HM_INLINE int_lanes int_max(int_lanes a, int_lanes b) { return (int_lanes)X86(max_epi32)((raw_lanes)a, (raw_lanes)b); }

HM_INLINE long_lanes multiply_low_halves(long_lanes a, uint32_t b) {
    return (long_lanes)X86(mul_epu32)((raw_lanes)a, (raw_lanes)((long_lanes){0} + b));
}

HM_INLINE short_lanes multiply_rounded(short_lanes a, short_lanes b) {
    return (short_lanes)X86(mulhrs_epi16)((raw_lanes)a, (raw_lanes)b);
}

HM_INLINE int_lanes multiply_pairs(short_lanes a, short_lanes b) {
    return (int_lanes)X86(madd_epi16)((raw_lanes)a, (raw_lanes)b);
}

HM_INLINE short_lanes interleave(short_lanes a, short_lanes b, bool upper) {
    return (short_lanes)(upper ? X86(unpackhi_epi16)((raw_lanes)a, (raw_lanes)b)
                               : X86(unpacklo_epi16)((raw_lanes)a, (raw_lanes)b));
}

/* Leaves each 128 bits with four of `a` and then four of `b`. */
HM_INLINE raw_lanes pack_rounded(lanes a, lanes b) {
    return X86(packs_epi32)(X86(cvtps_epi32)(a), X86(cvtps_epi32)(b));
}

HM_INLINE float fold_8(__m256 x, bool multiplies) {
    const __m128 four = HM_FOLD(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1));
    const __m128 two = HM_FOLD(four, _mm_movehl_ps(four, four));
    return HM_FOLD(two[0], two[1]);
}
