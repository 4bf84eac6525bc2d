#include "infer/directed.h"

#include "kernel/lateral.h"

static bool lacks_row(const hm_batch *batch, int layer, int64_t row) {
    return batch->layers[layer].has_gaps && hm_buffer_all_bits(&batch->layers[layer].gaps, row);
}

static bool is_middle_beneath(const hm_model *model, int layer, int top) {
    return model->layers[layer].is_middle && hm_model_is_beneath(model, layer, top);
}

static void mark_layer(hm_batch *batch, int index) {
    const hm_connection *all = batch->model->connections, *end = all + batch->model->connection_count;
    hm_batch_layer *layer = &batch->layers[index];
    layer->has_gaps = true;
    for (const hm_connection *each = all; each < end; each++)
        if (each->upper == index) layer->has_gaps &= batch->layers[each->lower].has_gaps;
    for (int64_t row = 0; layer->has_gaps && row < batch->rows.count; row++) {
        bool absent = true;
        for (const hm_connection *each = all; each < end; each++)
            if (each->upper == index && !hm_is_lateral(each)) absent &= lacks_row(batch, each->lower, row);
        hm_buffer gaps = hm_buffer_rows(&layer->gaps, (hm_range){row, 1});
        hm_buffer_fill(&gaps, absent);
    }
}

void hm_mark_absent(hm_batch *batch, int top) {
    for (int i = 0; i < top; i++)
        if (is_middle_beneath(batch->model, i, top)) mark_layer(batch, i);
}

/* The update points into `terms`. */
static hm_layer_update update_from(hm_batch *batch, int index, hm_direction direction, hm_own *terms) {
    const hm_layer *layer = &batch->model->layers[index];
    const hm_batch_layer *states = &batch->layers[index];
    const bool up = direction == HM_UPWARD;
    hm_layer_update update = hm_batch_plain_update(batch, index);
    *terms = layer->own;
    if (up && layer->is_middle) terms->terms[0] = layer->upward_bias;
    if (up && layer->is_middle && !batch->model->directed) update.beta = 2;
    if (!up && !layer->units->have_lengths) update.lengths = NULL;
    update.own = terms->terms;
    update.inputs = states->inputs + (up ? 0 : states->from_below);
    update.input_count = up ? states->from_below : states->input_count - states->from_below;
    update.unrounded = batch->unrounded;
    return update;
}

void hm_ascend(hm_batch *batch, int top, bool fills, hm_key key) {
    for (int i = 0; i < top; i++) {
        if (!is_middle_beneath(batch->model, i, top)) continue;
        hm_batch_layer *states = &batch->layers[i];
        const bool whole = fills || !states->has_gaps;
        hm_buffer *result = whole ? &states->state : states->shows_means ? &states->mean : &states->spare;
        hm_own terms;
        hm_layer_update update = update_from(batch, i, HM_UPWARD, &terms);
        update.noise = (hm_noise){hm_key_at(key, i), batch->rows.first};
        *(states->shows_means ? &update.means : &update.draws) = result;
        hm_kernel_update(&update);
        if (!whole) hm_kernel_merge(&states->state, result, &states->gaps, false);
    }
}

/* Leaves draws, or means where the layer shows those, in what was not given; and means where they are `wanted`. */
static void descend_to(hm_batch *batch, int index, bool is_given, bool wanted, hm_key key) {
    hm_batch_layer *states = &batch->layers[index];
    hm_own terms;
    hm_layer_update update = update_from(batch, index, HM_DOWNWARD, &terms);
    update.noise = (hm_noise){hm_key_at(key, index), batch->rows.first};
    update.draws = &states->spare;
    update.means = wanted ? &states->mean : NULL;
    if (!is_given) hm_buffer_fill(&states->gaps, 1);
    if (is_given && !states->has_gaps) hm_buffer_fill(&states->gaps, 0);
    if (!is_given || states->has_gaps) hm_kernel_update(&update);
    hm_kernel_merge(&states->state, &states->spare, &states->gaps, true);
    if (wanted) hm_kernel_merge(&states->mean, &states->state, &states->gaps, false);
}

/* What a row gives goes up to the top machine, and what it lacks comes down from there. */
void hm_belief_sweep(hm_batch *batch, hm_side given, int layer, hm_key key) {
    const int top = batch->model->layer_count - 1;
    if (given == HM_VISIBLE) {
        hm_ascend(batch, top, false, hm_key_at(key, 0));
        hm_own terms;
        hm_layer_update update = update_from(batch, top, HM_UPWARD, &terms);
        update.noise = (hm_noise){hm_key_at(key, 1), batch->rows.first};
        update.draws = &batch->layers[top].state;
        update.means = &batch->layers[top].mean;
        hm_kernel_update(&update);
    }
    for (int i = top - 1; i >= 0; i--) {
        const bool is_given = given == HM_VISIBLE || batch->model->layers[i].side == HM_HIDDEN;
        if (!is_given || batch->layers[i].has_gaps || i == layer)
            descend_to(batch, i, is_given, i == layer, hm_key_at(key, 2));
    }
}

void hm_belief_generate(hm_batch *top, hm_key key) {
    hm_batch *batch = top->source;
    const hm_batch_layer *drawn = &top->layers[top->model->layer_count - 1];
    const int last = batch->model->layer_count - 1;
    hm_buffer_copy(&batch->layers[last].state, &drawn->state);
    hm_buffer_copy(&batch->layers[last].mean, &drawn->mean);
    if (top->lengths.data)
        hm_buffer_copy(&batch->lengths, &top->lengths);
    else
        hm_batch_draw_lengths(batch, hm_key_at(key, 0));
    for (int i = last - 1; i >= 0; i--) descend_to(batch, i, false, true, hm_key_at(key, 1));
}

/* Adds factor * log P(the layer's states | the layers on one side), which is  own + states * fields - A. */
static void add_log_conditional(hm_batch *batch, int index, hm_direction direction, double factor, hm_totals *totals) {
    const hm_layer *layer = &batch->model->layers[index];
    hm_batch_layer *states = &batch->layers[index];
    hm_own terms;
    hm_layer_update update = update_from(batch, index, direction, &terms);
    update.base = update.own;
    update.fields = &states->fields;
    hm_kernel_update(&update);
    hm_totals_add_own(totals, layer->units->formula, &states->state, terms.terms, factor);
    if (layer->units->have_ways) hm_totals_add_ways(totals, &states->state, layer->states, factor);
    hm_totals_add_products(totals, &states->state, &states->fields, factor);
    update.known_fields = update.fields;
    update.fields = NULL;
    update.input_count = 0;
    update.tally = (hm_tally){totals, HM_NORMALISER, -factor};
    hm_kernel_update(&update);
}

/* The mean of  log P*(top's inputs) + log P(the rest | those) - log Q(middle layers | inputs). */
void hm_belief_bounds(hm_batch *top, hm_key key, hm_totals *totals, double *values) {
    hm_batch *batch = top->source;
    const hm_model *model = batch->model;
    const hm_connection *all = model->connections, *end = all + model->connection_count;
    const int last = model->layer_count - 1;
    double offset = hm_model_log_weight_offset(top->model);
    for (const hm_connection *each = all; each < end; each++)
        if (each->upper != last) offset -= hm_layer_log_volume(&model->layers[each->lower]);
    for (int64_t r = 0; r < top->rows.count; r++) values[r] = offset;
    for (int draw = 0; draw < HM_BOUND_DRAWS; draw++) {
        const double share = 1.0 / HM_BOUND_DRAWS;
        hm_ascend(batch, last, true, hm_key_at(key, draw));
        hm_batch_take_from_source(top);
        hm_batch_add_log_weight(top, HM_VISIBLE, true, share, totals);
        for (const hm_connection *each = all; each < end; each++) {
            if (each->upper != last) add_log_conditional(batch, each->lower, HM_DOWNWARD, share, totals);
            if (model->layers[each->lower].is_middle)
                add_log_conditional(batch, each->lower, HM_UPWARD, -share, totals);
        }
    }
    hm_totals_drain(totals, top->rows.count, values);
}
