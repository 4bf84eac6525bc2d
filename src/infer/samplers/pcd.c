/* Persistent contrastive divergence (Tieleman 2008): each chain goes on from where the last update left it. */
#include "infer/samplers/samplers.h"

static void advance(hm_batch *chains, const hm_batch *rows, int64_t sweeps, hm_key key) {
    (void)rows;
    hm_batch_measure_lengths(chains);
    hm_batch_sweep(chains, HM_HIDDEN, sweeps, key, true);
}

const hm_sampler_type hm_sampler_pcd = {.name = "pcd", .persists = true, .advance = advance};
