/* Philox4x32-7 (Salmon, Moraes, Dror and Shaw, SC 2011): four random words from a counter of four and a key of two.
 * Each word sits in the low half of a 64-bit lane, whose high half is ignored. */
#pragma once

enum { PHILOX_ROUNDS = 7 };

HM_INLINE void philox_round(long_lanes x[4], uint64_t key, uint32_t round) {
    const long_lanes first = multiply_low_halves(x[0], 0xD2511F53), second = multiply_low_halves(x[2], 0xCD9E8D57);
    x[0] = second >> 32 ^ x[1] ^ (uint32_t)((uint32_t)key + round * 0x9E3779B9);
    x[1] = second;
    x[2] = first >> 32 ^ x[3] ^ (uint32_t)((uint32_t)(key >> 32) + round * 0xBB67AE85);
    x[3] = first;
}
