#include "infer/conditional.h"

#include "infer/directed.h"
#include "model/views.h"

const hm_model *hm_model_given(const hm_model *model, const hm_dataset *data) {
    for (int i = 0; model->directed && data && i < model->layer_count; i++)
        if (data->matrices[i] && model->layers[i].side == HM_HIDDEN) return hm_view_beneath(model->top, i);
    return hm_model_machine(model);
}

/* One sweep that leaves the layer's means, which for a value that was given are that value. */
static void sweep_with_means(hm_batch *batch, hm_side given, int layer, hm_key key) {
    if (batch->model->source) {
        hm_belief_sweep(batch, given, layer, key);
        return;
    }
    const bool is_given = batch->model->layers[layer].side == given;
    hm_batch_layer *states = &batch->layers[layer];
    hm_batch_update(batch, hm_other_side(given),
                    &(hm_pass){.draws = true, .means = !is_given, .key = key, .unrounded = true});
    hm_batch_update(batch, given,
                    &(hm_pass){.draws = true, .means = is_given, .only_gaps = true, .key = key, .unrounded = true});
    if (is_given) hm_kernel_merge(&states->mean, &states->state, &states->gaps, false);
}

static bool needs_chains(const hm_batch *batch, hm_side given) {
    return hm_model_has_inner(batch->model, hm_other_side(given)) || hm_batch_has_gaps(batch);
}

/* Beneath a layer of a belief network that is given, each sweep is a fresh draw. */
static void settle(hm_batch *batch, hm_side given, int64_t sweeps, hm_key key) {
    if (!batch->model->source || given == HM_VISIBLE) hm_batch_sweep_given(batch, given, sweeps, key);
}

const hm_buffer *hm_conditional_means(hm_batch *batch, hm_side given, int layer, hm_key key, hm_buffer *average) {
    const bool chains = needs_chains(batch, given);
    if (!batch->model->source && batch->model->layers[layer].side != given && !chains) {
        hm_batch_update(batch, hm_other_side(given), &(hm_pass){.means = true, .unrounded = true});
        return &batch->layers[layer].mean;
    }
    if (chains) settle(batch, given, HM_SETTLING_SWEEPS, hm_key_at(key, 0));
    for (int64_t sweep = 1; sweep <= (chains ? HM_AVERAGED_SWEEPS : 1); sweep++) {
        sweep_with_means(batch, given, layer, hm_key_at(key, sweep));
        const hm_place_in_batch place = hm_batch_find(batch, layer);
        hm_kernel_average(average, &place.batch->layers[place.index].mean, sweep);
    }
    return average;
}

void hm_conditional_draw(hm_batch *batch, hm_side given, int layer, int64_t sweeps, hm_key key) {
    if (needs_chains(batch, given)) settle(batch, given, sweeps - 1, hm_key_at(key, -1));
    sweep_with_means(batch, given, layer, key);
}
