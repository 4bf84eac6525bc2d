#include "kernel/cpu/weights.h"

#include <math.h>
#include <string.h>

#include "kernel/cpu/routines.h"

hm_weights *hm_weights_new(hm_arena *arena, int64_t lower, int64_t upper) {
    hm_weights *weights = HM_NEW(arena, hm_weights, 1);
    if (!weights) return NULL;
    const int64_t shifts = hm_tiles(lower) * hm_tiles(upper) * TILE;
    *weights = (hm_weights){
        .matrix = hm_buffer_new(arena, HM_REALS, lower, upper),
        .rounded = {[HM_UPWARD] = hm_table_new(arena, lower, upper), [HM_DOWNWARD] = hm_table_new(arena, upper, lower)},
        .remainders =
            {[HM_UPWARD] = hm_table_new(arena, lower, upper), [HM_DOWNWARD] = hm_table_new(arena, upper, lower)},
        .transposed = hm_buffer_new(arena, HM_REALS, upper, lower),
        .lower_shifts = HM_NEW(arena, float, shifts),
        .upper_shifts = HM_NEW(arena, float, shifts),
        .pulls = HM_NEW(arena, float, shifts),
        .tile_largest = HM_NEW(arena, uint32_t, shifts / TILE),
    };
    return weights;
}

hm_buffer *hm_weights_matrix(hm_weights *weights) { return &weights->matrix; }

float hm_weights_largest(const hm_weights *weights) { return weights->largest; }

void hm_weights_add_norms(const hm_weights *weights, int power, float factor, hm_buffer *norms) {
    const hm_buffer *matrix = &weights->matrix;
    HM_FOR_EACH_TASK(
        task, hm_tasks_of(1, matrix->columns, 1, 4 * matrix->rows),
        hm_cpu->add_norms(hm_at(matrix, task.panel, 0), matrix->rows, power, factor, hm_at(norms, task.panel, 0)));
}

/* HM_ONE / largest, rounded down to three bits of mantissa so that it seldom changes. It depends on the weights alone,
 * so a resumed run finds it again. */
static float scale_for(float largest) {
    int exponent = 0;
    const float mantissa = frexpf(HM_ONE / fmaxf(largest, 1.0F / 16), &exponent);
    return ldexpf(floorf(mantissa * 16) / 16, exponent);
}

void hm_weights_mirror_tile(hm_weights *weights, int64_t panel, int64_t row_tile) {
    hm_cpu->transpose_tile(hm_table_tile(&weights->rounded[HM_DOWNWARD], row_tile, panel),
                           hm_table_tile(&weights->rounded[HM_UPWARD], panel, row_tile));
}

/* Fills the tables of one or both directions; the other may be NULL. */
static void round_all(const hm_weights *weights, bool remainder, const hm_table *up, const hm_table *down) {
    const hm_buffer *matrix = &weights->matrix;
    const hm_tasks tasks = hm_tasks_of(matrix->rows, matrix->columns, TILE, 20);
    HM_FOR_EACH_TASK(task, tasks, {
        for (int64_t row = task.first; row < task.first + task.rows; row += TILE) {
            _Alignas(64) int16_t scratch[TILE * TILE];
            int16_t *tile = up ? hm_table_tile(up, task.panel, row / TILE) : scratch;
            const int rows = (int)hm_min(TILE, matrix->rows - row);
            memset(tile + rows * TILE, 0, (TILE - rows) * hm_row_bytes(HM_FRACTIONS));
            hm_cpu->round_tile(tile, hm_at(matrix, task.panel, row), rows, weights->scale, remainder);
            if (down) hm_cpu->transpose_tile(hm_table_tile(down, row / TILE, task.panel), tile);
        }
    });
}

const hm_table *hm_weights_remainders(hm_weights *weights, hm_direction direction) {
    const hm_table *table = &weights->remainders[direction];
    if (weights->remainders_version[direction] != weights->version)
        round_all(weights, true, direction == HM_UPWARD ? table : NULL, direction == HM_DOWNWARD ? table : NULL);
    weights->remainders_version[direction] = weights->version;
    return table;
}

void hm_weights_rescale(hm_weights *weights, uint32_t largest) {
    memcpy(&weights->largest, &largest, sizeof largest);
    weights->version++;
    const float scale = scale_for(weights->largest);
    if (scale == weights->scale) return;
    weights->scale = scale;
    round_all(weights, false, &weights->rounded[HM_UPWARD], &weights->rounded[HM_DOWNWARD]);
}

void hm_weights_refresh(hm_weights *weights) {
    const hm_buffer *matrix = &weights->matrix;
    weights->scale = NAN;
    hm_weights_rescale(weights, hm_cpu->largest(matrix->data, hm_tiles(matrix->columns) * matrix->rows));
}

const hm_buffer *hm_weights_reals(hm_weights *weights, hm_direction direction) {
    const hm_buffer *matrix = &weights->matrix;
    if (direction == HM_UPWARD) return matrix;
    if (weights->transposed_version == weights->version) return &weights->transposed;
    const hm_tasks tasks = hm_tasks_of(matrix->rows, matrix->columns, TILE, 100);
    HM_FOR_EACH_TASK(task, tasks, {
        for (int64_t row = task.first; row < task.first + task.rows; row += TILE)
            hm_cpu->transpose_reals(hm_at(&weights->transposed, row / TILE, task.panel * TILE),
                                    hm_at(matrix, task.panel, row), (int)hm_min(TILE, matrix->rows - row),
                                    hm_live_columns(matrix->columns, task.panel));
    });
    weights->transposed_version = weights->version;
    return &weights->transposed;
}
