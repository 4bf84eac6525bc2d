/* Operations on one buffer at a time, with no weights in them. */
#include <math.h>

#include "kernel/cpu/routines.h"

void hm_kernel_draw(const hm_buffer *from, hm_noise noise, hm_buffer *bits) {
    const hm_tasks tasks = hm_tasks_of(from->rows, from->columns, BAND_ROWS, 40);
    HM_FOR_EACH_TASK(task, tasks, { hm_cpu->draw(from, noise, task, hm_at(bits, task.panel, task.first)); });
}

void hm_kernel_fill_uniform(hm_buffer *reals, hm_key key, float deviation) {
    const float width = deviation * sqrtf(12);
    const hm_tasks tasks = hm_tasks_of(reals->rows, reals->columns, 1, 100);
    HM_FOR_EACH_TASK(task, tasks, {
        const int live = hm_live_columns(reals->columns, task.panel);
        float *values = hm_at(reals, task.panel, task.first);
        hm_cpu->uniforms((hm_noise){key, 0}, task, values);
        for (int at = 0; at < task.rows * TILE; at++) values[at] = at % TILE < live ? (values[at] - 0.5F) * width : 0;
    });
}

void hm_kernel_blend(hm_buffer *out, float keep, const hm_buffer *in, float factor) {
    float *to = out->data;
    const int64_t count = out->columns;
    if (in->form == HM_SUMS)
        for (int64_t i = 0; i < count; i++) to[i] = keep * to[i] + factor * (float)((const int32_t *)in->data)[i];
    else
        for (int64_t i = 0; i < count; i++) to[i] = keep * to[i] + factor * ((const float *)in->data)[i];
}

bool hm_kernel_is_finite(const hm_buffer *reals) {
    enum { INFINITY_BITS = 0x7F800000 };
    return hm_cpu->largest(reals->data, hm_tiles(reals->columns) * reals->capacity) < INFINITY_BITS;
}

void hm_kernel_sum_columns(const hm_buffer *states, hm_buffer *sums) {
    const hm_tasks tasks = hm_tasks_of(1, states->columns, 1, 4 * states->rows);
    HM_FOR_EACH_TASK(task, tasks, hm_cpu->sum_columns(states, task.panel, hm_at(sums, task.panel, 0)));
}

hm_totals *hm_totals_new(hm_arena *arena, int64_t rows, int64_t widest_layer) {
    hm_totals *totals = HM_NEW(arena, hm_totals, 1);
    const int64_t panels = hm_tiles(widest_layer);
    if (totals) *totals = (hm_totals){HM_NEW(arena, double, panels *rows), panels, rows};
    return totals;
}

void hm_totals_add_dot(hm_totals *totals, const hm_buffer *states, const hm_buffer *vector, double factor) {
    const hm_tasks tasks = hm_tasks_of(states->rows, states->columns, BAND_ROWS, 8);
    HM_FOR_EACH_TASK(task, tasks, {
        hm_cpu->add_dot(states, hm_at(vector, task.panel, 0), factor, task,
                        totals->data + task.panel * totals->capacity + task.first);
    });
}

void hm_totals_drain(hm_totals *totals, int64_t rows, double *values) {
    for (int64_t panel = 0; panel < totals->panels; panel++) {
        double *part = totals->data + panel * totals->capacity;
        for (int64_t r = 0; r < rows; r++) {
            values[r] += part[r];
            part[r] = 0;
        }
    }
}
