#include "infer/samplers/samplers.h"

#include <math.h>

#include "base/lookup.h"

extern const hm_sampler_type hm_sampler_cd, hm_sampler_fpcd, hm_sampler_pt, hm_sampler_ptt;

const hm_sampler_type *const hm_sampler_types[] = {&hm_sampler_pcd, &hm_sampler_cd,  &hm_sampler_fpcd,
                                                   &hm_sampler_pt,  &hm_sampler_ptt, NULL};

hm_sampler hm_sampler_new(hm_arena *arena, const hm_cluster *cluster, const hm_model *model,
                          const hm_job_sampler *settings, int64_t batch, hm_registry *state) {
    const hm_sampler_type *type = HM_LOOK_UP(hm_sampler_types, settings->method);
    hm_sampler sampler = {type, cluster, model, settings,
                          .count = hm_sampler_persists(type) ? settings->chains : batch};
    type->allocate(arena, &sampler, state);
    if (hm_sampler_persists(type) && !sampler.ladder && sampler.chains.model)
        sampler.scouts = hm_scouts_new(arena, cluster, sampler.chains.model, settings, hm_max(batch, sampler.count));
    return sampler;
}

void hm_sampler_allocate_chains(hm_arena *arena, hm_sampler *sampler, hm_registry *state) {
    const hm_model *model = sampler->model;
    hm_batch *chains = &sampler->chains;
    *chains = hm_batch_new(arena, model, NULL, HM_FOR_STATISTICS, hm_cluster_share(sampler->cluster, sampler->count));
    for (int i = 0; hm_sampler_persists(sampler->type) && chains->layers && i < model->layer_count; i++)
        hm_register(state, (hm_entry){hm_format(arena, "/state/chains/%s", model->layers[i].name),
                                      hm_matrix_shape(sampler->count, model->layers[i].size), .split = true,
                                      .buffer = &chains->layers[i].state});
}

/* Each chain gets the mean length of one equal share of the training rows. Lengths have a long tail, which rows drawn
 * at random often miss; the gradient is then biased, and most hidden units end up always on or always off. */
static void spread_lengths(hm_sampler *sampler, const hm_layer *counts, hm_key key) {
    hm_batch *chains = &sampler->chains;
    for (int64_t r = 0; r < chains->rows.count; r++) {
        const int64_t share = hm_permute(hm_key_at(key, 0), sampler->count, chains->rows.first + r);
        const int64_t first = share * HM_LENGTH_QUANTILES / sampler->count;
        const int64_t end = hm_max(first + 1, (share + 1) * HM_LENGTH_QUANTILES / sampler->count);
        int64_t words = 0;
        for (int64_t i = first; i < end; i++) words += counts->lengths[i];
        hm_buffer_set(&chains->lengths, r, roundf((float)words / (float)(end - first)));
    }
    hm_batch_sweep(chains, HM_HIDDEN, 1, hm_key_at(key, 1), false);
}

hm_status hm_sampler_start_at_data(hm_sampler *sampler, hm_loader *loader, hm_key key, hm_error *error) {
    HM_TRY(hm_batch_load_any(&sampler->chains, loader, hm_key_at(key, 0), error));
    hm_batch_settle_hidden(&sampler->chains, hm_key_at(key, 2));
    hm_batch_update(&sampler->chains, HM_HIDDEN, &(hm_pass){.draws = true, .key = hm_key_at(key, 1)});
    const int counted = hm_model_layer_with_lengths(sampler->model);
    if (counted >= 0 && !loader->data->weights_before) /* the quantiles know no weights */
        spread_lengths(sampler, &sampler->model->layers[counted], hm_key_at(key, 3));
    return HM_OK;
}
