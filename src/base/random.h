/* Randomness is a pure function of a key and a position. No generator has state, so there is none to save or split. */
#pragma once
#include <stdint.h>

typedef struct {
    uint64_t high, low;
} hm_key;

/* Checkpoints depend on these numbers: append only. */
typedef enum {
    HM_FOR_WEIGHTS,
    HM_FOR_SPLITS,
    HM_FOR_SHUFFLING,
    HM_FOR_BINARIZING,
    HM_FOR_STARTING,
    HM_FOR_TRAINING,
    HM_FOR_MONITORING,
    HM_FOR_EVALUATING,
    HM_FOR_ANNEALING,
    HM_FOR_SAMPLING,
    HM_FOR_FILLING,
    HM_FOR_PATCHES,
    HM_FOR_DROPPING,
    HM_FOR_TRACKING,
    HM_FOR_PAIRING,
} hm_purpose;

hm_key hm_key_new(int64_t seed, hm_purpose purpose);
/* An independent key for each `index`: a stage, an update, a sweep, a layer. */
hm_key hm_key_at(hm_key key, int64_t index);
/* Above 0 and below 1. */
static inline double hm_uniform(hm_key key) { return ((double)(key.high >> 12) + 0.5) * 0x1p-52; }
/* Where a random permutation of [0, count) takes `index`. */
int64_t hm_permute(hm_key key, int64_t count, int64_t index);
