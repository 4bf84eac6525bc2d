#include "kernel/cpu/plan.h"

#include <math.h>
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
    plan.runs = hm_divide_up(plan.tiles, RUN_TILES);
    if (hm_is_bits(from->form))
        plan.previous = hm_buffer_new(arena, HM_BITS, from->capacity, from->columns);
    else
        plan.by_run = HM_NEW(arena, hm_run, from->capacity * plan.runs);
    if (from->form == HM_REALS) plan.rounded = hm_buffer_new(arena, HM_FRACTIONS, from->capacity, from->columns);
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

static void use(hm_plan *plan, hm_method method) {
    plan->method = method;
    if (method == HM_BY_NIBBLES) return;
    void (*const prepare)(const hm_plan *, int64_t) =
        method == HM_BY_PRODUCTS ? hm_cpu->survey_band : hm_cpu->list_band;
    const hm_buffer *from = plan->from;
    const hm_tasks tasks = hm_tasks_of(from->rows, TILE, BAND_ROWS, (hm_is_bits(from->form) ? 15 : 40) * plan->tiles);
    HM_FOR_EACH_TASK(task, tasks, {
        for (int row = 0; row < task.rows; row += BAND_ROWS) prepare(plan, (task.first + row) / BAND_ROWS);
    });
}

/* False too if a value is not finite. */
static bool runs_are_within(const hm_plan *plan, float root_mean_square) {
    const float step = root_mean_square * sqrtf(RUN_UNITS) / RUN_NORM;
    for (int64_t run = 0; run < plan->runs; run++)
        for (int64_t row = 0; row < plan->from->rows; row++)
            if (!(hm_plan_run(plan, row, run)->step <= step)) return false;
    return true;
}

void hm_plan_make(hm_plan *plan, hm_limits limits) {
    const hm_form form = plan->from->form;
    use(plan, limits.reals                               ? HM_BY_REALS
              : hm_is_bits(form)                         ? cheapest(plan, limits.warm)
              : form == HM_FRACTIONS && limits.any_split ? HM_BY_FRACTIONS
                                                         : HM_BY_PRODUCTS);
    if (form == HM_REALS && !limits.reals && !runs_are_within(plan, limits.largest_to_round)) use(plan, HM_BY_REALS);
}

void hm_plan_remember(hm_plan *plan) {
    for (int64_t tile = 0; tile < plan->tiles; tile++)
        memcpy(hm_at(&plan->previous, tile, 0), hm_at(plan->from, tile, 0), plan->from->rows * sizeof(uint64_t));
}
