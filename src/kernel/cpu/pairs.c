#include "kernel/cpu/pairs.h"

#include <string.h>

#include "kernel/cpu/routines.h"

hm_pairs *hm_pairs_new(hm_arena *arena, hm_phase plus, hm_phase minus) {
    hm_pairs *pairs = HM_NEW(arena, hm_pairs, 1);
    if (!pairs) return NULL;
    *pairs = (hm_pairs){.phases = {plus, minus}, .phase_count = minus.lower ? 2 : 1};
    hm_form form = HM_BITS;
    int64_t rows = 0;
    for (int i = 0; i < pairs->phase_count; i++) {
        rows += hm_max(1, hm_tiles(pairs->phases[i].lower->capacity)) * TILE;
        if (pairs->phases[i].lower->form == HM_FRACTIONS) form = HM_FRACTIONS;
    }
    pairs->by_unit = hm_buffer_new(arena, form, hm_tiles(plus.lower->columns) * TILE, rows);
    pairs->by_unit.rows = plus.lower->columns;
    pairs->means = hm_table_new(arena, rows, plus.upper->columns);
    pairs->plan = hm_plan_new(arena, &pairs->by_unit);
    return pairs;
}

/* `rows` rows of one panel of states, and zeros after them, transposed into a whole tile. */
static void transpose_states(const hm_buffer *states, const void *from, int rows, hm_form form, void *to) {
    if (form == HM_BITS) {
        memset(to, 0, TILE * sizeof(uint64_t));
        memcpy(to, from, rows * sizeof(uint64_t));
        hm_cpu->transpose_bits(to);
        return;
    }
    _Alignas(64) int16_t tile[TILE * TILE] = {0};
    if (states->form == HM_FRACTIONS)
        memcpy(tile, from, rows * hm_row_bytes(HM_FRACTIONS));
    else
        for (int r = 0; r < rows; r++)
            for (uint64_t word = ((const uint64_t *)from)[r]; word; word &= word - 1)
                tile[r * TILE + __builtin_ctzll(word)] = HM_ONE;
    hm_cpu->transpose_tile(to, tile);
}

/* Gathers one panel of one side of the connection, over the tiles of rows of both phases. */
static void gather_panel(hm_pairs *pairs, bool upper, int64_t panel) {
    for (int64_t i = 0, row_tile = 0; i < pairs->phase_count; i++) {
        const hm_buffer *states = upper ? pairs->phases[i].upper : pairs->phases[i].lower;
        for (int64_t first = 0; first < hm_max(1, states->capacity); first += TILE, row_tile++) {
            const int rows = (int)hm_max(0, hm_min(TILE, states->rows - first));
            const void *from = hm_at(states, panel, first);
            if (upper)
                hm_cpu->copy_fractions(hm_table_tile(&pairs->means, panel, row_tile), from, rows, i == 0 ? 1 : -1);
            else
                transpose_states(states, from, rows, pairs->by_unit.form,
                                 hm_at(&pairs->by_unit, row_tile, panel * TILE));
        }
    }
}

void hm_pairs_gather(hm_pairs *pairs) {
    for (int upper = 0; upper < 2; upper++) {
        const int64_t columns = (upper ? pairs->phases[0].upper : pairs->phases[0].lower)->columns;
        const hm_tasks tasks = hm_tasks_of(1, columns, 1, 6 * pairs->by_unit.columns);
        HM_SHARE(tasks)
        for (int64_t panel = 0; panel < tasks.count; panel++) gather_panel(pairs, upper, panel);
    }
    hm_plan_make(&pairs->plan, false, false);
}

void hm_pairs_expand(const hm_pairs *pairs, hm_buffer *sums) {
    const hm_tasks tasks = hm_tasks_of(sums->rows, sums->columns, BAND_ROWS, 10 + 15 * pairs->plan.tiles);
    HM_SHARE(tasks)
    for (int64_t i = 0; i < tasks.count; i++) {
        const hm_task task = hm_task_at(&tasks, i);
        hm_cpu->sum_table(&pairs->plan, &pairs->means, task, hm_at(sums, task.panel, task.first));
    }
}
