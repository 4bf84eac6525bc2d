#include "kernel/cpu/pairs.h"

#include <string.h>

/* Reals are in deviations. Up to this size, rounding moves them by under a thirtieth of one. */
static const float LARGEST_TO_ROUND = 128;

static void add_stack(hm_arena *arena, hm_pairs *pairs, hm_phase first, int16_t sign, hm_phase second) {
    hm_stack *stack = &pairs->stacks[pairs->stack_count++];
    *stack = (hm_stack){.phases = {first, second}, .phase_count = second.lower ? 2 : 1, .first_sign = sign};
    int64_t rows = 0;
    for (int i = 0; i < stack->phase_count; i++) rows += hm_max(1, hm_tiles(stack->phases[i].lower->capacity)) * TILE;
    stack->by_unit = hm_buffer_new(arena, first.lower->form, hm_tiles(first.lower->columns) * TILE, rows);
    stack->by_unit.rows = first.lower->columns;
    stack->means = hm_table_new(arena, rows, first.upper->columns);
    stack->reals = hm_buffer_new(arena, HM_REALS, pairs->form == HM_REALS ? rows : 0, first.upper->columns);
    stack->plan = hm_plan_new(arena, &stack->by_unit);
}

hm_form hm_pairs_form(hm_phase phase) {
    return phase.lower->form == HM_REALS || phase.upper->form == HM_REALS ? HM_REALS : HM_SUMS;
}

hm_pairs *hm_pairs_new(hm_arena *arena, hm_phase plus, hm_phase minus) {
    hm_pairs *pairs = HM_NEW(arena, hm_pairs, 1);
    if (!pairs) return NULL;
    pairs->form = hm_pairs_form(plus);
    const bool apart = minus.lower && minus.lower->form != plus.lower->form;
    add_stack(arena, pairs, plus, 1, apart ? (hm_phase){0} : minus);
    if (apart) add_stack(arena, pairs, minus, -1, (hm_phase){0});
    return pairs;
}

/* `rows` rows of one panel of states, and zeros after them, transposed into a whole tile. */
static void transpose_states(hm_form form, const void *from, int rows, void *to) {
    _Alignas(64) float padded[TILE * TILE];
    if (rows < TILE || hm_is_bits(form)) {
        void *tile = hm_is_bits(form) ? to : padded;
        memcpy(tile, from, rows * hm_row_bytes(form));
        memset((char *)tile + rows * hm_row_bytes(form), 0, (TILE - rows) * hm_row_bytes(form));
        from = tile;
    }
    if (hm_is_bits(form))
        hm_cpu->transpose_bits(to);
    else if (form == HM_REALS)
        hm_cpu->transpose_reals(to, from, TILE, TILE);
    else
        hm_cpu->transpose_tile(to, from);
}

static void take_upper_tile(hm_stack *stack, const hm_buffer *tile, int64_t panel, int64_t row_tile, int16_t sign) {
    int16_t *means = hm_table_tile(&stack->means, panel, row_tile);
    if (stack->plan.method == HM_BY_REALS)
        hm_cpu->copy_as_reals(hm_at(&stack->reals, panel, row_tile * TILE), tile, panel, sign);
    else if (tile->form == HM_REALS)
        hm_cpu->round_tile(means, hm_at(tile, panel, 0), (int)tile->rows, stack->scale * (float)sign, false);
    else
        hm_cpu->copy_fractions(means, hm_at(tile, panel, 0), (int)tile->rows, sign);
}

/* Gathers one panel of one side of the connection. */
static void gather_panel(hm_stack *stack, bool upper, int64_t panel) {
    for (int64_t i = 0, row_tile = 0; i < stack->phase_count; i++) {
        const hm_buffer *states = upper ? stack->phases[i].upper : stack->phases[i].lower;
        for (int64_t first = 0; first < hm_max(1, states->capacity); first += TILE, row_tile++) {
            const hm_buffer tile =
                hm_buffer_rows(states, (hm_range){first, hm_max(0, hm_min(TILE, states->rows - first))});
            if (upper)
                take_upper_tile(stack, &tile, panel, row_tile, (int16_t)(i == 0 ? stack->first_sign : -1));
            else
                transpose_states(tile.form, hm_at(&tile, panel, 0), (int)tile.rows,
                                 hm_at(&stack->by_unit, row_tile, panel * TILE));
        }
    }
}

static void gather_side(hm_stack *stack, bool upper) {
    const int64_t columns = upper ? stack->means.columns : stack->by_unit.rows;
    const hm_tasks tasks = hm_tasks_of(1, columns, 1, 6 * stack->by_unit.columns);
    HM_FOR_EACH_TASK(task, tasks, gather_panel(stack, upper, task.panel));
}

/* What the table's largest entry is to stand for; not finite if any upper state is not. */
static float upper_range(const hm_stack *stack) {
    if (stack->phases->upper->form != HM_REALS) return 1;
    uint32_t bits = 0;
    for (const hm_phase *phase = stack->phases; phase < stack->phases + stack->phase_count; phase++)
        for (int64_t panel = 0; panel < hm_tiles(phase->upper->columns); panel++)
            bits = (uint32_t)hm_max(bits, hm_cpu->largest(hm_at(phase->upper, panel, 0), phase->upper->rows));
    float largest = 0;
    memcpy(&largest, &bits, sizeof bits);
    return largest + 0x1p-60F;
}

void hm_pairs_gather(hm_pairs *pairs) {
    for (hm_stack *stack = pairs->stacks; stack < pairs->stacks + pairs->stack_count; stack++) {
        const float range = upper_range(stack);
        stack->scale = HM_ONE / range;
        gather_side(stack, false);
        hm_plan_make(&stack->plan, (hm_limits){.reals = !(range <= LARGEST_TO_ROUND),
                                               .largest_to_round = LARGEST_TO_ROUND,
                                               .any_split = pairs->form == HM_SUMS});
        gather_side(stack, true);
    }
}

static void sum_stack(const hm_stack *stack, hm_task task, bool adds, int32_t *sums) {
    hm_cpu->sum_table(&stack->plan, &stack->means, task, adds, sums);
    if (stack->by_unit.form == HM_SPINS) /* as both phases then are */
        hm_cpu->sums_for_spins(&stack->means, task, sums, sums);
}

static void sum_stacks(const hm_pairs *pairs, hm_task task, int32_t *sums) {
    for (int i = 0; i < pairs->stack_count; i++) sum_stack(&pairs->stacks[i], task, i > 0, sums);
}

static void add_as_reals(const hm_stack *stack, hm_task task, float factor, hm_running *sum) {
    if (stack->plan.method == HM_BY_REALS) {
        hm_cpu->sum_reals(&stack->plan, &stack->reals, task, factor, hm_running_settle(sum, task));
    } else if (stack->plan.method == HM_BY_PRODUCTS) {
        hm_cpu->multiply_table(&stack->plan, &stack->means, task, factor / stack->scale, hm_running_settle(sum, task));
    } else {
        hm_running_add(sum, task, sum->scratch, factor / stack->scale);
        sum_stack(stack, task, false, sum->scratch);
    }
}

void hm_pairs_add(const hm_pairs *pairs, hm_task task, float factor, hm_running *sum) {
    if (pairs->form == HM_REALS) {
        for (int i = 0; i < pairs->stack_count; i++) add_as_reals(&pairs->stacks[i], task, factor, sum);
        return;
    }
    hm_running_add(sum, task, sum->scratch, factor);
    sum_stacks(pairs, task, sum->scratch);
}

static void expand_reals(const hm_pairs *pairs, hm_task task, float *out) {
    hm_running sum;
    sum.partial = (hm_partial){.start = HM_ZEROS};
    hm_pairs_add(pairs, task, 1, &sum);
    hm_cpu->add_up(out, sum.partial, task.rows);
}

void hm_pairs_expand(const hm_pairs *pairs, hm_buffer *sums) {
    const hm_tasks tasks = hm_tasks_of(sums->rows, sums->columns, TILE, 10 + 15 * pairs->stacks->plan.tiles);
    HM_FOR_EACH_TASK(task, tasks, {
        if (pairs->form == HM_REALS)
            expand_reals(pairs, task, hm_at(sums, task.panel, task.first));
        else
            sum_stacks(pairs, task, hm_at(sums, task.panel, task.first));
    });
}
