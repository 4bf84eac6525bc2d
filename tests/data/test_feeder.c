/* Streamed batches against the shuffle itself, alone and under mpirun. Each rank writes its own copy of the file. */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "data/feeder.h"
#include "data/matrix_read.h"
#include "data/shuffle.h"
#include "store/task.h"
#include "support/testing.h"

/* Layer 1 is absent from every row, and is there to be wide: a window has 2,048 rows, in blocks of 2. */
enum { ROWS = 7001, COLUMNS = 3, WIDTH = 1 << 15, LAYERS = 2 };
static const hm_key KEY = {1, 2};
static hm_cluster world;
static hm_matrix matrix;
static hm_dataset data;

static void leave(void) { hm_cluster_close(&world); }

static void join(void) {
    assert_ok(hm_cluster_open(&world, &error));
    atexit(leave);
}

static bool everywhere(bool holds) {
    int32_t failures = !holds;
    hm_cluster_sum(&world, &failures, 1);
    return failures == 0;
}

static float value_at(int64_t row, int64_t column) { return row % 5 == column ? NAN : (float)(row * COLUMNS + column); }

static void save_chunked(void) {
    float *values = HM_NEW(&arena, float, (ROWS * COLUMNS));
    for (int i = 0; i < ROWS * COLUMNS; i++) values[i] = value_at(i / COLUMNS, i % COLUMNS);
    const hid_t file = H5Fcreate("a.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    const hid_t space = H5Screate_simple(2, (hsize_t[]){ROWS, COLUMNS}, NULL), creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(creation, 2, (hsize_t[]){500, COLUMNS});
    const hid_t dataset = H5Dcreate2(file, "x", H5T_IEEE_F32LE, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    ck_assert(H5Dwrite(dataset, H5T_NATIVE_FLOAT, space, space, H5P_DEFAULT, values) >= 0);
    ck_assert(H5Dclose(dataset) >= 0 && H5Fclose(file) >= 0);
}

/* The records take the file's rows in a scrambled order, and every ninth takes none. */
static void open_data(void) {
    static const hm_matrix wide = {.encoding.columns = WIDTH - COLUMNS};
    static const hm_matrix *const matrices[LAYERS] = {&matrix, &wide};
    static int32_t scrambled[ROWS], absent[ROWS];
    static const int32_t *const joins[LAYERS] = {scrambled, absent};
    static const hm_expectation expected = {"v", "gaussian", .domain = {-INFINITY, INFINITY, false}};
    save_chunked();
    matrix = (hm_matrix){0};
    assert_ok(hm_matrix_open(&arena, &world, &(hm_source){.file = "a.h5"}, (hm_reading){0}, &matrix, &error));
    assert_ok(hm_matrix_leave_on_disk(&arena, &world, (hm_reading){0}, &matrix, &error));
    assert_ok(hm_matrix_read(&matrix, &expected, &error));
    for (int i = 0; i < ROWS; i++) {
        scrambled[i] = i % 9 ? i * 100 % ROWS : -1;
        absent[i] = -1;
    }
    data = (hm_dataset){ROWS, matrices, LAYERS, .joins = joins};
}

static bool feeds(hm_feeder *feeder, hm_loader *loader, int64_t batch, int64_t update) {
    const hm_order order = hm_order_new(KEY, ROWS, WIDTH);
    const hm_range share = hm_cluster_share(&world, batch);
    bool right = hm_feeder_next(feeder, update, loader, &error) == HM_OK;
    for (int64_t r = 0; right && r < share.count; r++) {
        int64_t record = 0;
        float found[COLUMNS];
        hm_order_rows(&order, (hm_range){update * batch + share.first + r, 1}, &record);
        hm_row_values(matrix.encoding, loader->fetched[0][r], -1, found);
        const int64_t row = data.joins[0][record];
        right = loader->rows[r] == record;
        for (int i = 0; i < COLUMNS; i++)
            right &= found[i] == (row < 0 || isnan(value_at(row, i)) ? -1 : value_at(row, i));
    }
    return everywhere(right);
}

START_TEST(batches_follow_the_shuffle_from_any_update) {
    static const struct {
        int64_t batch, first, updates;
    } CASES[] = {{2, 3490, 20}, {100, 33, 120}, {1024, 0, 15}, {5000, 1, 4}, {ROWS, 0, 2}};
    const int64_t batch = CASES[_i].batch;
    open_data();
    hm_loader loader = hm_loader_new(&arena, &data, hm_cluster_share(&world, batch).count);
    hm_feeder *feeder = hm_feeder_new(&arena, &world, &data, KEY, batch);
    bool right = true;
    for (int64_t i = 0; i < CASES[_i].updates; i++) right &= feeds(feeder, &loader, batch, CASES[_i].first + i);
    hm_feeder_stop(feeder);
    hm_matrix_free(&matrix);
    ck_assert(right);
}
END_TEST

/* While the last rank's own thread has HDF5, its other thread can read nothing. */
START_TEST(a_late_window_does_not_hold_up_an_update) {
    open_data();
    hm_loader loader = hm_loader_new(&arena, &data, 10);
    hm_feeder *feeder = hm_feeder_new(&arena, &world, &data, KEY, 10);
    const bool is_slow = world.rank == world.size - 1;
    hm_h5_task task = is_slow ? hm_h5_start(NULL, NULL, &error) : (hm_h5_task){0};
    bool right = feeds(feeder, &loader, 10, 7);
    if (is_slow) right &= hm_h5_finish(&task) == HM_OK;
    right &= feeds(feeder, &loader, 10, 8);
    hm_feeder_stop(feeder);
    hm_matrix_free(&matrix);
    ck_assert(right);
}
END_TEST

START_TEST(a_file_cut_short_on_one_rank_fails_all) {
    open_data();
    hm_loader loader = hm_loader_new(&arena, &data, 1000);
    hm_feeder *feeder = hm_feeder_new(&arena, &world, &data, KEY, 1000);
    const bool began = feeds(feeder, &loader, 1000, 0);
    const bool is_cut = world.rank < world.size - 1 || truncate("a.h5", 9000) == 0;
    hm_status status = HM_OK;
    for (int update = 1; status == HM_OK && update < 7; update++)
        status = hm_feeder_next(feeder, update, &loader, &error);
    hm_feeder_stop(feeder);
    hm_matrix_free(&matrix);
    ck_assert(began && is_cut);
    assert_fails(status, HM_FAILED, "a.h5: it changed while it was being read");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_unchecked_fixture(tests, join, NULL);
    tcase_add_loop_test(tests, batches_follow_the_shuffle_from_any_update, 0, 5);
    tcase_add_test(tests, a_late_window_does_not_hold_up_an_update);
    tcase_add_test(tests, a_file_cut_short_on_one_rank_fails_all);
}
