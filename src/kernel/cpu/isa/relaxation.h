/* A step toward a fixed point, on all panels of some rows. */
#pragma once
#include "kernel/cpu/isa/lists.h"
#include "kernel/cpu/isa/steps.h"

static void relax(hm_buffer *values, const hm_buffer *target, float share, const hm_buffer *movable, hm_task task,
                  float *distances) {
    for (int64_t row = task.first; row < task.first + task.rows; row++) {
        if (distances && distances[row] < 0) continue;
        lanes furthest[VECTORS] = {0};
        for (int64_t panel = 0; panel < hm_tiles(values->columns); panel++) {
            const uint64_t moves = movable ? *(const uint64_t *)hm_at(movable, panel, row) : UINT64_MAX;
            if (!moves) continue;
            lanes now[VECTORS], next[VECTORS];
            void *out = hm_at(values, panel, row);
            load_reals(values, panel, row, now);
            load_reals(target, panel, row, next);
            HM_UNROLL
            for (int v = 0; v < VECTORS; v++) {
                const lanes way = where_set(moves >> v * LANES, next[v] - now[v]);
                furthest[v] = lanes_max(furthest[v], lanes_max(way, -way));
                if (share < 1 || movable) next[v] = fused(way, splat(share), now[v]);
                if (values->form == HM_REALS) ((lanes *)out)[v] = next[v];
                if (values->form == HM_FRACTIONS && v % 2)
                    ((short_lanes *)out)[v / 2] = round_to_shorts(next[v - 1] * (float)HM_ONE, next[v] * (float)HM_ONE);
            }
        }
        if (!distances) continue;
        const uint32_t bits = largest((const float *)furthest, 1);
        float distance = 0;
        memcpy(&distance, &bits, sizeof distance);
        if (distance > distances[row]) distances[row] = distance;
    }
}
