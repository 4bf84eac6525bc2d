#include "evaluate/lengths.h"

#include <math.h>
#include <stdlib.h>

static int compare(const void *a, const void *b) { return *(const int32_t *)a - *(const int32_t *)b; }

int64_t hm_lengths_find(const hm_lengths *lengths, int64_t length) {
    const int32_t *found =
        bsearch(&(int32_t){(int32_t)length}, lengths->values, (size_t)lengths->count, sizeof *lengths->values, compare);
    return found ? found - lengths->values : -1;
}

hm_status hm_lengths_of(hm_arena *arena, const hm_model *model, const hm_dataset *data, const double *log_weights,
                        hm_lengths *lengths, hm_error *error) {
    const int counted = hm_model_layer_with_lengths(model);
    const int64_t rows = data ? data->rows : 0;
    int32_t *values = HM_NEW(arena, int32_t, HM_LONGEST_ROW + 1), *by_row = HM_NEW(arena, int32_t, rows);
    int64_t *tally = HM_NEW(arena, int64_t, HM_LONGEST_ROW + 1), count = 0;
    HM_TRY(hm_arena_check(arena, error));
    if (rows) HM_TRY(hm_dataset_lengths(data, counted, by_row, NULL, error));
    for (int64_t r = 0; r < rows; r++) {
        if (log_weights && isnan(log_weights[r])) by_row[r] = -1;
        if (by_row[r] >= 0) tally[by_row[r]]++;
    }
    for (int32_t length = 0; length <= HM_LONGEST_ROW; length++) {
        if (!tally[length]) continue;
        values[count] = length;
        tally[count++] = tally[length];
    }
    if (!count) values[count++] = hm_layer_median_length(&model->layers[counted]);
    double *shares = HM_NEW(arena, double, count), total = 0;
    HM_TRY(hm_arena_check(arena, error));
    *lengths = (hm_lengths){count, values, tally, shares, by_row};
    for (int64_t r = 0; r < rows; r++) {
        by_row[r] = (int32_t)hm_lengths_find(lengths, by_row[r]);
        if (by_row[r] >= 0) shares[by_row[r]] += hm_dataset_weight(data, r);
    }
    for (int64_t i = 0; i < count; i++) total += shares[i];
    for (int64_t i = 0; i < count; i++) shares[i] = total > 0 ? shares[i] / total : 1 / (double)count;
    return HM_OK;
}
