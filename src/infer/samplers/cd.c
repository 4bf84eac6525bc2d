/* Contrastive divergence (Hinton 2002): one chain for each row of the batch, started from that row. */
#include "infer/samplers/samplers.h"

static void advance(hm_batch *chains, const hm_batch *rows, int64_t sweeps, hm_key key) {
    const hm_key start = hm_key_at(key, sweeps);
    for (int i = 0; i < chains->model->layer_count; i++)
        if (chains->model->layers[i].side == HM_HIDDEN)
            hm_kernel_draw(&rows->layers[i].mean, (hm_noise){hm_key_at(start, i), chains->rows.first},
                           &chains->layers[i].state);
    hm_batch_sweep(chains, HM_HIDDEN, sweeps, key, true);
}

const hm_sampler_type hm_sampler_cd = {.name = "cd", .persists = false, .advance = advance};
