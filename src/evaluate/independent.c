#include "evaluate/independent.h"

#include <math.h>

#include "evaluate/scorer.h"
#include "infer/annealing.h"

/* The model's inputs, joined to nothing. The chances of words add up to 1, so that log Z is the same at any length. */
static hm_status unjoin(hm_arena *arena, const hm_model *model, hm_model *alone, hm_error *error) {
    *alone = (hm_model){.layers = HM_NEW(arena, hm_layer, model->layer_count), .knows_data = true};
    HM_TRY(hm_arena_check(arena, error));
    for (int i = 0; i < model->layer_count && model->layers[i].side == HM_VISIBLE; i++) {
        hm_layer *layer = &alone->layers[alone->layer_count++];
        *layer = model->layers[i];
        layer->lateral = false;
        layer->own = hm_own_new(arena, layer);
        HM_TRY(hm_arena_check(arena, error));
        if (layer->units->have_lengths) hm_buffer_fill(layer->own.terms, -logf(layer->mean_length));
        hm_own_blend(&layer->own, layer->units->have_lengths, &layer->independent, 1);
    }
    return HM_OK;
}

hm_status hm_independent_likelihood(const hm_cluster *cluster, const hm_model *model, const hm_dataset *data,
                                    int64_t data_seed, double *likelihood, hm_error *error) {
    *likelihood = NAN;
    if (!model->knows_data) return HM_OK;
    hm_arena arena = {0};
    hm_model alone;
    hm_base base = {0};
    hm_average weight = {0};
    hm_status status = unjoin(&arena, model, &alone, error);
    if (status == HM_OK) status = hm_base_fit(&arena, &alone, NULL, (hm_key){0}, &base, error);
    status = hm_cluster_agree(cluster, status, error);
    if (status == HM_OK) status = hm_mean_log_weight(cluster, &alone, data, data_seed, &weight, error);
    *likelihood = weight.value - base.log_z;
    hm_arena_free(&arena);
    return status;
}
