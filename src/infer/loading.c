/* Rows of data into a batch. */
#include "data/shuffle.h"
#include "infer/directed.h"

static void draw_independent(hm_batch *batch, int index, hm_key key, hm_buffer *draws) {
    const hm_layer *layer = &batch->model->layers[index];
    hm_layer_update update = hm_batch_plain_update(batch, index);
    if (layer->data_mean.data) update.own = layer->independent.terms;
    update.noise = (hm_noise){hm_key_at(key, 0), batch->rows.first};
    update.draws = draws;
    hm_kernel_update(&update);
}

static void load_layer(hm_batch *batch, int index, hm_loader *loader, hm_key key) {
    const hm_layer *layer = &batch->model->layers[index];
    hm_batch_layer *states = &batch->layers[index];
    const bool given = loader->data->matrices[index];
    states->has_gaps = !given || hm_dataset_has_gaps(loader->data, index);
    hm_buffer data = hm_as_data(states->state);
    if (given)
        hm_loader_load(loader, index, (hm_noise){key, batch->rows.first}, &data,
                       states->has_gaps ? &states->gaps : NULL);
    else
        hm_buffer_fill(&states->gaps, 1);
    if (given && layer->units->have_deviation) hm_kernel_scale_columns(&states->state, &layer->deviation, true);
    if (layer->units->have_lengths)
        hm_kernel_sum_rows(&states->state, states->has_gaps ? &states->gaps : NULL,
                           (float)hm_layer_median_length(layer), &batch->lengths);
    if (!states->has_gaps) return;
    draw_independent(batch, index, key, &states->spare);
    hm_kernel_merge(&states->state, &states->spare, &states->gaps, true);
}

void hm_batch_take_from_source(hm_batch *batch) {
    const hm_model *view = batch->model;
    for (int i = 0; view->layers[i].side == HM_VISIBLE; i++) {
        const hm_batch_layer *from = &batch->source->layers[view->origins[i]];
        hm_buffer_copy(&batch->layers[i].state, &from->state);
        batch->layers[i].has_gaps = from->has_gaps;
        if (from->has_gaps) hm_buffer_copy(&batch->layers[i].gaps, &from->gaps);
    }
    if (batch->lengths.data) hm_buffer_copy(&batch->lengths, &batch->source->lengths);
}

static void load_view(hm_batch *batch, hm_loader *loader, hm_key key) {
    const hm_model *source = batch->model->source;
    const int top = batch->model->origins[batch->model->layer_count - 1];
    for (int i = 0; source->layers[i].side == HM_VISIBLE; i++)
        if (hm_model_is_beneath(source, i, top)) load_layer(batch->source, i, loader, hm_key_at(key, i));
    hm_mark_absent(batch->source, top);
    hm_ascend(batch->source, top, true, hm_key_at(key, -1));
    hm_batch_take_from_source(batch);
}

void hm_batch_load(hm_batch *batch, hm_loader *loader, hm_key key) {
    const hm_model *model = batch->model;
    if (model->source) {
        load_view(batch, loader, key);
        return;
    }
    int first = 0;
    while (!loader->data->matrices[first]) first++;
    const hm_side given = model->layers[first].side;
    for (int i = 0; i < model->layer_count; i++) {
        hm_batch_layer *states = &batch->layers[i];
        if (model->layers[i].side == given)
            load_layer(batch, i, loader, hm_key_at(key, i));
        else if (!model->directed && !hm_model_is_restricted(model))
            draw_independent(batch, i, hm_key_at(key, i), &states->state);
    }
    if (!model->directed || given != HM_VISIBLE) return;
    hm_mark_absent(batch, model->layer_count - 1);
    if (hm_batch_has_gaps(batch)) hm_ascend(batch, model->layer_count - 1, true, hm_key_at(key, -1));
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
