/* A layer update: sum the inputs, then activate the units while their fields are still in the cache. */
#include <string.h>

#include "kernel/cpu/routines.h"
#include "kernel/cpu/weights.h"

struct hm_input {
    hm_weights *weights;
    hm_direction direction;
    hm_plan plan;
    const hm_buffer *unrounded; /* the matrix that this update reads, or NULL for the rounded table */
    hm_buffer sums;             /* of plan.previous, if `kept_version` is the weights' */
    uint64_t kept_version;
    bool uses_kept; /* this update sums into `sums`, not into a thread's scratch */
};

hm_input *hm_input_new(hm_arena *arena, hm_weights *weights, hm_direction direction, const hm_buffer *from) {
    hm_input *input = HM_NEW(arena, hm_input, 1);
    if (!input || !weights) return NULL;
    const int64_t units = direction == HM_UPWARD ? weights->matrix.columns : weights->matrix.rows;
    *input = (hm_input){.weights = weights, .direction = direction, .plan = hm_plan_new(arena, from)};
    input->sums = hm_buffer_new(arena, HM_SUMS, from->capacity, units);
    return input;
}

static void prepare(hm_input *input, const hm_layer_update *update) {
    hm_plan *plan = &input->plan;
    const hm_weights *weights = input->weights;
    const bool unrounded = update->unrounded || plan->from->form == HM_REALS || hm_weights_too_large_to_round(weights);
    input->unrounded = unrounded ? hm_weights_unrounded(input->weights, input->direction) : NULL;
    hm_plan_make(plan, unrounded, input->kept_version == weights->version && input->sums.rows == update->rows);
    const bool keeps = update->repeats && !unrounded && plan->from->form == HM_BITS;
    /* A thread has scratch for one input only. */
    input->uses_kept = keeps || plan->method == HM_BY_CHANGES || input != update->inputs[0];
    input->kept_version = keeps ? weights->version : 0;
    input->sums.rows = update->rows;
    if (keeps) hm_plan_remember(plan);
}

/* Where the sums of a task's rows are, from its row `offset` on. */
static int32_t *sums_at(const hm_input *input, hm_task task, int offset, int32_t *scratch) {
    return input->uses_kept ? hm_at(&input->sums, task.panel, task.first + offset) : scratch + offset * TILE;
}

static void fill_rows(float *rows, const float *row, int count) {
    for (int r = 0; r < count; r++) memcpy(rows + r * TILE, row, TILE * sizeof *row);
}

static void run_task(const hm_layer_update *update, hm_task task) {
    _Alignas(64) static const float zeros[TILE];
    _Alignas(64) int32_t scratch[CHUNK_ROWS * TILE];
    _Alignas(64) float gap[SLICE_ROWS * TILE], own_gap[TILE];
    const float *bias = hm_at(update->bias, task.panel, 0);
    const float *base = update->base ? hm_at(update->base, task.panel, 0) : zeros;
    for (int i = 0; i < TILE; i++) own_gap[i] = bias[i] - base[i];

    for (int i = 0; i < update->input_count; i++) {
        const hm_input *input = update->inputs[i];
        if (input->unrounded) continue;
        hm_cpu->sum_table(&input->plan, &input->weights->rounded[input->direction], task,
                          sums_at(input, task, 0, scratch));
    }
    for (int offset = 0; offset < task.rows; offset += SLICE_ROWS) {
        const hm_task slice = {task.panel, task.first + offset, (int)hm_min(SLICE_ROWS, task.rows - offset)};
        if (update->input_count == 0 || update->inputs[0]->unrounded) fill_rows(gap, own_gap, slice.rows);
        for (int i = 0; i < update->input_count; i++) {
            const hm_input *input = update->inputs[i];
            if (input->unrounded)
                hm_cpu->sum_reals(&input->plan, input->unrounded, slice, gap);
            else
                hm_cpu->add_sums(gap, i == 0 ? own_gap : NULL, sums_at(input, task, offset, scratch),
                                 1 / input->weights->scale, slice.rows);
        }
        hm_cpu->activate[update->formula](&(hm_activation){update, slice, gap, base});
    }
}

void hm_kernel_update(const hm_layer_update *update) {
    int64_t cost = 60;
    for (int i = 0; i < update->input_count; i++) {
        prepare(update->inputs[i], update);
        cost += 15 * update->inputs[i]->plan.tiles;
    }
    const hm_tasks tasks = hm_tasks_of(update->rows, update->bias->columns, BAND_ROWS, cost);
    HM_SHARE(tasks)
    for (int64_t i = 0; i < tasks.count; i++) run_task(update, hm_task_at(&tasks, i));
}
