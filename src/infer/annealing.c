#include "infer/annealing.h"

#include <math.h>

enum { FITTING_CHAINS = 256, FITTING_STEPS = 1000 };

void hm_anneal_start(hm_batch *chains, const hm_base *base, hm_key key) {
    hm_batch_update(chains, HM_KEPT, &(hm_pass){.draws = true, .key = key, .heat = &(hm_heat){0, .base = base->terms}});
}

void hm_add_gap_from_base(hm_batch *chains, const hm_base *base, double factor, hm_totals *totals) {
    hm_batch_add_own_terms(chains, HM_KEPT, base->gaps, factor, totals);
    hm_batch_add_inner(chains, HM_KEPT, false, factor, totals);
}

void hm_anneal_step(hm_batch *chains, const hm_base *base, float from, float to, hm_key key, hm_totals *totals) {
    const double rise = (double)to - from;
    if (totals) hm_add_gap_from_base(chains, base, rise, totals);
    hm_pass pass = {.draws = true, .key = key, .heat = &(hm_heat){to, .base = base->terms}, .repeats = true};
    pass.tally = (hm_tally){totals, HM_RISE, rise};
    hm_batch_update(chains, HM_SUMMED, &pass);
    pass.tally = (hm_tally){0};
    hm_batch_update(chains, HM_KEPT, &pass);
}

void hm_anneal(hm_batch *chains, const hm_base *base, int64_t steps, hm_key key) {
    hm_anneal_start(chains, base, hm_key_at(key, 0));
    for (int64_t step = 1; step <= steps; step++)
        hm_anneal_step(chains, base, 0, (float)((double)step / (double)steps), hm_key_at(key, step), NULL);
}

static void find_gap(hm_base *base, const hm_model *model, int layer) {
    hm_own_blend(&base->gaps[layer], 0, &model->layers[layer].own, 1);
    hm_own_blend(&base->gaps[layer], 1, &base->terms[layer], -1);
}

hm_base hm_base_new(hm_arena *arena, const hm_model *model) {
    const hm_base base = {HM_NEW(arena, hm_own, model->layer_count), HM_NEW(arena, hm_own, model->layer_count), 0};
    for (int i = 0; base.terms && base.gaps && i < model->layer_count; i++) {
        base.terms[i] = hm_own_new(arena, &model->layers[i]);
        base.gaps[i] = hm_own_new(arena, &model->layers[i]);
    }
    return base;
}

void hm_base_follow(hm_base *base, const hm_model *model) {
    for (int i = 0; i < model->layer_count; i++) {
        if (model->layers[i].data_mean.data) hm_own_blend(&base->terms[i], 0, &model->layers[i].independent, 1);
        find_gap(base, model, i);
    }
}

static bool has_weights(const hm_model *model) {
    for (int i = 0; i < model->connection_count; i++)
        if (hm_weights_largest(model->connections[i].weights) > 0) return true;
    return false;
}

static bool covers_inputs(const hm_model *model, const hm_dataset *data) {
    if (model->source) return false;
    for (int i = 0; data && data->rows && i < model->layer_count; i++)
        if (model->layers[i].side == HM_VISIBLE && !data->matrices[i]) return false;
    return data && data->rows;
}

static hm_status fit(hm_arena *scratch, const hm_model *model, const hm_dataset *data, hm_key key, hm_base *base,
                     hm_error *error) {
    const bool samples = !model->knows_data && !covers_inputs(model, data);
    const int64_t widest = hm_model_widest_layer(model);
    const int counted = hm_model_layer_with_lengths(model);
    hm_batch chains = hm_batch_new(scratch, model, NULL, HM_FOR_RESULTS, (hm_range){0, samples ? FITTING_CHAINS : 1});
    hm_totals *totals = hm_totals_new(scratch, 1, widest);
    float *row = HM_NEW(scratch, float, widest);
    hm_column *columns = HM_NEW(scratch, hm_column, widest);
    HM_TRY(hm_arena_check(scratch, error));
    if (samples) hm_anneal(&chains, base, FITTING_STEPS, key);

    for (int i = 0; i < model->layer_count; i++) {
        const hm_layer *layer = &model->layers[i];
        if (!has_weights(model)) {
            hm_own_blend(&base->terms[i], 0, &layer->own, 1);
            if (layer->follows_length) /* lengths do not multiply a base */
                hm_kernel_blend(base->terms[i].terms, 0, layer->own.terms,
                                (float)hm_layer_median_length(&model->layers[counted]));
        } else if (layer->data_mean.data) {
            hm_own_blend(&base->terms[i], 0, &layer->independent, 1);
        } else if (layer->side == HM_VISIBLE) {
            if (samples) hm_batch_describe(&chains, i, row, columns);
            if (!samples) HM_TRY(hm_dataset_describe(data, i, columns, error));
            hm_layer_fit_own(layer, columns, &base->terms[i]);
        }
        find_gap(base, model, i);
    }
    base->log_z = hm_model_log_z_offset(model);
    hm_batch_move(&chains, (hm_range){0, 1});
    const hm_pass sum_out = {.heat = &(hm_heat){0, .base = base->terms}, .tally = {totals, HM_NORMALISER, 1}};
    hm_batch_update(&chains, HM_VISIBLE, &sum_out);
    hm_batch_update(&chains, HM_HIDDEN, &sum_out);
    hm_totals_drain(totals, 1, &base->log_z);
    return HM_OK;
}

hm_status hm_base_fit(hm_arena *arena, const hm_model *model, const hm_dataset *data, hm_key key, hm_base *base,
                      hm_error *error) {
    *base = hm_base_new(arena, model);
    HM_TRY(hm_arena_check(arena, error));
    hm_arena scratch = {0};
    const hm_status status = fit(&scratch, model, data, key, base, error);
    hm_arena_free(&scratch);
    return status;
}
