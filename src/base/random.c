#include "base/random.h"

enum { FEISTEL_ROUNDS = 6 };
static const uint64_t GOLDEN_RATIO = 0x9E3779B97F4A7C15;

/* SplitMix64's finaliser: a bijection in which each input bit reaches each output bit. */
static uint64_t mix(uint64_t x) {
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
    x = (x ^ x >> 27) * 0x94D049BB133111EB;
    return x ^ x >> 31;
}

hm_key hm_key_new(int64_t seed, hm_purpose purpose) { return hm_key_at(hm_key_at((hm_key){0}, seed), purpose); }

hm_key hm_key_at(hm_key key, int64_t index) {
    const uint64_t high = mix(key.high + mix(key.low + GOLDEN_RATIO * ((uint64_t)index + 1)));
    return (hm_key){.high = high, .low = mix(key.low + high + GOLDEN_RATIO)};
}

/* A Feistel network permutes the numbers of 2 * half bits. Repeating it until the result is in range keeps it a
 * permutation, and takes under four passes on average. */
int64_t hm_permute(hm_key key, int64_t count, int64_t index) {
    int half = 1;
    while (INT64_C(1) << 2 * half < count) half++;
    const uint64_t mask = (UINT64_C(1) << half) - 1;
    uint64_t x = (uint64_t)index;
    do {
        uint64_t left = x >> half, right = x & mask;
        for (uint64_t round = 1; round <= FEISTEL_ROUNDS; round++) {
            const uint64_t next = (left + mix(key.high + round * key.low + right * GOLDEN_RATIO)) & mask;
            left = right;
            right = next;
        }
        x = left << half | right;
    } while (x >= (uint64_t)count);
    return (int64_t)x;
}
