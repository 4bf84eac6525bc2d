/* Contrastive divergence (Hinton 2002): one chain for each row of the batch, started from that row. */
#include "infer/samplers/samplers.h"

static void advance(hm_sampler *sampler, const hm_batch *rows, int64_t sweeps, hm_key key) {
    hm_batch *chains = &sampler->chains;
    for (int i = 0; i < chains->model->layer_count; i++)
        if (chains->model->layers[i].side == HM_HIDDEN || chains->model->layers[i].lateral)
            hm_buffer_copy(&chains->layers[i].state, &rows->layers[i].state);
    if (chains->lengths.data) hm_buffer_copy(&chains->lengths, &rows->lengths);
    hm_batch_sweep(chains, HM_HIDDEN, sweeps, key, true);
}

const hm_sampler_type hm_sampler_cd = {.name = "cd", .allocate = hm_sampler_allocate_chains, .advance = advance};
