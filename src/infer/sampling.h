/* Free samples of a model, with a check that the chains have mixed. Every call is local. */
#pragma once
#include "infer/tempering.h"

/* Half of the sweeps anneal from the base, and half are at the model itself. Leaves draws and means on both sides. */
void hm_sample_freely(hm_batch *chains, const hm_base *base, int64_t sweeps, hm_key key);
/* Whether a real state is not finite, or so large that a float loses its noise. Overflow alone is no test, since
 * rectified units start again from 0 after it. `row` has room for the widest layer. */
bool hm_has_run_away(const hm_batch *chains, float *row);

typedef struct {
    int64_t sweeps;
    /* How much of its state a chain kept through the second half of the sweeps: 0 if it is then as far from where it
     * was as from any other chain, 1 if it has not moved. NaN if any has run away. */
    double memory;
    bool mixed;
} hm_mixing;

/* Tries `sweeps` on a few chains or, for 0, ever more sweeps until they mix or a budget ends. The same on every rank.
 */
HM_MUST_CHECK hm_status hm_measure_mixing(const hm_model *model, const hm_base *base, int64_t sweeps, hm_key key,
                                          hm_mixing *mixing, hm_error *error);

/* Each sample is the top of a ladder of its own, which starts from the base and offers swaps after each sweep.
 * The tempering's ladders are on this rank alone, and at least as many as the chains. */
void hm_sample_tempered(hm_batch *chains, hm_tempering *tempering, const hm_base *base, int64_t sweeps, hm_key key);

enum { HM_TRIAL_LADDERS = 16 };

/* Of trial ladders, in the second half of the sweeps. */
typedef struct {
    int64_t sweeps, round_trips;
    double travelled; /* the share of replicas that made any */
    double least_swap_rate;
    bool mixed;
} hm_travel;

/* Adapts the betas, and tries `sweeps` as hm_measure_mixing does. It moves the chains to HM_TRIAL_LADDERS rows. */
hm_travel hm_measure_travel(hm_batch *chains, hm_tempering *tempering, const hm_base *base, int64_t sweeps, hm_key key);
