#include "infer/batch.h"

#include "infer/mean_field.h"
#include "kernel/lateral.h"

enum { SETTLING_UPDATES = 10 };

static hm_input *add_input(hm_arena *arena, hm_batch *batch, const hm_connection *connection, hm_direction direction) {
    const bool up = direction == HM_UPWARD;
    hm_batch_layer *to = &batch->layers[up ? connection->upper : connection->lower];
    const hm_batch_layer *from = &batch->layers[up ? connection->lower : connection->upper];
    if (!to->inputs) return NULL;
    return to->inputs[to->input_count++] =
               connection->type->input_new(arena, connection->weights, direction, &from->state);
}

static hm_form graded_form(const hm_layer *layer, hm_batch_use use) {
    return use == HM_FOR_STATISTICS && layer->units->form != HM_REALS ? HM_FRACTIONS : HM_REALS;
}

/* Whether the layer's states may lie between those that it can draw. */
static bool is_graded(const hm_layer *layer, const hm_dataset *data, int index, hm_batch_use use) {
    const hm_matrix *matrix = data ? data->matrices[index] : NULL;
    if (!matrix || !hm_is_of_probabilities(hm_layer_domain(layer)) || hm_dataset_is_binary(data, index))
        return use == HM_FOR_SPELLING;
    /* Lateral sweeps start from bits. */
    if (layer->lateral && (use == HM_FOR_STATISTICS || hm_dataset_has_gaps(data, index))) return false;
    return !matrix->draws || use == HM_FOR_FEATURES;
}

static hm_batch_layer layer_new(hm_arena *arena, const hm_model *model, int index, hm_form shown, hm_batch_use use,
                                int64_t rows) {
    const hm_layer *layer = &model->layers[index];
    const hm_form drawn = layer->units->form, graded = graded_form(layer, use);
    hm_batch_layer made = {
        .state = hm_buffer_new(arena, shown, rows, layer->size),
        .mean = hm_buffer_new(arena, graded, rows, layer->size),
        .scratch = hm_scratch_new(arena, layer->units->formula, rows, layer->size),
        .inputs = HM_NEW(arena, hm_input *, model->connection_count),
        .gaps = hm_buffer_new(arena, HM_BITS, rows, layer->size),
        .spare = hm_buffer_new(arena, drawn, rows, layer->size),
        .fields = hm_buffer_new(arena, HM_REALS, hm_model_is_restricted(model) && !layer->follows_length ? 0 : rows,
                                layer->size),
        .room = hm_sweep_room_new(arena, layer->lateral ? rows : 0, layer->size),
    };
    for (int k = 1; use == HM_FOR_STATISTICS && layer->side == HM_HIDDEN && k < hm_layer_learnt_terms(layer); k++)
        made.moments[k - 1] = hm_buffer_new(arena, HM_REALS, rows, layer->size);
    return made;
}

static hm_batch batch_new(hm_arena *arena, const hm_model *model, const hm_dataset *data, hm_batch_use use,
                          hm_range rows, bool by_means);

bool hm_all_inputs_have_gaps(const hm_batch *batch) {
    for (int i = 0; i < batch->model->layer_count - 1; i++)
        if (!batch->layers[i].has_gaps) return false;
    return true;
}

static bool gives_inputs(const hm_model *model, const hm_dataset *data) {
    const hm_model *whole = model->source ? model->source : model;
    for (int i = 0; i < whole->layer_count; i++)
        if (data->matrices[i]) return whole->layers[i].side == HM_VISIBLE;
    return false;
}

static void add_layer(hm_arena *arena, hm_batch *batch, int index, const hm_dataset *data, hm_batch_use use,
                      bool by_means) {
    const hm_model *model = batch->model, *beneath = model->below ? model->below[index] : NULL;
    const hm_layer *layer = &model->layers[index];
    const int origin = hm_model_origin(model, index);
    const hm_form graded = graded_form(layer, use);
    /* A fraction of the trials is not what a binomial unit shows. */
    const bool shows_means = by_means && beneath && !(layer->units->have_ways && graded == HM_FRACTIONS);
    hm_batch_layer *states = &batch->layers[index];
    *states =
        layer_new(arena, model, index, shows_means || is_graded(layer, data, origin, use) ? graded : layer->units->form,
                  use, batch->rows.count);
    states->shows_means = shows_means;
    states->below = beneath ? HM_NEW(arena, hm_batch, 1) : NULL;
    if (states->below) *states->below = batch_new(arena, beneath, data, use, batch->rows, by_means);
    if (arena->failed || !data || layer->side != HM_VISIBLE || !gives_inputs(model, data)) return;
    states->has_gaps =
        beneath ? hm_all_inputs_have_gaps(states->below) : !data->matrices[origin] || hm_dataset_has_gaps(data, origin);
}

static hm_batch batch_new(hm_arena *arena, const hm_model *model, const hm_dataset *data, hm_batch_use use,
                          hm_range rows, bool by_means) {
    const bool has_reals = hm_model_is_continuous(model, HM_VISIBLE) || hm_model_is_continuous(model, HM_HIDDEN);
    hm_batch batch = {model, rows, HM_NEW(arena, hm_batch_layer, model->layer_count),
                      HM_NEW(arena, hm_input *, model->connection_count),
                      .unrounded =
                          (has_reals && use != HM_FOR_STATISTICS) || (model->source && use == HM_FOR_FEATURES)};
    const int counted = hm_model_layer_with_lengths(model);
    if (counted >= 0) batch.lengths = hm_buffer_new(arena, HM_REALS, 1, rows.count);
    if (batch.lengths.data) hm_buffer_fill(&batch.lengths, (float)hm_layer_median_length(&model->layers[counted]));
    if (!batch.layers || !batch.upward) return (hm_batch){model, .rows = rows};
    for (int i = 0; i < model->layer_count; i++) add_layer(arena, &batch, i, data, use, by_means);
    for (int i = 0; i < model->connection_count; i++) {
        batch.upward[i] = add_input(arena, &batch, &model->connections[i], HM_UPWARD);
        if (!hm_is_lateral(&model->connections[i])) add_input(arena, &batch, &model->connections[i], HM_DOWNWARD);
    }
    batch.filler = hm_filler_new(arena, &batch);
    return batch;
}

hm_batch hm_batch_new(hm_arena *arena, const hm_model *model, const hm_dataset *data, hm_batch_use use, hm_range rows) {
    return batch_new(arena, model, data, use, rows, data && (model->by_means || use == HM_FOR_FEATURES));
}

void hm_batch_move(hm_batch *batch, hm_range rows) {
    batch->rows = rows;
    for (hm_batch_layer *each = batch->layers; each < batch->layers + batch->model->layer_count; each++) {
        each->state.rows = each->mean.rows = each->gaps.rows = each->spare.rows = rows.count;
        for (int k = 0; k < HM_MOST_TERMS - 1; k++) each->moments[k].rows = rows.count;
        if (each->below) hm_batch_move(each->below, rows);
    }
}

hm_layer_update hm_batch_plain_update(hm_batch *batch, int index) {
    const hm_layer *layer = &batch->model->layers[index];
    const bool has_lengths = layer->follows_length || layer->units->have_lengths;
    return (hm_layer_update){
        .formula = layer->units->formula,
        .states = layer->states,
        .rows = batch->rows.count,
        .own = layer->own.terms,
        .beta = 1,
        .lengths = has_lengths ? &batch->lengths : NULL,
        .scratch = &batch->layers[index].scratch,
    };
}

void hm_batch_drop(hm_batch *batch, float dropout, hm_key key) {
    batch->dropout = dropout;
    for (int i = 0; i < batch->model->layer_count; i++)
        if (batch->model->layers[i].side == HM_HIDDEN)
            hm_kernel_toss(dropout, (hm_noise){hm_key_at(key, i), batch->rows.first}, &batch->layers[i].gaps);
}

void hm_batch_measure_lengths(hm_batch *batch) {
    const int counted = hm_model_layer_with_lengths(batch->model);
    if (counted >= 0) hm_kernel_sum_rows(&batch->layers[counted].state, NULL, 0, &batch->lengths);
}

void hm_batch_draw_lengths(hm_batch *batch, hm_key key) {
    const int counted = hm_model_layer_with_lengths(batch->model);
    for (int64_t r = 0; counted >= 0 && r < batch->rows.count; r++) {
        const uint64_t quantile = hm_key_at(key, batch->rows.first + r).high % HM_LENGTH_QUANTILES;
        hm_buffer_set(&batch->lengths, r, (float)batch->model->layers[counted].lengths[quantile]);
    }
}

/* Takes the draws of an update, and leaves the rest of it. */
static int64_t sweep_sites(hm_batch *batch, int index, const hm_pass *pass, hm_layer_update *update) {
    hm_batch_layer *states = &batch->layers[index];
    hm_layer_update drawing = *update;
    drawing.draws = &states->state;
    drawing.fields = &states->fields;
    drawing.repeats |= pass->means;
    update->draws = NULL;
    return hm_kernel_sweep_sites(&(hm_site_sweep){&drawing, hm_model_lateral(batch->model, index)->weights,
                                                  pass->only_gaps ? &states->gaps : NULL, pass->descends,
                                                  &states->room});
}

static int64_t update_layer(hm_batch *batch, int index, const hm_pass *pass) {
    hm_batch_layer *states = &batch->layers[index];
    const hm_heat *heat = pass->heat;
    hm_layer_update update = hm_batch_plain_update(batch, index);
    const bool independent = heat && !heat->betas && heat->beta == 0 && pass->tally.kind != HM_RISE;
    update.inputs = states->inputs;
    update.input_count = independent || pass->known_fields ? 0 : states->input_count;
    if (heat) {
        update.base = heat->base[index].terms;
        update.beta = heat->beta;
        update.betas = heat->betas;
    }
    const bool drops = batch->dropout > 0 && batch->model->layers[index].side == HM_HIDDEN;
    if (batch->dropout > 0) { /* it multiplies the whole field of a hidden unit, and the inputs of a visible one */
        update.beta = 1 / (1 - batch->dropout);
        update.base = drops ? NULL : update.own;
    }
    if (batch->model->layers[index].doubled) update.beta = 2;
    update.unrounded = pass->unrounded || batch->unrounded;
    update.repeats = pass->repeats;
    update.noise = (hm_noise){hm_key_at(pass->key, index), batch->rows.first};
    if (pass->draws) update.draws = pass->only_gaps ? &states->spare : &states->state;
    if (pass->means) update.means = &states->mean;
    if (states->moments->data) update.moments = states->moments;
    update.tally = pass->tally;
    if (pass->fields) update.fields = &pass->fields[index];
    if (pass->known_fields) update.known_fields = &pass->known_fields[index];
    const bool in_turn = batch->model->layers[index].lateral && pass->draws && !independent;
    const int64_t changed = in_turn ? sweep_sites(batch, index, pass, &update) : 0;
    if (!in_turn || update.means || update.tally.totals) hm_kernel_update(&update);
    if (drops && pass->draws) hm_kernel_clear(&states->state, &states->gaps);
    if (drops && pass->means) hm_kernel_clear(&states->mean, &states->gaps);
    for (int k = 0; drops && pass->means && update.moments && k < HM_MOST_TERMS - 1; k++)
        hm_kernel_clear(&states->moments[k], &states->gaps);
    if (update.draws && pass->only_gaps) hm_kernel_merge(&states->state, &states->spare, &states->gaps, true);
    return changed;
}

int64_t hm_batch_update(hm_batch *batch, hm_side side, const hm_pass *pass) {
    int64_t changed = 0;
    for (int i = 0; i < batch->model->layer_count; i++)
        if (hm_layer_is_on(&batch->model->layers[i], side) && (!pass->only_gaps || batch->layers[i].has_gaps))
            changed += update_layer(batch, i, pass);
    return changed;
}

void hm_batch_sweep(hm_batch *batch, hm_side last, int64_t sweeps, hm_key key, bool means) {
    for (int64_t sweep = 0; sweep < sweeps; sweep++) {
        hm_pass pass = {.draws = true, .key = hm_key_at(key, sweep), .repeats = sweep + 1 < sweeps};
        hm_batch_update(batch, hm_other_side(last), &pass);
        pass.means = means && !pass.repeats;
        hm_batch_update(batch, last, &pass);
    }
}

void hm_batch_settle_hidden(hm_batch *batch, hm_key key) {
    for (int i = 0; !hm_model_has_free_energy(batch->model) && i < SETTLING_UPDATES; i++)
        hm_batch_update(batch, HM_HIDDEN, &(hm_pass){.draws = true, .key = hm_key_at(key, i), .repeats = true});
}

void hm_batch_complete(hm_batch *batch, hm_key key) {
    if (!hm_model_has_free_energy(batch->model))
        hm_batch_update(batch, HM_SUMMED, &(hm_pass){.draws = true, .key = key});
}

void hm_batch_describe(const hm_batch *batch, int index, float *row, hm_column *columns) {
    const hm_layer *layer = &batch->model->layers[index];
    const hm_buffer values = hm_as_data(batch->layers[index].state);
    const double count = (double)batch->rows.count;
    for (int64_t i = 0; i < layer->size; i++) columns[i] = (hm_column){.count = count};
    for (int64_t r = 0; r < batch->rows.count; r++) {
        hm_layer_read(layer, &values, (hm_range){r, 1}, row);
        for (int64_t i = 0; i < layer->size; i++) {
            columns[i].mean += (double)row[i] / count;
            columns[i].variance += (double)row[i] * row[i] / count;
        }
    }
    for (int64_t i = 0; i < layer->size; i++) columns[i].variance -= columns[i].mean * columns[i].mean;
}

bool hm_batch_row_has_gaps(const hm_batch *batch, int64_t row) {
    for (const hm_batch_layer *each = batch->layers; each < batch->layers + batch->model->layer_count; each++)
        if ((each->has_gaps && hm_buffer_any_bit(&each->gaps, row)) ||
            (each->below && hm_batch_row_has_gaps(each->below, row)))
            return true;
    return false;
}

bool hm_batch_has_gaps(const hm_batch *batch) {
    for (int64_t row = 0; row < batch->rows.count; row++)
        if (hm_batch_row_has_gaps(batch, row)) return true;
    return false;
}

bool hm_batch_lacks_values(const hm_batch *batch) {
    for (const hm_batch_layer *each = batch->layers; each < batch->layers + batch->model->layer_count; each++)
        if (each->has_gaps || (each->below && hm_batch_lacks_values(each->below))) return true;
    return false;
}

void hm_batch_sweep_given(hm_batch *batch, hm_side given, int64_t sweeps, hm_key key) {
    if (batch->filler) {
        const hm_pass start = {.draws = true, .only_gaps = true, .key = hm_key_at(key, -1)};
        hm_infer_hidden(batch, batch->filler, &start);
        hm_batch_update(batch, HM_VISIBLE, &start);
    }
    for (int64_t sweep = 0; sweep < sweeps; sweep++) {
        hm_pass pass = {.draws = true, .key = hm_key_at(key, sweep), .repeats = true};
        hm_batch_update(batch, hm_other_side(given), &pass);
        pass.only_gaps = true;
        hm_batch_update(batch, given, &pass);
    }
}

void hm_batch_fill_gaps(hm_batch *batch, int64_t sweeps, hm_key key) {
    if (batch->filler && hm_batch_has_gaps(batch)) hm_batch_sweep_given(batch, HM_VISIBLE, sweeps, key);
}

/* The fields of a layer with no inputs are what a length adds to its bias. */
static void add_lengths_share(hm_batch *batch, int index, double factor, hm_totals *totals) {
    hm_layer_update update = hm_batch_plain_update(batch, index);
    update.base = update.own;
    update.fields = &batch->layers[index].fields;
    hm_kernel_update(&update);
    hm_totals_add_products(totals, &batch->layers[index].state, update.fields, factor);
}

void hm_batch_add_own_terms(const hm_batch *batch, hm_side side, const hm_own *terms, double factor,
                            hm_totals *totals) {
    for (int i = 0; i < batch->model->layer_count; i++) {
        const hm_layer *layer = &batch->model->layers[i];
        const hm_buffer *state = &batch->layers[i].state;
        if (!hm_layer_is_on(layer, side)) continue;
        hm_totals_add_own(totals, layer->units->formula, state, (terms ? &terms[i] : &layer->own)->terms, factor);
        if (!terms && layer->units->have_ways) hm_totals_add_ways(totals, state, layer->states, factor);
    }
}

void hm_add_coupling(const hm_coupling *coupling, const hm_buffer *values, double factor, hm_totals *totals) {
    const hm_buffer *own = coupling->layer->own.terms;
    hm_kernel_update(&(hm_layer_update){.rows = values->rows,
                                        .inputs = coupling->inputs,
                                        .input_count = coupling->count,
                                        .own = own,
                                        .base = own,
                                        .unrounded = coupling->unrounded,
                                        .repeats = true,
                                        .fields = coupling->fields});
    hm_totals_add_products(totals, values, coupling->fields, factor);
}

void hm_batch_add_inner(hm_batch *batch, hm_side side, bool unrounded, double factor, hm_totals *totals) {
    const hm_model *model = batch->model;
    for (int i = 0; i < model->connection_count; i++) {
        const hm_connection *connection = &model->connections[i];
        if (!hm_is_inner(model, connection, side)) continue;
        hm_batch_layer *upper = &batch->layers[connection->upper];
        const hm_coupling coupling = {&model->layers[connection->upper], &batch->upward[i], 1, &upper->fields,
                                      unrounded || batch->unrounded};
        hm_add_coupling(&coupling, &upper->state, hm_is_lateral(connection) ? factor / 2 : factor, totals);
    }
}

void hm_batch_add_log_weight(hm_batch *batch, hm_side side, bool unrounded, double factor, hm_totals *totals) {
    hm_batch_add_own_terms(batch, side, NULL, factor, totals);
    hm_batch_add_inner(batch, side, unrounded, factor, totals);
    for (int i = 0; i < batch->model->layer_count; i++)
        if (batch->model->layers[i].follows_length && hm_layer_is_on(&batch->model->layers[i], side))
            add_lengths_share(batch, i, factor, totals);
    hm_batch_update(batch, hm_other_side(side),
                    &(hm_pass){.unrounded = unrounded, .tally = {totals, HM_NORMALISER, factor}});
}

void hm_batch_log_weights(hm_batch *batch, hm_totals *totals, double *values) {
    const double offset = hm_model_log_weight_offset(batch->model);
    for (int64_t r = 0; r < batch->rows.count; r++) values[r] = offset;
    hm_batch_add_log_weight(batch, HM_VISIBLE, true, 1, totals);
    hm_totals_drain(totals, batch->rows.count, values);
}
