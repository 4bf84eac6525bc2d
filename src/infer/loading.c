/* Rows of data into a batch. */
#include "data/shuffle.h"
#include "infer/directed.h"

enum { FILLING_SWEEPS = 5 };

static void draw_independent(hm_batch *batch, int index, hm_key key, hm_buffer *draws) {
    const hm_layer *layer = &batch->model->layers[index];
    hm_layer_update update = hm_batch_plain_update(batch, index);
    if (layer->data_mean.data) update.own = layer->independent.terms;
    update.noise = (hm_noise){hm_key_at(key, 0), batch->rows.first};
    update.draws = draws;
    hm_kernel_update(&update);
}

static void fill_with_noise(hm_batch *batch, int index, hm_key key) {
    hm_batch_layer *states = &batch->layers[index];
    draw_independent(batch, index, key, &states->spare);
    hm_kernel_merge(&states->state, &states->spare, &states->gaps, true);
}

static void load_layer(hm_batch *batch, int index, hm_loader *loader, hm_key key) {
    const hm_layer *layer = &batch->model->layers[index];
    hm_batch_layer *states = &batch->layers[index];
    const int origin = hm_model_origin(batch->model, index);
    const bool given = loader->data->matrices[origin];
    if (states->gaps_known != loader->data) states->has_gaps = !given || hm_dataset_has_gaps(loader->data, origin);
    states->gaps_known = loader->data;
    hm_buffer data = hm_as_data(states->state);
    if (given)
        hm_loader_load(loader, origin, (hm_noise){key, batch->rows.first}, &data,
                       states->has_gaps ? &states->gaps : NULL);
    else
        hm_buffer_fill(&states->gaps, 1);
    if (given && layer->units->have_deviation) hm_kernel_scale_columns(&states->state, &layer->deviation, true);
    if (layer->units->have_lengths)
        hm_kernel_sum_rows(&states->state, states->has_gaps ? &states->gaps : NULL,
                           (float)hm_layer_median_length(layer), &batch->lengths);
    if (states->has_gaps) fill_with_noise(batch, index, key);
}

static bool lacks_all_inputs(const hm_batch *batch, int64_t row) {
    for (int i = 0; i < batch->model->layer_count - 1; i++)
        if (!hm_buffer_all_bits(&batch->layers[i].gaps, row)) return false;
    return true;
}

/* The machine beneath fills in what a row lacks, unless that is everything. The row then lacks this layer. */
static void load_from_below(hm_batch *batch, int index, hm_loader *loader, hm_key key) {
    hm_batch_layer *states = &batch->layers[index];
    const hm_key own = hm_key_at(key, batch->model->origins[index]);
    hm_batch_load(states->below, loader, key);
    hm_batch_fill_gaps(states->below, FILLING_SWEEPS, hm_key_at(own, 1));
    states->has_gaps = hm_all_inputs_have_gaps(states->below);
    for (int64_t row = 0; states->has_gaps && row < batch->rows.count; row++) {
        hm_buffer gaps = hm_buffer_rows(&states->gaps, (hm_range){row, 1});
        hm_buffer_fill(&gaps, lacks_all_inputs(states->below, row));
    }
    if (states->has_gaps) fill_with_noise(batch, index, own);
    hm_take_from_below(batch, index, hm_key_at(own, 2));
}

void hm_batch_load(hm_batch *batch, hm_loader *loader, hm_key key) {
    const hm_model *model = batch->model, *whole = model->source ? model->source : model;
    int first = 0;
    while (!loader->data->matrices[first]) first++;
    const hm_side given = whole->layers[first].side;
    for (int i = 0; i < model->layer_count; i++) {
        const hm_key own = hm_key_at(key, hm_model_origin(model, i));
        if (model->layers[i].side != given) {
            if (!hm_model_is_restricted(model)) draw_independent(batch, i, own, &batch->layers[i].state);
        } else if (batch->layers[i].below) {
            load_from_below(batch, i, loader, key);
        } else {
            load_layer(batch, i, loader, own);
        }
    }
    if (model->source && given == HM_HIDDEN) hm_forget_inputs(batch);
}

hm_status hm_batch_load_range(hm_batch *batch, hm_loader *loader, hm_range rows, hm_key key, hm_error *error) {
    hm_batch_move(batch, rows);
    for (int64_t r = 0; r < rows.count; r++) loader->rows[r] = rows.first + r;
    HM_TRY(hm_loader_fetch(loader, rows.count, error));
    hm_batch_load(batch, loader, key);
    return HM_OK;
}

hm_status hm_batch_load_any(hm_batch *batch, hm_loader *loader, hm_key key, hm_error *error) {
    hm_shuffle(hm_key_at(key, 0), loader->data->rows, loader->data->weights_before, batch->rows, loader->rows);
    HM_TRY(hm_loader_fetch(loader, batch->rows.count, error));
    hm_batch_load(batch, loader, hm_key_at(key, 1));
    return HM_OK;
}
