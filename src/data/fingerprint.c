/* A row's hash is the sum of  block key * column key * bits of the value,  mod 2^64, mixed with the row's number. */
#include "data/fingerprint.h"

#include <string.h>

enum { BLOCK = 1024, INFINITE = 0x7F800000, MAGNITUDE = 0x7FFFFFFF };

/* SplitMix64's. */
static uint64_t mix(uint64_t x) {
    x += 0x9E3779B97F4A7C15;
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
    x = (x ^ x >> 27) * 0x94D049BB133111EB;
    return x ^ x >> 31;
}

static uint32_t column_keys[BLOCK];

__attribute__((constructor)) static void make_keys(void) {
    for (int i = 0; i < BLOCK; i++) column_keys[i] = (uint32_t)mix(i) | 1;
}

static uint64_t block_key(int64_t column) { return mix(BLOCK + column / BLOCK) | 1; }

/* Both zeros give 0, and all NaNs the same. The bits of magnitudes are in the order of the magnitudes. */
static inline uint32_t bits_of(float value, int32_t *largest) {
    uint32_t bits = 0;
    value += 0.0F;
    memcpy(&bits, &value, sizeof bits);
    const int32_t magnitude = (int32_t)(bits & MAGNITUDE), missing = -(magnitude > INFINITE);
    const int32_t present = magnitude & ~missing;
    *largest = present > *largest ? present : *largest;
    return bits | (uint32_t)missing;
}

HM_WIDELY_VECTORISED static uint64_t hash_row(const float *values, int64_t columns, int32_t *largest) {
    uint64_t hash = 0;
    int32_t most = 0;
    for (int64_t first = 0; first < columns; first += BLOCK) {
        uint64_t sum = 0;
        for (int64_t i = 0, count = hm_min(BLOCK, columns - first); i < count; i++)
            sum += (uint64_t)column_keys[i] * bits_of(values[first + i], &most);
        hash += block_key(first) * sum;
    }
    *largest = most;
    return hash;
}

static void add_row(hm_fingerprint *print, uint64_t hash, int32_t largest, int64_t row, int64_t columns) {
    hm_fingerprint own = {mix(hash + mix((uint64_t)columns << 32 | (uint64_t)row)), 0};
    memcpy(&own.largest, &largest, sizeof largest);
    *print = hm_fingerprint_sum(*print, own);
}

void hm_fingerprint_rows(hm_fingerprint *print, const float *values, hm_range rows, int64_t columns) {
    for (int64_t r = 0; r < rows.count; r++) {
        int32_t largest = 0;
        const uint64_t hash = hash_row(values + r * columns, columns, &largest);
        add_row(print, hash, largest, rows.first + r, columns);
    }
}

void hm_fingerprint_entries(hm_fingerprint *print, hm_row entries, int64_t row, int64_t columns) {
    uint64_t hash = 0;
    int32_t largest = 0;
    for (int64_t i = 0; i < entries.count; i++) {
        const int32_t column = entries.indices[i];
        hash += block_key(column) * column_keys[column % BLOCK] * bits_of(entries.values[i], &largest);
    }
    add_row(print, hash, largest, row, columns);
}
