/* A hash of a file's values and their order that does not depend on the format. It is a sum over rows, so parts can be
 * hashed apart and added; and zeros add nothing to a row, so sparse rows cost only their entries.
 * Checkpoints depend on its bits. Every call is safe from any thread. */
#pragma once
#include "data/encoding.h"

/* What the values of some rows were, before any preprocessing. Starts as {0}. */
typedef struct {
    uint64_t hash;
    float largest; /* magnitude, of those that are present */
} hm_fingerprint;

/* `rows` count from the start of the file. */
void hm_fingerprint_rows(hm_fingerprint *print, const float *values, hm_range rows, int64_t columns);
/* One sparse row, with its values. */
void hm_fingerprint_entries(hm_fingerprint *print, hm_row entries, int64_t row, int64_t columns);

static inline hm_fingerprint hm_fingerprint_sum(hm_fingerprint a, hm_fingerprint b) {
    return (hm_fingerprint){a.hash + b.hash, a.largest > b.largest ? a.largest : b.largest};
}
