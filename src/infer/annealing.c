#include "infer/annealing.h"

enum { FITTING_CHAINS = 256, FITTING_STEPS = 1000 };

void hm_anneal_start(hm_batch *chains, const hm_base *base, hm_key key) {
    hm_batch_update(chains, HM_VISIBLE, &(hm_pass){.draws = true, .key = key, .heat = &(hm_heat){0, base->biases}});
}

void hm_anneal_step(hm_batch *chains, const hm_base *base, float from, float to, hm_key key, hm_totals *totals) {
    const double rise = (double)to - from;
    if (totals) hm_batch_add_own_terms(chains, HM_VISIBLE, base->gaps, rise, totals);
    hm_pass pass = {.draws = true, .key = key, .heat = &(hm_heat){to, base->biases}, .repeats = true};
    pass.tally = (hm_tally){totals, HM_RISE, rise};
    hm_batch_update(chains, HM_HIDDEN, &pass);
    pass.tally = (hm_tally){0};
    hm_batch_update(chains, HM_VISIBLE, &pass);
}

void hm_anneal(hm_batch *chains, const hm_base *base, int64_t steps, hm_key key) {
    hm_anneal_start(chains, base, hm_key_at(key, 0));
    for (int64_t step = 1; step <= steps; step++)
        hm_anneal_step(chains, base, 0, (float)((double)step / (double)steps), hm_key_at(key, step), NULL);
}

/* Smoothed as the data's means are. */
static void means_of_chains(const hm_buffer *states, hm_buffer *sums, float *means) {
    hm_kernel_sum_columns(states, sums);
    hm_buffer_read(sums, (hm_range){0, 1}, means);
    for (int64_t i = 0; i < states->columns; i++) means[i] = (means[i] / HM_ONE + 1) / ((float)states->rows + 2);
}

static hm_status means_of_data(hm_arena *scratch, const hm_dataset *data, int layer, int64_t size, float *means,
                               hm_error *error) {
    hm_column *columns = HM_NEW(scratch, hm_column, size);
    HM_TRY(hm_arena_check(scratch, error));
    HM_TRY(hm_dataset_describe(data, layer, columns, error));
    for (int64_t i = 0; i < size; i++) means[i] = hm_smoothed_mean(columns[i]);
    return HM_OK;
}

static bool has_weights(const hm_model *model) {
    for (int i = 0; i < model->connection_count; i++)
        if (hm_weights_largest(model->connections[i].weights) > 0) return true;
    return false;
}

static hm_status fit(hm_arena *scratch, const hm_model *model, const hm_dataset *data, hm_key key, hm_base *base,
                     hm_error *error) {
    const bool samples = !model->knows_data && !(data && data->rows);
    const int64_t widest = hm_model_widest_layer(model);
    hm_batch chains = hm_batch_new(scratch, model, NULL, HM_FOR_RESULTS, (hm_range){0, samples ? FITTING_CHAINS : 1});
    hm_totals *totals = hm_totals_new(scratch, 1, widest);
    float *means = HM_NEW(scratch, float, widest);
    HM_TRY(hm_arena_check(scratch, error));
    if (samples) hm_anneal(&chains, base, FITTING_STEPS, key);

    for (int i = 0; i < model->layer_count; i++) {
        const hm_layer *layer = &model->layers[i];
        if (!has_weights(model)) hm_kernel_blend(&base->biases[i], 0, &layer->bias, 1);
        if (!has_weights(model) || layer->side != HM_VISIBLE) continue;
        hm_buffer sums = hm_buffer_new(scratch, HM_SUMS, 1, layer->size);
        HM_TRY(hm_arena_check(scratch, error));
        if (model->knows_data)
            hm_buffer_read(&layer->data_mean, (hm_range){0, 1}, means);
        else if (samples)
            means_of_chains(&chains.layers[i].state, &sums, means);
        else
            HM_TRY(means_of_data(scratch, data, i, layer->size, means, error));
        hm_layer_bias_for_means(layer, means, &base->biases[i]);
    }
    for (int i = 0; i < model->layer_count; i++) {
        hm_kernel_blend(&base->gaps[i], 0, &model->layers[i].bias, 1);
        hm_kernel_blend(&base->gaps[i], 1, &base->biases[i], -1);
    }
    hm_batch_move(&chains, (hm_range){0, 1});
    const hm_pass sum_out = {.heat = &(hm_heat){0, base->biases}, .tally = {totals, HM_NORMALISER, 1}};
    hm_batch_update(&chains, HM_VISIBLE, &sum_out);
    hm_batch_update(&chains, HM_HIDDEN, &sum_out);
    hm_totals_drain(totals, 1, &base->log_z);
    return HM_OK;
}

hm_status hm_base_fit(hm_arena *arena, const hm_model *model, const hm_dataset *data, hm_key key, hm_base *base,
                      hm_error *error) {
    *base = (hm_base){HM_NEW(arena, hm_buffer, model->layer_count), HM_NEW(arena, hm_buffer, model->layer_count), 0};
    HM_TRY(hm_arena_check(arena, error));
    for (int i = 0; i < model->layer_count; i++) {
        base->biases[i] = hm_buffer_new(arena, HM_REALS, 1, model->layers[i].size);
        base->gaps[i] = hm_buffer_new(arena, HM_REALS, 1, model->layers[i].size);
    }
    HM_TRY(hm_arena_check(arena, error));
    hm_arena scratch = {0};
    const hm_status status = fit(&scratch, model, data, key, base, error);
    hm_arena_free(&scratch);
    return status;
}
