/* A layer update: sum the inputs, then activate the units while their fields are still in the cache. */
#include "kernel/cpu/running.h"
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

static bool is_graded(hm_form form) { return form == HM_FRACTIONS || form == HM_REALS; }

static void prepare(hm_input *input, const hm_layer_update *update) {
    hm_plan *plan = &input->plan;
    hm_weights *weights = input->weights;
    const hm_form form = plan->from->form;
    const bool reals = plan->from->columns > MOST_UNITS_IN_AN_INT32 || hm_weights_too_large_to_round(weights) ||
                       (update->unrounded && is_graded(form));
    const bool can_keep = hm_is_bits(form) && !reals && !update->unrounded, keeps = can_keep && update->repeats;
    plan->idle = update->idle;
    hm_plan_make(plan,
                 (hm_limits){
                     .reals = reals,
                     .largest_to_round = LARGEST_ROUNDED_TERM / (weights->largest + 0x1p-20F),
                     .warm = can_keep && input->kept_version == weights->version && input->kept.rows == update->rows,
                 });
    input->reals = plan->method == HM_BY_REALS ? hm_weights_reals(weights, input->direction) : NULL;
    input->remainders = update->unrounded && !reals ? hm_weights_remainders(weights, input->direction) : NULL;
    input->uses_kept = keeps || plan->method == HM_BY_CHANGES;
    input->kept_version = keeps ? weights->version : 0;
    input->kept.rows = update->rows;
    if (keeps) hm_plan_remember(plan);
}

static void add_table(hm_running *sum, const hm_input *input, const hm_table *table, float scale, hm_task task) {
    int32_t *sums = input->uses_kept ? hm_at(&input->kept, task.panel, task.first) : sum->scratch;
    const bool spins = input->plan.from->form == HM_SPINS;
    hm_running_add(sum, task, spins ? sum->scratch : sums, 1 / scale);
    hm_cpu->sum_table(&input->plan, table, task, false, sums);
    if (spins) hm_cpu->sums_for_spins(table, task, sums, sum->scratch);
}

static void add_input(hm_running *sum, const hm_input *input, hm_task task) {
    const hm_table *rounded = &input->weights->rounded[input->direction];
    const float scale = input->weights->scale;
    if (input->reals)
        hm_cpu->sum_reals(&input->plan, input->reals, task, 1, hm_running_settle(sum, task));
    else if (is_graded(input->plan.from->form))
        hm_cpu->multiply_table(&input->plan, rounded, task, 1 / scale, hm_running_settle(sum, task));
    else
        add_table(sum, input, rounded, scale, task);
    if (input->remainders) add_table(sum, input, input->remainders, scale * FINE_STEPS, task);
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

static void scale_by_lengths(hm_running *self, const float *bias, const float *base, const hm_buffer *lengths,
                             hm_task task) {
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
    hm_running sum; /* the fields less their base */
    sum.partial = (hm_partial){.start = own_gap};
    if (update->known_fields)
        sum.partial = (hm_partial){.start = hm_at(update->known_fields, task.panel, task.first), .start_stride = TILE};
    else if (update->lengths && update->formula != HM_FORMULA_REPLICATED)
        scale_by_lengths(&sum, bias, base, update->lengths, task);
    for (int i = 0; i < update->input_count; i++) add_input(&sum, update->inputs[i], task);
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
            hm_cpu->add_scaled(hm_at(update->scratch, task.panel, task.first + r), shift, 1, 1);
    });
    activate_groups(update);
}
