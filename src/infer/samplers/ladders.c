#include "infer/samplers/ladders.h"

bool hm_sampler_allocate_ladder(hm_arena *arena, hm_sampler *sampler) {
    sampler->ladder = hm_ladder_new(arena, sampler->cluster, sampler->model, HM_FOR_STATISTICS, sampler->count,
                                    sampler->settings->temperatures);
    if (!sampler->ladder) return false;
    sampler->chains = hm_batch_new(arena, sampler->model, NULL, HM_FOR_STATISTICS, hm_replicas_span(sampler->ladder));
    return true;
}

hm_status hm_sampler_start_ladder(hm_sampler *sampler, hm_loader *loader, hm_key key, hm_error *error) {
    hm_ladder_reset(sampler->ladder, sampler->ladder->ladders);
    hm_ladder_space_evenly(sampler->ladder);
    HM_TRY(hm_batch_load_any(&sampler->chains, loader, key, error));
    hm_batch_settle_hidden(&sampler->chains, hm_key_at(key, 2));
    hm_replicas_fill(sampler->ladder, &sampler->chains);
    return HM_OK;
}

void hm_sampler_take_top_rung(hm_sampler *sampler, hm_key key) {
    hm_replicas_gather(sampler->ladder, sampler->ladder->rungs - 1, &sampler->chains);
    hm_batch_complete(&sampler->chains, hm_key_at(key, 0));
    const bool draws = !hm_model_has_free_energy(sampler->model);
    hm_batch_update(&sampler->chains, HM_HIDDEN, &(hm_pass){.draws = draws, .means = true, .key = hm_key_at(key, 1)});
}
