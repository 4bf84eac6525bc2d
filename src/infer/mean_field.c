#include "infer/mean_field.h"

#include "kernel/relaxation.h"

/* Of a mean. The first is two steps of a fraction. */
static const float TOLERANCES[] = {[HM_ROUGH] = 1e-3F, [HM_PRECISE] = 1e-4F};
static const int64_t USUAL_PASSES[] = {[HM_ROUGH] = 10, [HM_PRECISE] = 200};

enum { FILLING_PASSES = 5 };

typedef struct {
    bool moves;
    hm_buffer shown;   /* the means, as the neighbours see them */
    hm_buffer guess;   /* where the first pass took them */
    hm_buffer next;    /* where they are going */
    hm_buffer clamped; /* the fields from the inputs and the bias, less the bias */
    /* From the layers that do not move, then from others below, then from those above, then its own. */
    hm_input **inputs;
    int from_inputs, from_below, from_above, from_all; /* where each kind ends */
    /* With a recognition model: */
    hm_input **first_inputs; /* those from layers that move, then all of that model's */
    int first_count;
    hm_buffer first_bias;
} field_layer;

struct hm_mean_field {
    field_layer *layers;
    hm_settling *settling;
    hm_effort effort;
    int64_t passes;
    const hm_model *recognition; /* or NULL */
};

static void add_input(hm_arena *arena, field_layer *to, const hm_connection *connection, hm_direction direction,
                      const hm_buffer *from) {
    to->inputs[to->from_all++] = connection->type->input_new(arena, connection->weights, direction, from);
}

static void join(hm_arena *arena, hm_mean_field *self, const hm_batch *batch, int index) {
    const hm_model *model = batch->model;
    const hm_connection *all = model->connections, *end = all + model->connection_count;
    field_layer *layer = &self->layers[index];
    for (const hm_connection *each = all; each < end; each++)
        if (each->upper == index && !self->layers[each->lower].moves)
            layer->inputs[layer->from_all++] = batch->upward[each - all];
    layer->from_inputs = layer->from_all;
    for (const hm_connection *each = all; each < end; each++)
        if (each->upper == index && !hm_is_lateral(each) && self->layers[each->lower].moves)
            add_input(arena, layer, each, HM_UPWARD, &self->layers[each->lower].shown);
    layer->from_below = layer->from_all;
    for (const hm_connection *each = all; each < end; each++)
        if (each->lower == index && !hm_is_lateral(each))
            add_input(arena, layer, each, HM_DOWNWARD, &self->layers[each->upper].shown);
    layer->from_above = layer->from_all;
    if (model->layers[index].lateral) add_input(arena, layer, hm_model_lateral(model, index), HM_UPWARD, &layer->shown);
}

static void join_recognition(hm_arena *arena, hm_mean_field *self, const hm_batch *batch, int index) {
    const hm_model *model = batch->model->recognition;
    field_layer *layer = &self->layers[index];
    layer->first_bias = hm_buffer_new(arena, HM_REALS, 1, layer->shown.columns);
    layer->first_inputs = HM_NEW(arena, hm_input *, (2 * model->connection_count));
    if (arena->failed) return;
    for (int i = layer->from_inputs; i < layer->from_all; i++)
        layer->first_inputs[layer->first_count++] = layer->inputs[i];
    for (const hm_connection *each = model->connections; each < model->connections + model->connection_count; each++) {
        const bool is_input = model->layers[each->lower].side == HM_VISIBLE;
        const hm_buffer *from = is_input ? &batch->layers[each->lower].state : &self->layers[each->lower].shown;
        if (each->upper == index)
            layer->first_inputs[layer->first_count++] = each->type->input_new(arena, each->weights, HM_UPWARD, from);
    }
}

const hm_buffer *hm_mean_field_guess(const hm_mean_field *self, int layer) { return &self->layers[layer].guess; }

static hm_mean_field *mean_field_new(hm_arena *arena, const hm_batch *batch, hm_effort effort, int64_t passes,
                                     bool fills) {
    const hm_model *model = batch->model;
    hm_mean_field *self = HM_NEW(arena, hm_mean_field, 1);
    field_layer *layers = HM_NEW(arena, field_layer, model->layer_count);
    if (arena->failed) return NULL;
    const int64_t rows = batch->rows.count;
    *self = (hm_mean_field){layers, hm_settling_new(arena, rows), effort, passes, fills ? NULL : model->recognition};
    for (int i = 0; i < model->layer_count; i++) {
        const hm_layer *layer = &model->layers[i];
        if (layer->side != HM_HIDDEN && !(fills && batch->layers[i].has_gaps)) continue;
        const hm_form form = effort == HM_ROUGH && hm_is_bits(layer->units->form) ? HM_FRACTIONS : HM_REALS;
        layers[i] = (field_layer){true,
                                  hm_buffer_new(arena, form, rows, layer->size),
                                  hm_buffer_new(arena, form, rows, layer->size),
                                  hm_buffer_new(arena, form, rows, layer->size),
                                  hm_buffer_new(arena, HM_REALS, rows, layer->size),
                                  .inputs = HM_NEW(arena, hm_input *, model->connection_count)};
    }
    for (int i = 0; !arena->failed && i < model->layer_count; i++)
        if (layers[i].moves) join(arena, self, batch, i);
    for (int i = 0; self->recognition && !arena->failed && i < model->layer_count; i++)
        if (model->layers[i].side == HM_HIDDEN) join_recognition(arena, self, batch, i);
    return self;
}

hm_mean_field *hm_mean_field_new(hm_arena *arena, const hm_batch *batch, hm_effort effort, int64_t passes) {
    if (hm_model_has_free_energy(batch->model)) return NULL;
    return mean_field_new(arena, batch, effort, passes ? passes : USUAL_PASSES[effort], false);
}

hm_mean_field *hm_filler_new(hm_arena *arena, const hm_batch *batch) {
    for (int i = 0; i < batch->model->layer_count; i++)
        if (batch->layers[i].has_gaps) return mean_field_new(arena, batch, HM_ROUGH, FILLING_PASSES, true);
    return NULL;
}

static hm_layer_update update_from(hm_mean_field *self, hm_batch *batch, int index, int first, int end) {
    field_layer *layer = &self->layers[index];
    hm_layer_update update = hm_batch_plain_update(batch, index);
    const bool doubled = batch->model->layers[index].doubled;
    update.base = doubled ? NULL : update.own;
    update.beta = doubled ? 2 : 1;
    update.inputs = layer->inputs + first;
    update.input_count = end - first;
    update.unrounded = self->effort == HM_PRECISE;
    if (first > 0) update.known_fields = &layer->clamped;
    return update;
}

/* Hidden layers and gaps start as they are on average. The usual doubled upward pass suits only a model that was not
 * centred: in one that was, it throws the fields off by the weights times the means. */
static void start_typical(hm_mean_field *self, hm_batch *batch, int index) {
    field_layer *layer = &self->layers[index];
    const hm_layer *units = &batch->model->layers[index];
    const hm_batch_layer *states = &batch->layers[index];
    hm_layer_update update = hm_batch_plain_update(batch, index);
    if (units->data_mean.data) update.own = units->independent.terms;
    update.means = &layer->clamped;
    if (units->typical.data)
        update = (hm_layer_update){.rows = update.rows, .own = &units->typical, .fields = &layer->clamped};
    hm_kernel_update(&update);
    const bool is_input = units->side == HM_VISIBLE;
    if (is_input) hm_kernel_relax(&layer->shown, &states->state, 1, NULL, NULL);
    hm_kernel_relax(&layer->shown, &layer->clamped, 1, is_input ? &states->gaps : NULL, NULL);
}

static void guess(hm_mean_field *self, hm_batch *batch, int index) {
    field_layer *layer = &self->layers[index];
    hm_layer_update update = update_from(self, batch, index, 0, layer->from_inputs);
    update.fields = &layer->clamped;
    if (layer->from_inputs) hm_kernel_update(&update);
    update = update_from(self, batch, index, layer->from_inputs, layer->from_all);
    update.means = &layer->guess;
    hm_own own = batch->model->layers[index].own;
    if (self->recognition) {
        hm_kernel_blend(&layer->first_bias, 0, own.terms, 1);
        hm_kernel_blend(&layer->first_bias, 1, self->recognition->layers[index].own.terms, 1);
        own.terms[0] = layer->first_bias;
        update.own = update.base = own.terms;
        update.inputs = layer->first_inputs;
        update.input_count = layer->first_count;
    }
    hm_kernel_update(&update);
    hm_buffer_copy(&layer->shown, &layer->guess);
}

static void find_next(hm_mean_field *self, hm_batch *batch, int index, hm_tally tally, const hm_buffer *idle) {
    field_layer *layer = &self->layers[index];
    hm_layer_update update = update_from(self, batch, index, layer->from_inputs, layer->from_all);
    update.means = &layer->next;
    update.tally = tally;
    update.idle = idle;
    hm_kernel_update(&update);
}

/* Units that are joined to each other all move at once, and would swing to and fro unless their steps were ever
 * shorter. */
static void settle(hm_mean_field *self, hm_batch *batch) {
    const hm_model *model = batch->model;
    for (int i = 0; i < model->layer_count; i++) {
        field_layer *layer = &self->layers[i];
        layer->shown.rows = layer->next.rows = layer->clamped.rows = batch->rows.count;
        layer->guess.rows = batch->rows.count;
        if (layer->moves) start_typical(self, batch, i);
    }
    for (int i = 0; i < model->layer_count; i++)
        if (model->layers[i].side == HM_HIDDEN) guess(self, batch, i);
    hm_settling_start(self->settling, batch->rows.count);
    for (int64_t pass = 0; pass < self->passes - 1; pass++) {
        for (int i = 0; i < model->layer_count; i++) {
            if (!self->layers[i].moves) continue;
            find_next(self, batch, i, (hm_tally){0}, hm_settling_idle(self->settling));
            hm_kernel_relax(&self->layers[i].shown, &self->layers[i].next,
                            model->layers[i].lateral ? 10 / (20 + (float)pass) : 1,
                            model->layers[i].side == HM_VISIBLE ? &batch->layers[i].gaps : NULL, self->settling);
        }
        if (hm_settling_judge(self->settling, TOLERANCES[self->effort])) return;
    }
}

static void finish(hm_mean_field *self, hm_batch *batch, const hm_pass *last) {
    for (int i = 0; i < batch->model->layer_count; i++) {
        if (batch->model->layers[i].side != HM_HIDDEN) continue;
        field_layer *layer = &self->layers[i];
        hm_batch_layer *states = &batch->layers[i];
        hm_layer_update update = update_from(self, batch, i, layer->from_inputs, layer->from_all);
        update.means = &states->mean;
        update.moments = states->moments->data ? states->moments : NULL;
        update.draws = last->draws ? &states->state : NULL;
        update.noise = (hm_noise){hm_key_at(last->key, i), batch->rows.first};
        hm_kernel_update(&update);
        const bool shows_mean = layer->shown.form == states->mean.form;
        if (!shows_mean) find_next(self, batch, i, (hm_tally){0}, NULL);
        hm_kernel_relax(&layer->shown, shows_mean ? &states->mean : &layer->next, 1, NULL, NULL);
    }
}

void hm_infer_hidden(hm_batch *batch, hm_mean_field *self, const hm_pass *last) {
    if (!self) {
        hm_batch_update(batch, HM_HIDDEN, last);
        return;
    }
    settle(self, batch);
    finish(self, batch, last);
}

/* The bound is the entropy less the mean energy. For units whose inputs are I and means m, the entropy less the mean of
 * their own energy is  A(I) - m I.  What came from below is final, and cancels those connections' energy. */
static void add_bound(hm_mean_field *self, hm_batch *batch, int index, hm_totals *totals) {
    field_layer *layer = &self->layers[index];
    const hm_layer *units = &batch->model->layers[index];
    find_next(self, batch, index, (hm_tally){totals, HM_NORMALISER, 1}, NULL);
    const hm_coupling unsettled = {units, layer->inputs + layer->from_below, layer->from_all - layer->from_below,
                                   &batch->layers[index].fields, .unrounded = self->effort == HM_PRECISE};
    if (unsettled.count) hm_add_coupling(&unsettled, &layer->next, -1, totals);
    hm_kernel_relax(&layer->shown, &layer->next, 1, NULL, NULL);
    const hm_coupling lateral = {units, layer->inputs + layer->from_above, 1, &batch->layers[index].fields,
                                 .unrounded = self->effort == HM_PRECISE};
    if (units->lateral) hm_add_coupling(&lateral, &layer->shown, 0.5, totals);
}

void hm_weigh_inputs(hm_batch *batch, hm_mean_field *self, const hm_pass *last, hm_totals *totals, double *values) {
    if (!self) {
        hm_batch_log_weights(batch, totals, values);
        if (last) hm_batch_update(batch, HM_HIDDEN, last);
        return;
    }
    const double offset = hm_model_log_weight_offset(batch->model);
    for (int64_t r = 0; r < batch->rows.count; r++) values[r] = offset;
    settle(self, batch);
    hm_batch_add_own_terms(batch, HM_VISIBLE, NULL, 1, totals);
    hm_batch_add_inner(batch, HM_VISIBLE, self->effort == HM_PRECISE, 1, totals);
    for (int i = 0; i < batch->model->layer_count; i++)
        if (batch->model->layers[i].side == HM_HIDDEN) add_bound(self, batch, i, totals);
    hm_totals_drain(totals, batch->rows.count, values);
    if (last) finish(self, batch, last);
}
