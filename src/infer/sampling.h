/* Free samples of a model, with a check that the chains have mixed. Every call is local. */
#pragma once
#include "infer/annealing.h"

/* Half of the sweeps anneal from the base, and half are at the model itself. Leaves draws and means on both sides. */
void hm_sample_freely(hm_batch *chains, const hm_base *base, int64_t sweeps, hm_key key);

typedef struct {
    int64_t sweeps;
    /* How much of its state a chain kept through the second half of the sweeps: 0 if it is then as far from where it
     * was as from any other chain, 1 if it has not moved. */
    double memory;
    bool mixed;
} hm_mixing;

/* Tries `sweeps` on a few chains or, for 0, ever more sweeps until they mix or a budget ends. The same on every rank.
 */
HM_MUST_CHECK hm_status hm_measure_mixing(const hm_model *model, const hm_base *base, int64_t sweeps, hm_key key,
                                          hm_mixing *mixing, hm_error *error);
