/* The order of training rows: epoch after epoch, each a fresh permutation. It is a pure function of the position, so
 * a rank finds its own rows, and a resumed run its place, with no state. */
#pragma once
#include "base/random.h"
#include "base/shape.h"

/* The rows at these positions of the endless order. */
void hm_shuffle(hm_key key, int64_t row_count, hm_range positions, int64_t *rows);
