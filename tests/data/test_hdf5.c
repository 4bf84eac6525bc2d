/* Reading HDF5 files that Harmonium did not write. */
#include <hdf5.h>
#include <unistd.h>

#include "data/reading.h"
#include "store/dataset.h"

enum { ROWS = 3000, COLUMNS = 10, COUNT = ROWS * COLUMNS };
static float values[COUNT];
static hid_t file, creation;

static void begin(int distinct_values) {
    for (int i = 0; i < COUNT; i++) values[i] = (float)(i % distinct_values);
    file = H5Fcreate("a.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    creation = H5Pcreate(H5P_DATASET_CREATE);
}

static void end(void) { ck_assert(H5Pclose(creation) >= 0 && H5Fclose(file) >= 0); }

static void chunk(hsize_t rows, hsize_t columns) {
    ck_assert(H5Pset_chunk(creation, 2, (hsize_t[]){rows, columns}) >= 0);
}

/* A dataset of ROWS x COLUMNS, of which the first `rows` are written. */
static void add(const char *name, hid_t type, hsize_t rows) {
    const hid_t space = H5Screate_simple(2, (hsize_t[]){ROWS, COLUMNS}, NULL);
    const hid_t dataset = H5Dcreate2(file, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    if (rows > 0) {
        H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){0, 0}, NULL, (hsize_t[]){rows, COLUMNS}, NULL);
        ck_assert(H5Dwrite(dataset, H5T_NATIVE_FLOAT, space, space, H5P_DEFAULT, values) >= 0);
    }
    ck_assert(H5Dclose(dataset) >= 0 && H5Sclose(space) >= 0);
}

static hid_t real16(size_t exponent_bits) {
    const hid_t type = H5Tcopy(H5T_IEEE_F32LE);
    H5Tset_fields(type, 15, 15 - exponent_bits, exponent_bits, 0, 15 - exponent_bits);
    H5Tset_size(type, 2);
    H5Tset_ebias(type, ((size_t)1 << (exponent_bits - 1)) - 1);
    return type;
}

START_TEST(any_number_type_is_read) {
    const hid_t twelve_bits = H5Tcopy(H5T_STD_I16LE);
    H5Tset_precision(twelve_bits, 12);
    H5Tset_offset(twelve_bits, 3);
    const hid_t half = real16(5), bfloat = real16(8);
    const hid_t types[] = {H5T_STD_U8LE,   H5T_STD_I16BE,      H5T_STD_U32LE, H5T_STD_I64BE, H5T_IEEE_F32BE,
                           H5T_IEEE_F64LE, H5T_NATIVE_LDOUBLE, twelve_bits,   half,          bfloat};
    for (size_t i = 0; i < HM_COUNT(types); i++) {
        begin(251);
        add("x", types[i], ROWS);
        end();
        ck_assert_int_eq(assert_holds("a.h5", NULL, 777, values, COUNT).size[1], COLUMNS);
    }
}
END_TEST

START_TEST(h5pys_bool_is_read) {
    begin(2);
    const signed char flags[] = {0, 1, 0};
    const hid_t type = H5Tenum_create(H5T_STD_I8LE), space = H5Screate_simple(1, (hsize_t[]){3}, NULL);
    H5Tenum_insert(type, "FALSE", &flags[0]);
    H5Tenum_insert(type, "TRUE", &flags[1]);
    const hid_t dataset = H5Dcreate2(file, "x", type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    ck_assert(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, flags) >= 0 && H5Dclose(dataset) >= 0);
    end();
    assert_holds("a.h5", NULL, 2, values, 3);
}
END_TEST

START_TEST(chunks_are_read_in_whole_bands) {
    begin(COUNT);
    chunk(7, 3);
    H5Pset_shuffle(creation);
    H5Pset_deflate(creation, 1);
    add("x", H5T_IEEE_F32LE, ROWS);
    end();
    assert_holds("a.h5", "x", 11, values, COUNT);
    hm_dataset *dataset = NULL;
    hm_dataset_layout layout;
    assert_ok(hm_dataset_open("a.h5", "x", &dataset, &layout, &error));
    ck_assert(layout.band % 7 == 0 && layout.band < ROWS);
    hm_dataset_close(dataset);
}
END_TEST

START_TEST(keys_find_datasets_or_list_them) {
    begin(100);
    H5Gclose(H5Gcreate2(file, "train", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    add("train/x", H5T_STD_U8LE, ROWS);
    add("names", H5T_C_S1, 0);
    H5Lcreate_soft("/train/x", file, "alias", H5P_DEFAULT, H5P_DEFAULT);
    end();
    assert_holds("a.h5", "train/x", ROWS, values, COUNT);
    assert_holds("a.h5", "/alias", ROWS, values, COUNT);
    const char *const wrong[] = {NULL, "", "/", "train", "train/y", "test/x", "train/x/y"};
    for (size_t i = 0; i < HM_COUNT(wrong); i++) assert_refused("a.h5", wrong[i], "the file has /names, /train/x");
    assert_refused("a.h5", "names", "a.h5:/names: it holds strings");
    ck_assert_int_eq(truncate("a.h5", COUNT / 2), 0);
    assert_refused("a.h5", "train/x", "cut off");
    begin(1);
    end();
    assert_refused("a.h5", NULL, "no datasets");
}
END_TEST

START_TEST(unwritten_values_need_a_chosen_fill) {
    begin(1);
    add("unwritten", H5T_STD_U8LE, 0);
    chunk(1000, COLUMNS);
    add("no_chunks", H5T_STD_U8LE, 0);
    add("some_chunks", H5T_STD_U8LE, 2000);
    H5Pset_fill_value(creation, H5T_NATIVE_FLOAT, &values[0]);
    add("filled", H5T_STD_U8LE, 2000);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    add("never_filled", H5T_STD_U8LE, 2000);
    end();
    assert_refused("a.h5", "unwritten", "never written");
    assert_refused("a.h5", "no_chunks", "never written");
    assert_refused("a.h5", "some_chunks", "only 2 of its 3 chunks were written");
    assert_refused("a.h5", "never_filled", "only 2 of its 3 chunks were written");
    assert_holds("a.h5", "filled", ROWS, values, COUNT);
}
END_TEST

START_TEST(other_files_and_filters_are_refused) {
    begin(100);
    add("x", H5T_STD_U8LE, ROWS);
    H5Lcreate_external("a.h5", "/x", file, "link", H5P_DEFAULT, H5P_DEFAULT);
    H5Lcreate_soft("/link", file, "alias", H5P_DEFAULT, H5P_DEFAULT);
    H5Pset_external(creation, "raw.bin", 0, COUNT);
    add("external", H5T_STD_U8LE, ROWS);
    creation = H5Pcreate(H5P_DATASET_CREATE);
    const hid_t space = H5Screate_simple(2, (hsize_t[]){ROWS, COLUMNS}, NULL);
    H5Pset_virtual(creation, space, "absent.h5", "/x", space);
    add("virtual", H5T_STD_U8LE, 0);
    creation = H5Pcreate(H5P_DATASET_CREATE);
    chunk(ROWS, COLUMNS);
    H5Pset_filter(creation, 32000, H5Z_FLAG_OPTIONAL, 0, NULL);
    add("lzf", H5T_STD_U8LE, ROWS);
    end();
    assert_refused("a.h5", "link", "external link");
    assert_refused("a.h5", "alias", "external link");
    assert_refused("a.h5", "external", "external storage");
    assert_refused("a.h5", "virtual", "virtual dataset");
    assert_refused("a.h5", "lzf", "32000");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, any_number_type_is_read);
    tcase_add_test(tests, h5pys_bool_is_read);
    tcase_add_test(tests, chunks_are_read_in_whole_bands);
    tcase_add_test(tests, keys_find_datasets_or_list_them);
    tcase_add_test(tests, unwritten_values_need_a_chosen_fill);
    tcase_add_test(tests, other_files_and_filters_are_refused);
}
