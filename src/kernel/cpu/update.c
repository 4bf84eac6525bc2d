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
    const bool bits = hm_is_bits(plan->from->form);
    const bool reals = plan->from->form == HM_REALS || plan->from->columns > MOST_UNITS_IN_AN_INT32 ||
                       hm_weights_too_large_to_round(weights) ||
                       (update->unrounded && plan->from->form == HM_FRACTIONS);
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
    const bool spins = input->plan.from->form == HM_SPINS;
    if (spins) hm_cpu->sums_for_spins(table, task, sums, self->scratch);
    self->partial.sums = spins ? self->scratch : sums;
    self->partial.factor = 1 / scale;
}

static bool is_in_groups(hm_formula formula) { return formula >= HM_FORMULA_SOFTMAX; }

hm_buffer hm_scratch_new(hm_arena *arena, hm_formula formula, int64_t rows, int64_t units) {
    return hm_buffer_new(arena, HM_REALS, is_in_groups(formula) ? hm_divide_up(rows, BAND_ROWS) * BAND_ROWS : 0, units);
}

/* Units in groups wait until all panels are done. */
static void activate(const hm_layer_update *update, hm_task task, hm_partial gaps, const float *base) {
    hm_buffer *fields = update->fields ? update->fields : is_in_groups(update->formula) ? update->scratch : NULL;
    if (fields) hm_cpu->add_up(hm_at(fields, task.panel, task.first), gaps, task.rows);
    for (int offset = 0; !fields && offset < task.rows; offset += SLICE_ROWS) {
        const hm_task slice = {task.panel, task.first + offset, (int)hm_min(SLICE_ROWS, task.rows - offset)};
        hm_cpu->activate[update->formula](&(hm_activation){update, slice, hm_partial_from(gaps, offset), base});
    }
}

static void activate_groups(const hm_layer_update *update) {
    if (!is_in_groups(update->formula) || update->fields) return;
    const hm_tasks tasks = hm_tasks_of(update->rows, TILE, BAND_ROWS, update->own->columns);
    HM_FOR_EACH_TASK(task, tasks, hm_cpu->activate_groups(update, task));
}

static void scale_by_lengths(gap *self, const float *bias, const float *base, const hm_buffer *lengths, hm_task task) {
    for (int r = 0; r < task.rows; r++)
        for (int i = 0; i < TILE; i++)
            self->rows[r * TILE + i] = bias[i] * hm_by_row(lengths)[task.first + r] - base[i];
    self->partial = (hm_partial){.start = self->rows, .start_stride = TILE};
}

static void run_task(const hm_layer_update *update, hm_task task) {
    _Alignas(64) float own_gap[TILE];
    const float *bias = hm_at(update->own, task.panel, 0);
    const float *base = update->base ? hm_at(update->base, task.panel, 0) : HM_ZEROS;
    for (int i = 0; i < TILE; i++) own_gap[i] = bias[i] - base[i];
    gap sum;
    sum.partial = (hm_partial){.start = own_gap};
    if (update->known_fields)
        sum.partial = (hm_partial){.start = hm_at(update->known_fields, task.panel, task.first), .start_stride = TILE};
    else if (update->lengths && update->formula != HM_FORMULA_REPLICATED)
        scale_by_lengths(&sum, bias, base, update->lengths, task);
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
    activate_groups(update);
}

/* The shifts pass as the base, which is what they are at a beta of 1. */
void hm_kernel_update_shifted(const hm_layer_update *update, const hm_buffer *fields, const hm_buffer *shifts,
                              int64_t shift_row) {
    const hm_tasks tasks = hm_tasks_of(update->rows, fields->columns, SLICE_ROWS, 50);
    HM_FOR_EACH_TASK(task, tasks, {
        const float *shift = hm_at(shifts, task.panel, shift_row);
        activate(update, task, (hm_partial){.start = hm_at(fields, task.panel, task.first), .start_stride = TILE},
                 shift);
        for (int r = 0; is_in_groups(update->formula) && r < task.rows; r++)
            hm_cpu->add_scaled(hm_at(update->scratch, task.panel, task.first + r), shift, 1, 1, true);
    });
    activate_groups(update);
}
