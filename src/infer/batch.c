#include "infer/batch.h"

#include <string.h>

#include "data/shuffle.h"

static void add_input(hm_arena *arena, hm_batch *batch, const hm_connection *connection, hm_direction direction) {
    const bool up = direction == HM_UPWARD;
    hm_batch_layer *to = &batch->layers[up ? connection->upper : connection->lower];
    const hm_batch_layer *from = &batch->layers[up ? connection->lower : connection->upper];
    if (to->inputs)
        to->inputs[to->input_count++] =
            connection->type->input_new(arena, connection->weights, direction, &from->state);
}

hm_batch hm_batch_new(hm_arena *arena, const hm_model *model, const hm_dataset *data, hm_batch_use use, hm_range rows) {
    hm_batch batch = {model, rows, HM_NEW(arena, hm_batch_layer, model->layer_count)};
    if (!batch.layers) return batch;
    const hm_form graded = use == HM_FOR_STATISTICS ? HM_FRACTIONS : HM_REALS;
    for (int i = 0; i < model->layer_count; i++) {
        const hm_layer *layer = &model->layers[i];
        const hm_matrix *matrix = data ? data->matrices[i] : NULL;
        const bool drawn = !matrix || hm_dataset_is_binary(data, i) || (matrix->draws && use != HM_FOR_FEATURES);
        batch.layers[i] = (hm_batch_layer){
            .state = hm_buffer_new(arena, drawn ? layer->units->form : graded, rows.count, layer->size),
            .mean = hm_buffer_new(arena, graded, rows.count, layer->size),
            .inputs = HM_NEW(arena, hm_input *, model->connection_count),
        };
    }
    for (int i = 0; i < model->connection_count; i++) {
        add_input(arena, &batch, &model->connections[i], HM_UPWARD);
        add_input(arena, &batch, &model->connections[i], HM_DOWNWARD);
    }
    return batch;
}

void hm_batch_move(hm_batch *batch, hm_range rows) {
    batch->rows = rows;
    for (int i = 0; i < batch->model->layer_count; i++)
        batch->layers[i].state.rows = batch->layers[i].mean.rows = rows.count;
}

void hm_batch_load(hm_batch *batch, hm_loader *loader, hm_key key) {
    for (int i = 0; i < batch->model->layer_count; i++)
        if (loader->data->matrices[i])
            hm_loader_load(loader, i, (hm_noise){hm_key_at(key, i), batch->rows.first}, &batch->layers[i].state, NULL);
}

hm_status hm_batch_load_range(hm_batch *batch, hm_loader *loader, hm_range rows, hm_key key, hm_error *error) {
    hm_batch_move(batch, rows);
    for (int64_t r = 0; r < rows.count; r++) loader->rows[r] = rows.first + r;
    HM_TRY(hm_loader_fetch(loader, rows.count, error));
    hm_batch_load(batch, loader, key);
    return HM_OK;
}

hm_status hm_batch_load_any(hm_batch *batch, hm_loader *loader, hm_key key, hm_error *error) {
    hm_shuffle(hm_key_at(key, 0), loader->data->rows, batch->rows, loader->rows);
    HM_TRY(hm_loader_fetch(loader, batch->rows.count, error));
    hm_batch_load(batch, loader, hm_key_at(key, 1));
    return HM_OK;
}

void hm_batch_update(hm_batch *batch, hm_side side, const hm_pass *pass) {
    for (int i = 0; i < batch->model->layer_count; i++) {
        const hm_layer *layer = &batch->model->layers[i];
        hm_batch_layer *states = &batch->layers[i];
        if (layer->side != side) continue;
        const bool independent = pass->heat && pass->heat->beta == 0 && pass->tally.kind != HM_RISE;
        hm_kernel_update(&(hm_layer_update){
            .formula = layer->units->formula,
            .rows = batch->rows.count,
            .inputs = states->inputs,
            .input_count = independent ? 0 : states->input_count,
            .bias = &layer->bias,
            .base = pass->heat ? &pass->heat->base[i] : NULL,
            .beta = pass->heat ? pass->heat->beta : 1,
            .unrounded = pass->unrounded,
            .repeats = pass->repeats,
            .noise = {hm_key_at(pass->key, i), batch->rows.first},
            .draws = pass->draws ? &states->state : NULL,
            .means = pass->means ? &states->mean : NULL,
            .tally = pass->tally,
            .fields = pass->fields ? &pass->fields[i] : NULL,
        });
    }
}

void hm_batch_sweep(hm_batch *batch, hm_side last, int64_t sweeps, hm_key key, bool means) {
    for (int64_t sweep = 0; sweep < sweeps; sweep++) {
        hm_pass pass = {.draws = true, .key = hm_key_at(key, sweep), .repeats = sweep + 1 < sweeps};
        hm_batch_update(batch, hm_other_side(last), &pass);
        pass.means = means && !pass.repeats;
        hm_batch_update(batch, last, &pass);
    }
}

void hm_batch_add_own_terms(const hm_batch *batch, hm_side side, const hm_buffer *biases, double factor,
                            hm_totals *totals) {
    for (int i = 0; i < batch->model->layer_count; i++) {
        const hm_layer *layer = &batch->model->layers[i];
        if (layer->side == side)
            layer->units->add_own_term(totals, &batch->layers[i].state, biases ? &biases[i] : &layer->bias, factor);
    }
}

void hm_batch_add_log_weight(hm_batch *batch, hm_side side, bool unrounded, double factor, hm_totals *totals) {
    hm_batch_add_own_terms(batch, side, NULL, factor, totals);
    hm_batch_update(batch, hm_other_side(side),
                    &(hm_pass){.unrounded = unrounded, .tally = {totals, HM_NORMALISER, factor}});
}

void hm_batch_log_weights(hm_batch *batch, hm_side side, hm_totals *totals, double *values) {
    memset(values, 0, (size_t)batch->rows.count * sizeof *values);
    hm_batch_add_log_weight(batch, side, true, 1, totals);
    hm_totals_drain(totals, batch->rows.count, values);
}
