#include "infer/directed.h"

static int hidden_of(const hm_batch *batch) { return batch->model->layer_count - 1; }

hm_place_in_batch hm_batch_find(hm_batch *batch, int layer) {
    if (!batch->model->source) return (hm_place_in_batch){batch, layer};
    hm_place_in_batch found = {0};
    for (int i = 0; !found.batch && i < batch->model->layer_count; i++) {
        if (batch->model->origins[i] == layer) return (hm_place_in_batch){batch, i};
        if (batch->layers[i].below) found = hm_batch_find(batch->layers[i].below, layer);
    }
    return found;
}

/* Each machine has random numbers of its own. */
static hm_key key_of(const hm_batch *batch, hm_key key) {
    return hm_key_at(key, batch->model->origins[hidden_of(batch)]);
}

void hm_take_from_below(hm_batch *batch, int index, hm_key key) {
    hm_batch_layer *states = &batch->layers[index];
    const hm_batch_layer *hidden = &states->below->layers[hidden_of(states->below)];
    const hm_pass pass = {.draws = !states->shows_means || hm_batch_lacks_values(states->below),
                          .means = states->shows_means,
                          .key = key_of(states->below, key)};
    hm_batch_update(states->below, HM_HIDDEN, &pass);
    const hm_buffer *result = states->shows_means ? &hidden->mean : &hidden->state;
    if (states->has_gaps)
        hm_kernel_merge(&states->state, result, &states->gaps, false);
    else
        hm_buffer_copy(&states->state, result);
}

static void ascend(hm_batch *batch, hm_key key) {
    for (int i = 0; i < hidden_of(batch); i++) {
        if (!batch->layers[i].below) continue;
        ascend(batch->layers[i].below, key);
        hm_take_from_below(batch, i, key);
    }
}

void hm_forget_inputs(hm_batch *batch) {
    for (hm_batch_layer *states = batch->layers; states < batch->layers + hidden_of(batch); states++) {
        states->has_gaps = true;
        hm_buffer_fill(&states->gaps, 1);
        if (states->below) hm_forget_inputs(states->below);
    }
}

static void descend(hm_batch *batch, int layer, hm_key key);

/* In the rows that an input lacks, its draws replace those that the machine beneath it made. */
static void descend_beneath(hm_batch *batch, int layer, hm_key key) {
    for (hm_batch_layer *states = batch->layers; states < batch->layers + hidden_of(batch); states++) {
        if (!states->below || !hm_batch_lacks_values(states->below)) continue;
        hm_buffer *hidden = &states->below->layers[hidden_of(states->below)].state;
        if (states->has_gaps) hm_kernel_merge(hidden, &states->state, &states->gaps, true);
        descend(states->below, layer, key);
    }
}

static void descend(hm_batch *batch, int layer, hm_key key) {
    const bool has_layer = hm_batch_find(batch, layer).batch == batch;
    hm_batch_update(batch, HM_VISIBLE,
                    &(hm_pass){.draws = true, .means = has_layer, .only_gaps = true, .key = key_of(batch, key)});
    descend_beneath(batch, layer, key);
}

void hm_belief_sweep(hm_batch *top, hm_side given, int layer, hm_key key) {
    if (given == HM_VISIBLE) {
        ascend(top, hm_key_at(key, 0));
        hm_batch_update(top, HM_HIDDEN, &(hm_pass){.draws = true, .means = true, .key = hm_key_at(key, 1)});
    }
    descend(top, layer, hm_key_at(key, 2));
    const hm_place_in_batch place = hm_batch_find(top, layer);
    if (!place.batch || place.index == hidden_of(place.batch)) return;
    hm_batch_layer *states = &place.batch->layers[place.index];
    hm_kernel_merge(&states->mean, &states->state, &states->gaps, false);
}

static void draw_lengths_beneath(hm_batch *batch, hm_key key) {
    for (hm_batch_layer *states = batch->layers; states < batch->layers + hidden_of(batch); states++) {
        if (!states->below) continue;
        hm_batch_draw_lengths(states->below, key);
        draw_lengths_beneath(states->below, key);
    }
}

void hm_belief_generate(hm_batch *top, int layer, hm_key key) {
    hm_forget_inputs(top);
    draw_lengths_beneath(top, hm_key_at(key, 0));
    descend_beneath(top, layer, hm_key_at(key, 1));
}

/* By Bayes's rule,  log P(inputs | hidden) - log Q(hidden | inputs)  is the log weight of a machine's inputs, less that
 * of its hidden states. Of the constants, only the volume of its real inputs is left. */
static void add_machines_beneath(hm_batch *batch, double factor, hm_totals *totals, double *offset) {
    for (hm_batch_layer *states = batch->layers; states < batch->layers + hidden_of(batch); states++) {
        hm_batch *machine = states->below;
        if (!machine) continue;
        hm_batch_add_log_weight(machine, HM_VISIBLE, true, factor, totals);
        hm_batch_add_log_weight(machine, HM_HIDDEN, true, -factor, totals);
        for (int i = 0; i < hidden_of(machine); i++)
            *offset -= factor * hm_layer_log_volume(&machine->model->layers[i]);
        add_machines_beneath(machine, factor, totals, offset);
    }
}

void hm_belief_bounds(hm_batch *top, hm_key key, hm_totals *totals, double *values) {
    double offset = hm_model_log_weight_offset(top->model);
    for (int draw = 0; draw < HM_BOUND_DRAWS; draw++) {
        ascend(top, hm_key_at(key, draw));
        hm_batch_add_log_weight(top, HM_VISIBLE, true, 1.0 / HM_BOUND_DRAWS, totals);
        add_machines_beneath(top, 1.0 / HM_BOUND_DRAWS, totals, &offset);
    }
    for (int64_t r = 0; r < top->rows.count; r++) values[r] = offset;
    hm_totals_drain(totals, top->rows.count, values);
}
