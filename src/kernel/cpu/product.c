#include "kernel/product.h"

#include <string.h>

#include "kernel/cpu/routines.h"

enum { PASS_ROWS = 128 }; /* their factors stay in the second-level cache beside a panel of the matrix */

struct hm_product {
    hm_buffer matrix;
};

struct hm_multiplier {
    const hm_buffer *matrix;
    hm_buffer rows;
    hm_plan plan;
    int64_t cost; /* of a row of a panel; at 0, work stays on one thread */
};

hm_product *hm_product_new(hm_arena *arena, const float *matrix, int64_t inner, int64_t outer, bool transposed) {
    hm_product *product = HM_NEW(arena, hm_product, 1);
    if (!product) return NULL;
    product->matrix = hm_buffer_new(arena, HM_REALS, inner, outer);
    if (!product->matrix.data) return NULL;
    const int64_t down = transposed ? 1 : outer, across = transposed ? inner : 1;
    for (int64_t panel = 0; panel < hm_tiles(outer); panel++)
        for (int64_t row = 0; row < inner; row++) {
            float *to = hm_at(&product->matrix, panel, row);
            for (int i = 0; i < hm_live_columns(outer, panel); i++)
                to[i] = matrix[row * down + (panel * TILE + i) * across];
        }
    return product;
}

hm_multiplier *hm_multiplier_new(hm_arena *arena, const hm_product *product, bool threaded) {
    hm_multiplier *multiplier = HM_NEW(arena, hm_multiplier, 1);
    if (!multiplier || !product) return NULL;
    multiplier->matrix = &product->matrix;
    multiplier->rows = hm_buffer_new(arena, HM_REALS, PASS_ROWS, product->matrix.rows);
    multiplier->plan = hm_plan_new(arena, &multiplier->rows);
    multiplier->plan.method = HM_BY_REALS;
    multiplier->cost = threaded ? 2 * product->matrix.rows : 0;
    return multiplier;
}

static void take_rows(hm_multiplier *multiplier, const float *rows, hm_task task) {
    hm_buffer_write(&multiplier->rows, (hm_range){task.first, task.rows}, rows + task.first * multiplier->rows.columns);
    for (int row = 0; row < task.rows; row += BAND_ROWS)
        hm_cpu->list_band(&multiplier->plan, (task.first + row) / BAND_ROWS);
}

static void multiply_panel(const hm_multiplier *multiplier, hm_task task, float *out) {
    const int64_t outer = multiplier->matrix->columns;
    _Alignas(64) float sums[PASS_ROWS * TILE];
    memset(sums, 0, task.rows * hm_row_bytes(HM_REALS));
    hm_cpu->sum_reals(&multiplier->plan, multiplier->matrix, task, 1, sums);
    for (int row = 0; row < task.rows; row++)
        memcpy(out + (task.first + row) * outer + task.panel * TILE, sums + row * TILE,
               hm_live_columns(outer, task.panel) * sizeof *out);
}

void hm_multiply(hm_multiplier *multiplier, const float *rows, int64_t count, float *out) {
    const int64_t inner = multiplier->matrix->rows, outer = multiplier->matrix->columns;
    for (int64_t first = 0; first < count; first += PASS_ROWS) {
        const int64_t taken = multiplier->rows.rows = hm_min(PASS_ROWS, count - first);
        HM_FOR_EACH_TASK(task, hm_tasks_of(taken, TILE, BAND_ROWS, multiplier->cost),
                         take_rows(multiplier, rows + first * inner, task));
        HM_FOR_EACH_TASK(task, hm_tasks_of(taken, outer, TEAM_ROWS, multiplier->cost),
                         multiply_panel(multiplier, task, out + first * outer));
    }
}
