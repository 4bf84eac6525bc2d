/* Runs alone and under mpirun. A failed assertion would strand the other ranks, so all ranks check the same things. */
#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "data/preprocess/principal_axes.h"
#include "support/oracle.h"
#include "support/testing.h"

static hm_cluster world;

static void leave(void) { hm_cluster_close(&world); }

static void join(void) {
    assert_ok(hm_cluster_open(&world, &error));
    atexit(leave);
}

typedef struct {
    hm_supply supply;
    const float *values;
    int64_t rows;
    bool fails;
} array_supply;

static hm_status slab_of(hm_supply *supply, int64_t index, const float **values, int64_t *rows, hm_error *failure) {
    const array_supply *self = (array_supply *)supply;
    const int64_t first = hm_min(self->rows, index * supply->most_rows);
    *values = self->values + first * supply->columns;
    *rows = hm_min(supply->most_rows, self->rows - first);
    return self->fails && *rows == 0 ? hm_fail(failure, HM_FAILED, "the disk is gone") : HM_OK;
}

/* Shares are uneven: they grow with the rank, from none. */
static array_supply share_of(const hm_cluster *cluster, const float *values, int64_t rows, int64_t columns) {
    const int64_t rank = cluster->rank, parts = cluster->size * (cluster->size - 1);
    const int64_t first = parts ? rows * rank * (rank - 1) / parts : 0;
    const int64_t end = parts ? rows * rank * (rank + 1) / parts : rows;
    return (array_supply){{columns, 100, slab_of}, values + first * columns, end - first, false};
}

static hm_principal_axes room_for(int64_t count, int64_t columns) {
    return (hm_principal_axes){count, HM_NEW(&arena, double, columns), HM_NEW(&arena, double, count),
                               HM_NEW(&arena, float, count *columns), -1};
}

static hm_principal_axes axes_of(const hm_cluster *cluster, const float *values, int rows, int columns, int count) {
    array_supply share = share_of(cluster, values, rows, columns);
    hm_principal_axes found = room_for(count, columns);
    assert_ok(hm_find_principal_axes(cluster, &share.supply, &found, &error));
    ck_assert_int_eq(found.rows, rows);
    return found;
}

static bool same_on_all_ranks(const void *bytes, size_t size) {
    void *first = memcpy(hm_alloc(&arena, size, 1), bytes, size);
    hm_cluster_broadcast(&world, first, size);
    int32_t differing = memcmp(first, bytes, size) != 0;
    hm_cluster_sum(&world, &differing, 1);
    return differing == 0;
}

static double dot(const float *a, const float *b, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++) sum += (double)a[i] * b[i];
    return sum;
}

/* Entry i of the k-th of n orthonormal cosines. All but the first sum to 0, and each has entries that tie in size. */
static double cosine(int k, int i, int n) { return sqrt((k ? 2.0 : 1.0) / n) * cos(M_PI * k * (i + 0.5) / n); }

/* Rows whose k-th axis is the k-th cosine, with deviation 1 + (directions - k) / 8, around the mean 3 + column / 64. */
static float *rows_of_cosines(int rows, int columns, int directions) {
    double *sums = HM_NEW(&arena, double, rows *columns), *axis = HM_NEW(&arena, double, columns);
    float *values = HM_NEW(&arena, float, rows *columns);
    for (int k = 0; k < directions; k++) {
        for (int c = 0; c < columns; c++) axis[c] = cosine(k, c, columns);
        for (int r = 0; r < rows; r++) {
            const double score = (1 + (directions - k) / 8.0) * sqrt(rows) * cosine(k + 1, r, rows);
            for (int c = 0; c < columns; c++) sums[r * columns + c] += score * axis[c];
        }
    }
    for (int i = 0; i < rows * columns; i++) values[i] = (float)(3 + i % columns / 64.0 + sums[i]);
    return values;
}

static const struct {
    int rows, columns, count;
} SIZES[] = {{2, 1, 1},   {900, 2, 2},   {40, 32, 32}, {70, 33, 1},     {2000, 65, 65},
             {1, 65, 65}, {2, 130, 130}, {9, 97, 40},  {170, 161, 161}, {170, 161, 70}};

START_TEST(a_constructed_spectrum_is_found) {
    const int rows = SIZES[_i].rows, columns = SIZES[_i].columns, count = SIZES[_i].count;
    const int directions = (int)hm_min(rows - 1, columns);
    const hm_principal_axes found = axes_of(&world, rows_of_cosines(rows, columns, directions), rows, columns, count);
    ck_assert(same_on_all_ranks(found.mean, columns * sizeof(double)));
    ck_assert(same_on_all_ranks(found.variances, count * sizeof(double)));
    ck_assert(same_on_all_ranks(found.axes, sizeof(float) * count * columns));
    for (int c = 0; c < columns; c++) ck_assert_double_eq_tol(found.mean[c], 3 + c / 64.0, 1e-6);
    for (int k = 0; k < count; k++) {
        const float *axis = found.axes + k * columns;
        int faults = 0;
        for (int j = 0; j <= k; j++) faults += !(fabs(dot(axis, found.axes + j * columns, columns) - (j == k)) < 1e-6);
        const double sign = axis[0] > 0 ? 1 : -1;
        for (int c = 0; k < directions && c < columns; c++)
            faults += !(fabs(axis[c] - sign * cosine(k, c, columns)) < 1e-5);
        ck_assert_int_eq(faults, 0);
        if (k >= directions)
            ck_assert_double_eq(found.variances[k], 0);
        else
            ck_assert_double_eq_tol(sqrt(found.variances[k]), 1 + (directions - k) / 8.0, 1e-5);
    }
}
END_TEST

/* With each row's mirror image, the entries of every axis tie exactly, and half of the axes have them of both signs. */
START_TEST(ties_do_not_leave_signs_to_rounding) {
    enum { ROWS = 300, COLUMNS = 70 };
    static float values[ROWS][COLUMNS];
    seed_numbers(1);
    for (int r = 0; r < ROWS; r += 2)
        for (int c = 0; c < COLUMNS; c++) values[r][c] = values[r + 1][COLUMNS - 1 - c] = (float)next_number();
    const hm_cluster alone = hm_cluster_alone();
    const hm_principal_axes found = axes_of(&world, *values, ROWS, COLUMNS, COLUMNS);
    values[0][0] += 1e-5F;
    const hm_principal_axes nudged = axes_of(&alone, *values, ROWS, COLUMNS, COLUMNS);
    for (int k = 0; k < COLUMNS; k++)
        ck_assert_double_eq_tol(dot(found.axes + k * COLUMNS, nudged.axes + k * COLUMNS, COLUMNS), 1, 1e-5);
}
END_TEST

/* Correlated columns of scales from 0.01 to 100, whose means are 100,000 times that, in sorted rows. One is constant,
 * and one repeats another. */
START_TEST(whitened_rows_have_identity_covariance) {
    enum { ROWS = 1000, COLUMNS = 70, RANK = COLUMNS - 2 };
    static float values[ROWS][COLUMNS], white[RANK][ROWS];
    seed_numbers(2);
    for (int r = 0; r < ROWS; r++) {
        for (int c = 0; c < RANK; c++)
            values[r][c] = (float)(pow(10, c % 5 - 2) * (1e5 + r * 4.0 / ROWS + next_number()));
        values[r][RANK] = 1e6F;
        values[r][RANK + 1] = values[r][4];
    }
    const hm_principal_axes found = axes_of(&world, *values, ROWS, COLUMNS, COLUMNS);
    ck_assert(found.variances[RANK - 1] > 0 && found.variances[RANK] == 0 && found.variances[RANK + 1] == 0);
    for (int k = 0; k < RANK; k++) {
        for (int r = 0; r < ROWS; r++) {
            double score = 0;
            for (int c = 0; c < COLUMNS; c++) score += (values[r][c] - found.mean[c]) * found.axes[k * COLUMNS + c];
            white[k][r] = (float)(score / sqrt(found.variances[k]));
        }
        int faults = 0;
        for (int j = 0; j <= k; j++) faults += !(fabs(dot(white[j], white[k], ROWS) / ROWS - (j == k)) < 1e-4);
        ck_assert_int_eq(faults, 0);
    }
}
END_TEST

static hm_status attempt(const hm_cluster *cluster, array_supply share) {
    hm_principal_axes found = room_for(1, share.supply.columns);
    return hm_find_principal_axes(cluster, &share.supply, &found, &error);
}

START_TEST(all_ranks_fail_together) {
    float *values = rows_of_cosines(1000, 3, 3);
    array_supply share = share_of(&world, values, 1000, 3);
    share.fails = world.rank == world.size - 1;
    assert_fails(attempt(&world, share), HM_FAILED, "the disk is gone");
    assert_fails(attempt(&world, share_of(&world, values, 0, 3)), HM_BAD_INPUT, "no rows");
    values[999 * 3 + 2] = NAN;
    assert_fails(attempt(&world, share_of(&world, values, 1000, 3)), HM_BAD_INPUT, "column 2 ");
    assert_fails(attempt(&world, share_of(&world, values, 0, 70000)), HM_BAD_INPUT, "use at least 6 ranks");
    hm_cluster crowded = world;
    crowded.node_size = 1 << 20;
    assert_fails(attempt(&crowded, share_of(&world, values, 0, 10000)), HM_BAD_INPUT, "more nodes");
}
END_TEST

START_TEST(the_callers_threads_are_left_as_they_were) {
    const int before = omp_get_max_threads();
    omp_set_num_threads(7);
    axes_of(&world, rows_of_cosines(5, 3, 3), 5, 3, 3);
    const int after = omp_get_max_threads();
    omp_set_num_threads(before);
    ck_assert_int_eq(after, 7);
}
END_TEST

START_TEST(a_library_that_cannot_load_or_is_wrong_is_an_error) {
    const hm_cluster alone = hm_cluster_alone();
    const array_supply share = share_of(&alone, rows_of_cosines(5, 3, 3), 5, 3);
    hm_cluster vast = alone;
    vast.threads = 1 << 30;
    assert_fails(attempt(&vast, share), HM_FAILED, "address space");
    setenv("HARMONIUM_LAPACK", "./absent.so", 1);
    assert_fails(attempt(&alone, share), HM_FAILED, "absent.so");
    setenv("HARMONIUM_LAPACK", "libm.so.6", 1);
    assert_fails(attempt(&alone, share), HM_FAILED, "dgemm_");
    setenv("HARMONIUM_LAPACK", WRONG_LAPACK, 1);
    assert_fails(attempt(&alone, share), HM_FAILED, "wrong eigenvector");
    unsetenv("HARMONIUM_LAPACK");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_unchecked_fixture(tests, join, NULL);
    tcase_add_loop_test(tests, a_constructed_spectrum_is_found, 0, HM_COUNT(SIZES));
    tcase_add_test(tests, ties_do_not_leave_signs_to_rounding);
    tcase_add_test(tests, whitened_rows_have_identity_covariance);
    tcase_add_test(tests, all_ranks_fail_together);
    tcase_add_test(tests, the_callers_threads_are_left_as_they_were);
    tcase_add_test(tests, a_library_that_cannot_load_or_is_wrong_is_an_error);
}
