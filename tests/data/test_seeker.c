/* Any rows of the formats that can stay on disk. */
#include <fcntl.h>
#include <hdf5.h>
#include <stdio.h>
#include <unistd.h>

#include "base/random.h"
#include "data/streaming/seeker.h"
#include "data/streaming/transfer.h"
#include "support/testing.h"

enum { ROWS = 9000, COLUMNS = 30, WANTED = 5000 };
static float values[ROWS * COLUMNS];

static void fill(void) {
    for (int i = 0; i < ROWS * COLUMNS; i++) values[i] = (float)i;
}

static void save_npy(const char *path, hm_range rows, const char *by_columns) {
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    const char *header = hm_format(&arena, "{'descr': '<f4', 'fortran_order': %s, 'shape': (%d, %d)}", by_columns,
                                   (int)rows.count, COLUMNS);
    fprintf(file, "\x93NUMPY%c%c%c%c%-100s\n", 1, 0, 101, 0, header);
    fwrite(values + rows.first * COLUMNS, sizeof *values * COLUMNS, (size_t)rows.count, file);
    fclose(file);
}

/* After a block of the user's, which moves every address. */
static void save_hdf5(const char *path, hm_range rows, hid_t type, hsize_t chunk_rows) {
    const hid_t start = H5Pcreate(H5P_FILE_CREATE), creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_userblock(start, 512);
    if (chunk_rows) H5Pset_chunk(creation, 2, (hsize_t[]){chunk_rows, 7});
    if (chunk_rows) H5Pset_deflate(creation, 1);
    const hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, start, H5P_DEFAULT);
    const hid_t space = H5Screate_simple(2, (hsize_t[]){rows.count, COLUMNS}, NULL);
    const hid_t dataset = H5Dcreate2(file, "x", type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    ck_assert(H5Dwrite(dataset, H5T_NATIVE_FLOAT, space, space, H5P_DEFAULT, values + rows.first * COLUMNS) >= 0);
    ck_assert(H5Dclose(dataset) >= 0 && H5Fclose(file) >= 0);
}

enum { NPY, CONTIGUOUS, CHUNKED, ODD_TYPE, SEVERAL, KINDS };

static const char *save(int kind) {
    const hm_range all = {0, ROWS};
    fill();
    if (kind == NPY) save_npy("a", all, "False");
    if (kind == CONTIGUOUS) save_hdf5("a", all, H5T_IEEE_F64BE, 0);
    if (kind == CHUNKED) save_hdf5("a", all, H5T_STD_I32LE, 130);
    if (kind == ODD_TYPE) save_hdf5("a", all, H5T_NATIVE_LDOUBLE, 0);
    if (kind != SEVERAL) return "a";
    save_npy("part1", (hm_range){0, 4500}, "False");
    save_hdf5("part2", (hm_range){4500, 1}, H5T_IEEE_F32LE, 0);
    save_hdf5("part3", (hm_range){4501, 499}, H5T_IEEE_F32LE, 100);
    save_hdf5("part4", (hm_range){5000, 4000}, H5T_IEEE_F32LE, 4000);
    return "part*";
}

static hm_seeker *open_seeker(const hm_reading *reading, hm_reader **reader) {
    assert_ok(hm_reader_open(reading, reader, &error));
    ck_assert_ptr_nonnull(hm_reader_placement(*reader));
    return hm_seeker_new(&arena, hm_reader_placement(*reader));
}

/* Runs with gaps and repeats, which start anywhere. */
static int64_t *some_rows(void) {
    int64_t *rows = HM_NEW(&arena, int64_t, WANTED);
    for (int i = 0; i < WANTED; i++)
        rows[i] = (hm_permute(hm_key_new(1, 0), ROWS, i / 250) + i % 250 * (i / 250 % 4) / 2) % ROWS;
    return rows;
}

START_TEST(any_rows_and_columns_are_read) {
    const bool chooses = _i >= KINDS;
    const hm_reading reading = {.path = save(_i % KINDS),
                                .options.columns = {(const char *[]){"20-", "3"}, 2 * chooses}};
    const int64_t columns = chooses ? 11 : COLUMNS, *lists[] = {some_rows(), NULL};
    float *found = HM_NEW(&arena, float, (WANTED * columns));
    hm_reader *reader = NULL;
    hm_seeker *seeker = open_seeker(&reading, &reader);
    hm_seeker_plan(seeker, lists[0], (hm_range){77, 999});
    assert_ok(hm_seeker_next(seeker, found, 1, &error)); /* and the rest is dropped */
    for (size_t k = 0; k < HM_COUNT(lists); k++) {
        const int64_t first = lists[k] ? 0 : ROWS - WANTED;
        hm_seeker_plan(seeker, lists[k], (hm_range){first, WANTED});
        for (int64_t at = 0; at < WANTED; at += 625)
            assert_ok(hm_seeker_next(seeker, found + at * columns, 625, &error));
        int64_t wrong = 0;
        for (int64_t i = 0; i < WANTED * columns; i++) {
            const int64_t row = lists[k] ? lists[k][i / columns] : first + i / columns, column = i % columns;
            wrong += found[i] != values[row * COLUMNS + (!chooses ? column : column < 10 ? 20 + column : 3)];
        }
        ck_assert_int_eq(wrong, 0);
    }
    hm_seeker_close(seeker);
    hm_reader_close(reader);
}
END_TEST

START_TEST(a_file_that_changes_is_an_error) {
    const hm_reading reading = {.path = save(_i / 2)};
    float row[COLUMNS];
    hm_reader *reader = NULL;
    hm_seeker *seeker = open_seeker(&reading, &reader);
    hm_seeker_plan(seeker, NULL, (hm_range){0, 1});
    assert_ok(hm_seeker_next(seeker, row, 1, &error));
    ck_assert_int_eq(_i % 2 ? truncate("a", 5000) : utimensat(AT_FDCWD, "a", (struct timespec[]){{1, 0}, {1, 0}}, 0),
                     0);
    hm_seeker_plan(seeker, NULL, (hm_range){ROWS - 1, 1});
    assert_fails(hm_seeker_next(seeker, row, 1, &error), HM_FAILED, "a: it changed while it was being read");
    hm_seeker_close(seeker);
    hm_reader_close(reader);
}
END_TEST

START_TEST(one_file_in_fortran_order_leaves_all_unplaced) {
    const hm_reading reading = {.path = save(SEVERAL)};
    save_npy("part2", (hm_range){0, 2}, "True");
    hm_reader *reader = NULL;
    assert_ok(hm_reader_open(&reading, &reader, &error));
    ck_assert_ptr_null(hm_reader_placement(reader));
    hm_reader_close(reader);
}
END_TEST

START_TEST(a_transfer_does_without_the_kernels_queue) {
    const hm_reading reading = {.path = save(NPY)};
    hm_reader *reader = NULL;
    assert_ok(hm_reader_open(&reading, &reader, &error));
    const hm_part *part = hm_reader_placement(reader)->parts;
    hm_transfer transfer = hm_transfer_new(&arena, &(hm_read_queue){.is_refused = true}, sizeof values);
    const char *bytes = NULL;
    assert_ok(hm_transfer_open(&transfer, part, &error));
    hm_transfer_begin(&transfer, (hm_range){part->offset + 5000, sizeof values - 5000});
    assert_ok(hm_transfer_finish(&transfer, &bytes, &error));
    ck_assert_mem_eq(bytes, (char *)values + 5000, sizeof values - 5000);
    hm_transfer_close(&transfer);
    hm_reader_close(reader);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_transfer_does_without_the_kernels_queue);
    tcase_add_loop_test(tests, any_rows_and_columns_are_read, 0, 2 * KINDS);
    tcase_add_loop_test(tests, a_file_that_changes_is_an_error, 0, 2 * ODD_TYPE);
    tcase_add_test(tests, one_file_in_fortran_order_leaves_all_unplaced);
}
