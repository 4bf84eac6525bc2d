#include "kernel/cpu/plan.h"

#include <string.h>

#include "kernel/cpu/routines.h"
#include "kernel/cpu/tasks.h"

hm_plan hm_plan_new(hm_arena *arena, const hm_buffer *from) {
    hm_plan plan = {.from = from, .tiles = hm_tiles(from->columns)};
    plan.blocks = hm_divide_up(plan.tiles, BLOCK_TILES);
    /* Room for every unit, for padding, and for vector stores that run past the end. */
    plan.band_size = BAND_ROWS * (plan.tiles * TILE + plan.blocks * 2 * GROUP) + TILE;
    const int64_t entries = hm_divide_up(from->capacity, BAND_ROWS) * plan.band_size;
    plan.indices = HM_NEW(arena, uint16_t, entries);
    plan.spans = HM_NEW(arena, hm_span, from->capacity * plan.blocks);
    plan.factors = HM_NEW(arena, hm_factor, (from->capacity + TEAM_ROWS) * plan.tiles * TABLE_TILE_ROWS);
    if (hm_is_bits(from->form)) plan.previous = hm_buffer_new(arena, HM_BITS, from->capacity, from->columns);
    return plan;
}

/* Costs are measured, in units of one listed row of the matrix. */
static hm_method cheapest(const hm_plan *plan, bool warm) {
    const int64_t rows = plan->from->rows, lists = rows * plan->blocks;
    const int64_t by_lists = hm_cpu->count_bits(plan->from, NULL) + 12 * lists;
    const int64_t by_changes = warm ? hm_cpu->count_bits(plan->from, &plan->previous) + 24 * lists : INT64_MAX;
    const int64_t by_nibbles = hm_divide_up(plan->from->columns, 16) * (3 * rows + 70 * hm_divide_up(rows, CHUNK_ROWS));
    if (by_nibbles < hm_min(by_lists, by_changes)) return HM_BY_NIBBLES;
    return by_changes < by_lists ? HM_BY_CHANGES : HM_BY_LISTS;
}

void hm_plan_make(hm_plan *plan, bool reals, bool warm) {
    const hm_form form = plan->from->form;
    plan->method = reals               ? HM_BY_REALS
                   : hm_is_bits(form)  ? cheapest(plan, warm)
                   : form == HM_COUNTS ? HM_BY_COUNTS
                                       : HM_BY_FRACTIONS;
    if (plan->method == HM_BY_NIBBLES || plan->method == HM_BY_COUNTS) return;
    const hm_tasks tasks = hm_tasks_of(plan->from->rows, TILE, BAND_ROWS, (hm_is_bits(form) ? 15 : 40) * plan->tiles);
    HM_FOR_EACH_TASK(task, tasks, {
        for (int row = 0; row < task.rows; row += BAND_ROWS) hm_cpu->list_band(plan, (task.first + row) / BAND_ROWS);
    });
}

void hm_plan_remember(hm_plan *plan) {
    for (int64_t tile = 0; tile < plan->tiles; tile++)
        memcpy(hm_at(&plan->previous, tile, 0), hm_at(plan->from, tile, 0), plan->from->rows * sizeof(uint64_t));
}
