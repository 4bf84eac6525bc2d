/* A layer update: sum the inputs, then activate the units while their fields are still in the cache. */
#include "kernel/cpu/routines.h"
#include "kernel/cpu/weights.h"

enum { MOST_UNITS_IN_AN_INT32 = INT32_MAX / HM_ONE };

struct hm_input {
    hm_weights *weights;
    hm_direction direction;
    hm_plan plan;
    hm_buffer kept; /* the sums of plan.previous, if `kept_version` is the weights' */
    uint64_t kept_version;
    /* For the update under way: */
    const hm_buffer *reals;     /* read in place of the tables, unless NULL */
    const hm_table *remainders; /* read as well as the rounded table, unless NULL */
    bool uses_kept;
};

hm_input *hm_input_new(hm_arena *arena, hm_weights *weights, hm_direction direction, const hm_buffer *from) {
    hm_input *input = HM_NEW(arena, hm_input, 1);
    if (!input || !weights) return NULL;
    *input = (hm_input){.weights = weights, .direction = direction, .plan = hm_plan_new(arena, from)};
    input->kept = hm_buffer_new(arena, HM_SUMS, from->capacity, weights->rounded[direction].columns);
    return input;
}

static void prepare(hm_input *input, const hm_layer_update *update) {
    hm_plan *plan = &input->plan;
    hm_weights *weights = input->weights;
    const bool bits = plan->from->form == HM_BITS;
    const bool reals = plan->from->form == HM_REALS || plan->from->columns > MOST_UNITS_IN_AN_INT32 ||
                       hm_weights_too_large_to_round(weights) || (update->unrounded && !bits);
    const bool can_keep = bits && !reals && !update->unrounded, keeps = can_keep && update->repeats;
    input->reals = reals ? hm_weights_reals(weights, input->direction) : NULL;
    input->remainders = update->unrounded && !reals ? hm_weights_remainders(weights, input->direction) : NULL;
    hm_plan_make(plan, reals, can_keep && input->kept_version == weights->version && input->kept.rows == update->rows);
    input->uses_kept = keeps || plan->method == HM_BY_CHANGES;
    input->kept_version = keeps ? weights->version : 0;
    input->kept.rows = update->rows;
    if (keeps) hm_plan_remember(plan);
}

/* A task's fields less their base, as  start + factor * sums. The last sums are left to the activation, which then
 * reads them only once. */
typedef struct {
    _Alignas(64) float rows[CHUNK_ROWS * TILE];
    _Alignas(64) int32_t scratch[CHUNK_ROWS * TILE];
    hm_partial partial;
} gap;

/* Moves all that is known so far into `rows`. */
static void settle(gap *self, int rows) {
    hm_cpu->add_up(self->rows, self->partial, rows);
    self->partial = (hm_partial){.start = self->rows, .start_stride = TILE};
}

static void add_table(gap *self, const hm_input *input, const hm_table *table, float scale, hm_task task) {
    if (self->partial.sums) settle(self, task.rows);
    int32_t *sums = input->uses_kept ? hm_at(&input->kept, task.panel, task.first) : self->scratch;
    hm_cpu->sum_table(&input->plan, table, task, false, sums);
    self->partial.sums = sums;
    self->partial.factor = 1 / scale;
}

static void activate(const hm_layer_update *update, hm_task task, hm_partial gaps, const float *base) {
    for (int offset = 0; offset < task.rows; offset += SLICE_ROWS) {
        const hm_task slice = {task.panel, task.first + offset, (int)hm_min(SLICE_ROWS, task.rows - offset)};
        hm_cpu->activate[update->formula](&(hm_activation){update, slice, hm_partial_from(gaps, offset), base});
    }
}

static void run_task(const hm_layer_update *update, hm_task task) {
    _Alignas(64) float own_gap[TILE];
    const float *bias = hm_at(update->own, task.panel, 0);
    const float *base = update->base ? hm_at(update->base, task.panel, 0) : HM_ZEROS;
    for (int i = 0; i < TILE; i++) own_gap[i] = bias[i] - base[i];
    gap sum;
    sum.partial = (hm_partial){.start = own_gap};
    for (int i = 0; i < update->input_count; i++) {
        const hm_input *input = update->inputs[i];
        const float scale = input->weights->scale;
        if (input->reals) {
            settle(&sum, task.rows);
            hm_cpu->sum_reals(&input->plan, input->reals, task, sum.rows);
            continue;
        }
        add_table(&sum, input, &input->weights->rounded[input->direction], scale, task);
        if (input->remainders) add_table(&sum, input, input->remainders, scale * FINE_STEPS, task);
    }
    if (update->fields)
        hm_cpu->add_up(hm_at(update->fields, task.panel, task.first), sum.partial, task.rows);
    else
        activate(update, task, sum.partial, base);
}

void hm_kernel_update(const hm_layer_update *update) {
    int64_t cost = 60;
    for (int i = 0; i < update->input_count; i++) {
        prepare(update->inputs[i], update);
        cost += 15 * update->inputs[i]->plan.tiles;
    }
    const hm_tasks tasks = hm_tasks_of(update->rows, update->own->columns, BAND_ROWS, cost);
    HM_FOR_EACH_TASK(task, tasks, run_task(update, task));
}

void hm_kernel_sum_out(hm_formula formula, const hm_buffer *terms, const hm_buffer *fields, const hm_buffer *shifts,
                       int64_t shift_row, hm_totals *totals) {
    const hm_layer_update update = {formula, fields->rows, .own = terms, .beta = 1,
                                    .tally = {totals, HM_NORMALISER, 1}};
    const hm_tasks tasks = hm_tasks_of(fields->rows, fields->columns, SLICE_ROWS, 50);
    HM_FOR_EACH_TASK(task, tasks, {
        activate(&update, task, (hm_partial){.start = hm_at(fields, task.panel, task.first), .start_stride = TILE},
                 hm_at(shifts, task.panel, shift_row));
    });
}
