/* The states of one side of a model, numbered. Each site is a digit, and the first site's runs fastest. Local. */
#pragma once
#include "infer/batch.h"

/* log2 of their number; infinite where they cannot be listed. */
double hm_log2_states(const hm_model *model, hm_side side);

/* Some consecutive sites, and how many states they have together. */
typedef struct {
    hm_range sites;
    int64_t states;
} hm_digits;

/* The sites from `first` on, as far as they have at most `most` states. */
hm_digits hm_digits_from(const hm_model *model, hm_side side, int64_t first, int64_t most);
/* Sets each row of a batch to the state that its global row numbers, with 0 in the units of all other sites. The
 * batch's states are reals, and `row` has room for its widest layer. */
void hm_spell_states(hm_batch *batch, hm_side side, hm_digits digits, float *row);
