#include "kernel/cpu/pairs.h"

#include <string.h>

#include "kernel/cpu/routines.h"

static void add_stack(hm_arena *arena, hm_pairs *pairs, hm_phase first, int16_t sign, hm_phase second) {
    hm_stack *stack = &pairs->stacks[pairs->stack_count++];
    *stack = (hm_stack){.phases = {first, second}, .phase_count = second.lower ? 2 : 1, .first_sign = sign};
    int64_t rows = 0;
    for (int i = 0; i < stack->phase_count; i++) rows += hm_max(1, hm_tiles(stack->phases[i].lower->capacity)) * TILE;
    stack->by_unit = hm_buffer_new(arena, first.lower->form, hm_tiles(first.lower->columns) * TILE, rows);
    stack->by_unit.rows = first.lower->columns;
    stack->means = hm_table_new(arena, rows, first.upper->columns);
    stack->plan = hm_plan_new(arena, &stack->by_unit);
}

static hm_buffer as_reals(hm_arena *arena, const hm_buffer *states, float sign) {
    if (states->form == HM_REALS && sign > 0) return *states;
    return hm_buffer_new(arena, HM_REALS, states->capacity, states->columns);
}

static void add_real_phase(hm_arena *arena, hm_pairs *pairs, hm_phase phase, float sign) {
    const hm_buffer lower = phase.lower->form == HM_BITS ? *phase.lower : as_reals(arena, phase.lower, 1);
    pairs->reals[pairs->real_count++] = (hm_real_phase){phase, sign, lower, as_reals(arena, phase.upper, sign)};
}

hm_form hm_pairs_form(hm_phase phase) {
    return phase.lower->form == HM_REALS || phase.upper->form == HM_REALS ? HM_REALS : HM_SUMS;
}

hm_pairs *hm_pairs_new(hm_arena *arena, hm_phase plus, hm_phase minus) {
    hm_pairs *pairs = HM_NEW(arena, hm_pairs, 1);
    if (!pairs) return NULL;
    if (hm_pairs_form(plus) == HM_REALS) {
        add_real_phase(arena, pairs, plus, 1);
        if (minus.lower) add_real_phase(arena, pairs, minus, -1);
        return pairs;
    }
    const bool apart = minus.lower && minus.lower->form != plus.lower->form;
    add_stack(arena, pairs, plus, 1, apart ? (hm_phase){0} : minus);
    if (apart) add_stack(arena, pairs, minus, -1, (hm_phase){0});
    return pairs;
}

/* `rows` rows of one panel of states, and zeros after them, transposed into a whole tile. */
static void transpose_states(hm_form form, const void *from, int rows, void *to) {
    _Alignas(64) int16_t padded[TILE * TILE];
    void *tile = hm_is_bits(form) ? to : padded;
    memcpy(tile, from, rows * hm_row_bytes(form));
    memset((char *)tile + rows * hm_row_bytes(form), 0, (TILE - rows) * hm_row_bytes(form));
    if (hm_is_bits(form))
        hm_cpu->transpose_bits(to);
    else
        hm_cpu->transpose_tile(to, padded);
}

/* Gathers one panel of one side of the connection. */
static void gather_panel(hm_stack *stack, bool upper, int64_t panel) {
    for (int64_t i = 0, row_tile = 0; i < stack->phase_count; i++) {
        const hm_buffer *states = upper ? stack->phases[i].upper : stack->phases[i].lower;
        for (int64_t first = 0; first < hm_max(1, states->capacity); first += TILE, row_tile++) {
            const int rows = (int)hm_max(0, hm_min(TILE, states->rows - first));
            const void *from = hm_at(states, panel, first);
            if (upper)
                hm_cpu->copy_fractions(hm_table_tile(&stack->means, panel, row_tile), from, rows,
                                       (int16_t)(i == 0 ? stack->first_sign : -1));
            else
                transpose_states(states->form, from, rows, hm_at(&stack->by_unit, row_tile, panel * TILE));
        }
    }
}

static void gather_reals(hm_buffer *reals, const hm_buffer *states, float sign) {
    reals->rows = states->rows;
    if (reals->data == states->data) return;
    const hm_tasks tasks = hm_tasks_of(1, states->columns, 1, 10 * states->rows);
    HM_FOR_EACH_TASK(task, tasks, hm_cpu->copy_as_reals(hm_at(reals, task.panel, 0), states, task.panel, sign));
}

void hm_pairs_gather(hm_pairs *pairs) {
    for (hm_real_phase *each = pairs->reals; each < pairs->reals + pairs->real_count; each++) {
        gather_reals(&each->lower, each->phase.lower, 1);
        gather_reals(&each->upper, each->phase.upper, each->sign);
    }
    for (hm_stack *stack = pairs->stacks; stack < pairs->stacks + pairs->stack_count; stack++) {
        for (int upper = 0; upper < 2; upper++) {
            const int64_t columns = upper ? stack->means.columns : stack->by_unit.rows;
            const hm_tasks tasks = hm_tasks_of(1, columns, 1, 6 * stack->by_unit.columns);
            HM_FOR_EACH_TASK(task, tasks, gather_panel(stack, upper, task.panel));
        }
        hm_plan_make(&stack->plan, false, false);
    }
}

void hm_pairs_sum(const hm_pairs *pairs, hm_task task, int32_t *sums) {
    for (int i = 0; i < pairs->stack_count; i++)
        hm_cpu->sum_table(&pairs->stacks[i].plan, &pairs->stacks[i].means, task, i > 0, sums);
    if (pairs->stack_count && pairs->stacks->by_unit.form == HM_SPINS) /* as both phases then are */
        hm_cpu->sums_for_spins(&pairs->stacks->means, task, sums, sums);
}

void hm_pairs_add_reals(const hm_pairs *pairs, hm_task task, float *sums) {
    for (int i = 0; i < pairs->real_count; i++)
        hm_cpu->sum_outer(&pairs->reals[i].lower, &pairs->reals[i].upper, task, sums);
}

void hm_pairs_expand(const hm_pairs *pairs, hm_buffer *sums) {
    const int64_t cost = pairs->real_count ? 4 * pairs->reals[0].lower.rows : 15 * pairs->stacks[0].plan.tiles;
    const hm_tasks tasks = hm_tasks_of(sums->rows, sums->columns, TILE, 10 + cost);
    HM_FOR_EACH_TASK(task, tasks, {
        void *part = hm_at(sums, task.panel, task.first);
        if (pairs->real_count) memset(part, 0, task.rows * hm_row_bytes(HM_REALS));
        hm_pairs_add_reals(pairs, task, part);
        hm_pairs_sum(pairs, task, part);
    });
}
