/* Persistent contrastive divergence (Tieleman 2008): each chain goes on from where the last update left it. */
#include "infer/samplers/samplers.h"

static void advance(hm_sampler *sampler, const hm_batch *rows, int64_t sweeps, hm_key key) {
    hm_batch_measure_lengths(&sampler->chains);
    /* With dropout each chain has a model of its own. */
    if (sampler->scouts && sampler->chains.dropout == 0)
        hm_scouts_search(sampler->scouts, &sampler->chains, rows, hm_key_at(key, -1));
    hm_batch_sweep(&sampler->chains, HM_HIDDEN, sweeps, key, true);
}

const hm_sampler_type hm_sampler_pcd = {
    .name = "pcd", .allocate = hm_sampler_allocate_chains, .start = hm_sampler_start_at_data, .advance = advance};
