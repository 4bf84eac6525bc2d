/* One pass, in rounds: the ranks pool some rows, and each adds their products to its own blocks of the covariance.
 * Rows are centred on the first round's mean c, so a large mean costs no precision:
 *   covariance = sum of (x - c) (x - c)' / n  -  (mean - c) (mean - c)' */
#include "data/preprocess/principal_axes.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cluster/symmetric.h"

enum { ROUND_ROWS = 768 };

typedef struct {
    const hm_cluster *cluster;
    hm_supply *supply;
    hm_symmetric *scatter;
    int64_t quota; /* rows from each rank in a round */
    /* What is left of the present slab. */
    const float *slab;
    int64_t slab_rows, next_slab;
    bool ended;
    float *mine, *pool;
    int64_t *counts;       /* [rank] */
    double *centre, *sums; /* the sums are of x - centre */
} accumulator;

static hm_status take_rows(accumulator *a, int64_t *taken, hm_error *error) {
    const int64_t columns = a->supply->columns;
    for (*taken = 0; *taken < a->quota && !a->ended;) {
        if (a->slab_rows == 0) {
            HM_TRY(a->supply->slab(a->supply, a->next_slab++, &a->slab, &a->slab_rows, error));
            a->ended = a->slab_rows == 0;
            continue;
        }
        const int64_t rows = hm_min(a->slab_rows, a->quota - *taken);
        memcpy(a->mine + *taken * columns, a->slab, rows * columns * sizeof *a->mine);
        a->slab += rows * columns;
        a->slab_rows -= rows;
        *taken += rows;
    }
    return HM_OK;
}

/* Collective. Leaves the next rows of all ranks in the pool, end to end; none once all have ended. */
static hm_status pool_rows(accumulator *a, int64_t *rows, hm_error *error) {
    const int64_t columns = a->supply->columns;
    int64_t taken = 0;
    HM_TRY(hm_cluster_agree(a->cluster, take_rows(a, &taken, error), error));
    hm_cluster_join(a->cluster, &taken, a->counts, a->cluster->size, sizeof taken);
    hm_cluster_join(a->cluster, a->mine, a->pool, a->quota * a->cluster->size, columns * sizeof *a->pool);
    *rows = 0;
    for (int rank = 0; rank < a->cluster->size; *rows += a->counts[rank++])
        if (*rows < rank * a->quota)
            memmove(a->pool + *rows * columns, a->pool + rank * a->quota * columns,
                    a->counts[rank] * columns * sizeof *a->pool);
    return HM_OK;
}

static void add_to_sums(accumulator *a, int64_t rows) {
    const int64_t columns = a->supply->columns;
    for (int64_t r = 0; r < rows; r++)
        for (int64_t c = 0; c < columns; c++) a->sums[c] += a->pool[r * columns + c] - a->centre[c];
}

static void choose_centre(accumulator *a, int64_t rows) {
    add_to_sums(a, rows);
    for (int64_t c = 0; c < a->supply->columns; c++) {
        a->centre[c] = a->sums[c] / (double)rows;
        a->sums[c] = 0;
    }
}

/* Collective. Finds the mean and the number of rows, and leaves that number times the covariance in the matrix.
 * All ranks see all rows, so they fail alike. */
static hm_status accumulate(accumulator *a, hm_principal_axes *found, hm_error *error) {
    found->rows = 0;
    for (int64_t rows = 0;; found->rows += rows) {
        HM_TRY(pool_rows(a, &rows, error));
        if (rows == 0) break;
        if (found->rows == 0) choose_centre(a, rows);
        add_to_sums(a, rows);
        for (int64_t c = 0; c < a->supply->columns; c++)
            if (!isfinite(a->sums[c]))
                return hm_fail(error, HM_BAD_INPUT,
                               "column %" PRId64 " (counted from 0) has a missing or infinite value", c);
        hm_symmetric_add_rows(a->scatter, a->pool, rows, a->centre);
    }
    if (found->rows == 0) return hm_fail(error, HM_BAD_INPUT, "there are no rows, so there is no covariance");
    hm_symmetric_add_square(a->scatter, a->sums, -1 / (double)found->rows);
    for (int64_t c = 0; c < a->supply->columns; c++) found->mean[c] = a->centre[c] + a->sums[c] / (double)found->rows;
    return HM_OK;
}

/* Makes positive the first entry that is nearly the largest. Among equal entries, which symmetric data has, "the
 * largest" would be left to rounding. */
static void fix_sign(float *axis, int64_t columns) {
    float largest = 0;
    for (int64_t c = 0; c < columns; c++) largest = fabsf(axis[c]) > largest ? fabsf(axis[c]) : largest;
    int64_t first = 0;
    while (fabsf(axis[first]) < 0.999F * largest) first++;
    if (axis[first] > 0) return;
    for (int64_t c = 0; c < columns; c++) axis[c] = -axis[c];
}

static hm_status find(accumulator *a, hm_principal_axes *found, hm_error *error) {
    const int64_t columns = a->supply->columns;
    HM_TRY(accumulate(a, found, error));
    HM_TRY(hm_symmetric_decompose(a->scatter, found->variances, found->axes, error));
    const double rounding = 8 * sqrt((double)columns) * DBL_EPSILON * found->variances[0];
    for (int64_t k = 0; k < found->count; k++) {
        const bool exists = k < found->rows - 1 && found->variances[k] > rounding;
        found->variances[k] = exists ? found->variances[k] / (double)found->rows : 0;
        fix_sign(found->axes + k * columns, columns);
    }
    return HM_OK;
}

hm_status hm_find_principal_axes(const hm_cluster *cluster, hm_supply *supply, hm_principal_axes *found,
                                 hm_error *error) {
    hm_arena arena = {0};
    accumulator a = {.cluster = cluster, .supply = supply, .quota = hm_divide_up(ROUND_ROWS, cluster->size)};
    const int64_t pooled = a.quota * cluster->size;
    hm_status status = hm_symmetric_open(cluster, supply->columns, found->count, pooled, &a.scatter, error);
    if (status != HM_OK) goto done;
    a.mine = HM_NEW(&arena, float, a.quota * supply->columns);
    a.pool = HM_NEW(&arena, float, pooled * supply->columns);
    a.counts = HM_NEW(&arena, int64_t, cluster->size);
    a.centre = HM_NEW(&arena, double, supply->columns);
    a.sums = HM_NEW(&arena, double, supply->columns);
    status = hm_cluster_agree(cluster, hm_arena_check(&arena, error), error);
    if (status == HM_OK) status = find(&a, found, error);
done:
    hm_symmetric_close(a.scatter);
    hm_arena_free(&arena);
    return status;
}
