/* Lowering the largest singular values of a plain matrix. Local, and with the same bits on any processor. */
#pragma once
#include "base/arena.h"
#include "base/random.h"

typedef struct hm_spectrum hm_spectrum;

/* Only allocates. */
hm_spectrum *hm_spectrum_new(hm_arena *arena, int64_t rows, int64_t columns);
/* Lowers to `most` the squared singular values of matrix[rows][columns] that are above it, and returns whether any was.
 * The search meets the largest first, and ends after `patience` steps without a new one; INT64_MAX finds all. */
bool hm_spectrum_limit(hm_spectrum *self, float *matrix, double most, int64_t patience, hm_key key);
