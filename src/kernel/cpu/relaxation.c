#include "kernel/relaxation.h"

#include "kernel/cpu/routines.h"

struct hm_settling {
    int64_t rows;
    hm_buffer by_row;
    float *distances; /* its values: the largest in this pass, or -1 once it has settled */
};

hm_settling *hm_settling_new(hm_arena *arena, int64_t rows) {
    hm_settling *settling = HM_NEW(arena, hm_settling, 1);
    if (!settling) return NULL;
    settling->by_row = hm_buffer_new(arena, HM_REALS, 1, rows);
    settling->distances = settling->by_row.data;
    return settling;
}

const hm_buffer *hm_settling_idle(const hm_settling *settling) { return &settling->by_row; }

void hm_settling_start(hm_settling *settling, int64_t rows) {
    settling->rows = rows;
    for (int64_t r = 0; r < rows; r++) settling->distances[r] = 0;
}

bool hm_settling_judge(hm_settling *settling, float tolerance) {
    bool all = true;
    for (float *distance = settling->distances; distance < settling->distances + settling->rows; distance++) {
        *distance = *distance <= tolerance ? -1 : 0;
        all &= *distance < 0;
    }
    return all;
}

void hm_kernel_relax(hm_buffer *values, const hm_buffer *target, float share, const hm_buffer *movable,
                     hm_settling *settling) {
    const hm_tasks tasks = hm_tasks_of(target->rows, TILE, BAND_ROWS, 10 * hm_tiles(target->columns));
    HM_FOR_EACH_TASK(task, tasks,
                     hm_cpu->relax(values, target, share, movable, task, settling ? settling->distances : NULL));
}
