#include "kernel/cpu/routines.h"
#include "kernel/cpu/weights.h"

void hm_weights_tie(hm_weights *weights, int64_t site_size) {
    hm_buffer *matrix = &weights->matrix;
    hm_kernel_interpolate(matrix, matrix, hm_weights_reals(weights, HM_DOWNWARD), 0.5F);
    for (int64_t start = 0; start < matrix->rows; start += site_size)
        for (int64_t row = start; row < start + site_size; row++)
            for (int64_t unit = start; unit < start + site_size; unit++)
                ((float *)hm_at(matrix, unit / TILE, row))[unit % TILE] = 0;
    hm_weights_refresh(weights);
}

hm_buffer hm_sweep_room_new(hm_arena *arena, int64_t rows, int64_t units) {
    return hm_buffer_new(arena, HM_REALS, 1, rows * hm_tiles(units) * TILE);
}

int64_t hm_kernel_sweep_sites(const hm_site_sweep *sweep) {
    const hm_layer_update *update = sweep->update;
    hm_kernel_update(update);
    _Atomic int64_t changed = 0;
    const hm_tasks tasks = hm_tasks_of(update->rows, TILE, BAND_ROWS, 10 * update->own->columns);
    HM_FOR_EACH_TASK(task, tasks, changed += hm_cpu->sweep_sites(sweep, task));
    return changed;
}

void hm_totals_add_products(hm_totals *totals, const hm_buffer *states, const hm_buffer *fields, double factor) {
    const hm_tasks tasks = hm_tasks_of(states->rows, states->columns, BAND_ROWS, 20);
    HM_FOR_EACH_TASK(
        task, tasks,
        hm_cpu->add_products(states, fields, factor, task, totals->data + task.panel * totals->capacity + task.first));
}
