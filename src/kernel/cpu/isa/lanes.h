/* Vectors of the widest kind that this build has. The three headers that it chooses from are all that differs between
 * instruction sets. Each of their operations is exact or rounded as IEEE 754 says, so all give the same bits. */
#pragma once
#include <string.h>

#include "kernel/cpu/routines.h"

#if defined(__AVX512BW__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

#define HM_INLINE static inline __attribute__((always_inline))
#define HM_UNROLL _Pragma("GCC unroll 16")
/* Stops the compiler from rewriting an address into more instructions than the addressing mode needs. */
#define HM_HIDE(x) __asm__("" : "+r"(x))
#define HM_FOLD(a, b) (multiplies ? (a) * (b) : (a) + (b))
#define HM_VECTOR __attribute__((vector_size(VECTOR_BYTES)))

typedef float lanes HM_VECTOR;
typedef int32_t int_lanes HM_VECTOR;
typedef uint32_t word_lanes HM_VECTOR;
typedef uint64_t long_lanes HM_VECTOR;
typedef int16_t short_lanes HM_VECTOR;
typedef uint16_t wrapping_lanes HM_VECTOR;

enum {
    LANES = VECTOR_BYTES / 4,
    VECTORS = TILE / LANES,      /* of floats, in a row of a panel */
    SHORT_VECTORS = VECTORS / 2, /* of int16 */
    SUM_VECTORS = 16 / LANES,    /* sums along a row keep 16 partial sums, whatever the vectors' width */
};

HM_INLINE lanes splat(float x) { return x - (lanes){0}; }
HM_INLINE lanes to_lanes(int_lanes x) { return __builtin_convertvector(x, lanes); }
HM_INLINE lanes low_bits_as_exponent(lanes x) { return (lanes)((word_lanes)x << 23); }

/* x = mantissa * 2^twos, with the mantissa from 1 to 2, for a normal positive x. */
HM_INLINE lanes split_exponent(lanes x, lanes *twos) {
    *twos = to_lanes(((int_lanes)x >> 23) - 127);
    return (lanes)(((int_lanes)x & 0x007FFFFF) | 0x3F800000);
}

HM_INLINE int_lanes select_lanes(int_lanes mask, int_lanes yes, int_lanes no) { return (mask & yes) | (~mask & no); }
HM_INLINE lanes where_less(lanes a, lanes b, lanes yes, lanes no) {
    return (lanes)select_lanes(a < b, (int_lanes)yes, (int_lanes)no);
}

/* Each defines:
 *   fused(a, b, c)               a * b + c, rounded once
 *   lanes_min, lanes_max         the second argument if either is NaN;  int_max likewise;  lanes_sqrt
 *   less_bits(a, b)              bit i is a[i] < b[i]
 *   where_set(bits, x)           x[i] where bit i is set, else 0
 *   count_set(counts, bits)      counts[i] + bit i, in int16
 *   round_to_shorts(a, b)        both, to the nearest even, in order; unspecified beyond int16
 *   widen(x, half)               the lower or upper half, as int32
 *   multiply_low_halves(a, b)    32 x 32 bits to 64
 *   multiply_rounded(a, b)       (a * b + 2^14) >> 15
 *   multiply_pairs(a, b)         a[2i] * b[2i] + a[2i + 1] * b[2i + 1], as int32
 *   zip_shorts(a, b, upper)      as zip, for int16
 *   fold_16(x, multiplies)       the sum or product of 16 partial ones, folding halves together
 *   append_set_bits(out, bits, first)   writes first + INDEX_SCALE * i for each set bit i, and may write past its end
 *   load_columns(from), interleave(a, b, upper)   for transposes: see tiles.h
 *   zip(a, b, upper)             a[0], b[0], a[1], b[1], ... from the lower or upper halves
 *   HM_KEEP(x)                   stops the compiler from reordering a long sum until it runs out of registers */
#if VECTOR_BYTES == 64
#include "kernel/cpu/isa/avx512.h"
#elif VECTOR_BYTES == 32
#include "kernel/cpu/isa/avx2.h"
#else
#include "kernel/cpu/isa/base.h"
#endif

HM_INLINE word_lanes add_pairs(word_lanes sum, short_lanes a, short_lanes b) {
#ifdef __AVX512VNNI__
    return (word_lanes)_mm512_dpwssd_epi32((raw_lanes)sum, (raw_lanes)a, (raw_lanes)b);
#else
    return sum + (word_lanes)multiply_pairs(a, b);
#endif
}

HM_INLINE float add_16(const lanes *x) { return fold_16(x, false); }

/* Vector `v` of a row. */
HM_INLINE lanes finish(hm_partial partial, int64_t row, int v) {
    const lanes start = ((const lanes *)(partial.start + row * partial.start_stride))[v];
    if (!partial.sums) return start;
    return fused(to_lanes(((const int_lanes *)partial.sums)[row * VECTORS + v]), splat(partial.factor), start);
}
