#include "evaluate/floor.h"

#include <math.h>
#include <stdlib.h>

#include "base/numbers.h"

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Equal states have equal bits, so states of different weights are distinct. */
static double log_sum_of_distinct(double *values, int64_t count) {
    int64_t distinct = 1;
    qsort(values, (size_t)count, sizeof *values, compare);
    for (int64_t i = 1; i < count; i++)
        if (values[i] != values[distinct - 1]) values[distinct++] = values[i];
    return hm_log_sum_exp(values, distinct);
}

double hm_log_z_floor(const hm_cluster *cluster, hm_batch *chains, int64_t count, hm_totals *totals, double *scratch) {
    double *all = scratch, *mine = scratch + count, highest = -INFINITY;
    for (hm_side side = HM_KEPT; side <= HM_SUMMED; side++) {
        if (hm_model_is_continuous(chains->model, side) || chains->lengths.data ||
            hm_model_has_inner(chains->model, hm_other_side(side)))
            continue;
        for (int64_t r = 0; r < chains->rows.count; r++) mine[r] = 0;
        hm_batch_add_log_weight(chains, side, true, 1, totals);
        hm_totals_drain(totals, chains->rows.count, mine);
        hm_cluster_join(cluster, mine, all, count, sizeof *all);
        highest = fmax(highest, log_sum_of_distinct(all, count));
    }
    return highest + hm_model_log_z_offset(chains->model);
}
