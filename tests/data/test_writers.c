/* Each output format holds the result, and appears whole or not at all. */
#include <math.h>
#include <png.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/files.h"
#include "data/reading.h"
#include "data/writers/writer.h"

enum { COUNT = 60000 };
static float noise[COUNT];
static const char *const NAMES[] = {"a.npy", "a.H5", "a.hdf5", "a.CSV", "a.png"};
static const hm_result NOISE = {.name = "h", .type = HM_FLOAT32, .shape = {3, {COUNT / 20, 4, 5}}, .white = 1};

static void make_noise(void) {
    for (uint32_t i = 0, state = 1; i < COUNT; i++) noise[i] = (float)(state = state * 1664525 + 1013904223) * 0x1p-32F;
}

/* A row at a time. */
static hm_status save(const char *path, hm_result result, const void *values) {
    hm_writer *writer = NULL;
    HM_TRY(hm_writer_open(path, &result, &writer, &error));
    const size_t row_bytes = (size_t)hm_shape_product(&result.shape, 1) * hm_scalar_size(result.type);
    hm_status status = HM_OK;
    for (size_t row = 0; row < (size_t)result.shape.size[0] && status == HM_OK; row++)
        status = hm_writer_append(writer, (const char *)values + row * row_bytes, 1, &error);
    if (status == HM_OK) status = hm_writer_commit(writer, &error);
    hm_writer_close(writer);
    return status;
}

START_TEST(arrays_come_back) {
    const char *key = _i > 0 ? "/h" : NULL;
    make_noise();
    assert_ok(save(NAMES[_i], NOISE, noise));
    ck_assert_int_eq(assert_holds(NAMES[_i], key, 100, noise, COUNT).size[2], 5);
    assert_ok(save(NAMES[_i], (hm_result){.name = "h", .type = HM_FLOAT64, .shape = {1, {2}}}, (double[]){-1.5, 3}));
    ck_assert_int_eq(assert_holds(NAMES[_i], key, 1, (float[]){-1.5F, 3}, 2).axes, 1);
}
END_TEST

START_TEST(csv_keeps_names_as_text_and_values_exact) {
    hm_result result = {.name = "h", .type = HM_FLOAT32, .shape = {2, {2, 3}}};
    assert_ok(save("a.csv", result, (float[]){0, 1, -0.0F, 0.1F, 16777215, -INFINITY}));
    ck_assert_str_eq(read_file("a.csv", NULL), "row,h_0,h_1,h_2\n0,0,1,-0\n1,0.100000001,16777215,-inf\n");
    result.columns = (const char *const[]){"log_p", "a,\"b\"", "=1+1"};
    result.type = HM_FLOAT64;
    result.shape.size[0] = 1;
    assert_ok(save("a.csv", result, (double[]){0.1 + 0.2, 1e300, 2}));
    ck_assert_str_eq(read_file("a.csv", NULL),
                     "row,log_p,\"a,\"\"b\"\"\",'=1+1\n0,0.30000000000000004,1.0000000000000001e+300,2\n");
}
END_TEST

START_TEST(ids_come_back) {
    static const char *const IDS[] = {"=1+1", "'-x",  "'a",   "# 1",  "a,\"b", "NA",   "7",    "s|1|",
                                      "s|2|", "s|3|", "s|4|", "s|5|", "s|6|",  "s|7|", "s|8|", "s|9|"};
    const int64_t rows = 2 * HM_COUNT(IDS);
    hm_result result = {
        "h", (const char *const[]){"2019", "-b"}, HM_FLOAT32, {2, {rows, 2}}, .ids = {IDS, HM_COUNT(IDS)}};
    const char *path = _i ? "a.h5" : "a.csv";
    make_noise();
    assert_ok(save(path, result, noise));
    assert_holds(path, NULL, 5, noise, 2 * rows);
    hm_reader *reader = NULL;
    const hm_reading reading = {.path = path};
    assert_ok(hm_reader_open(&reading, &reader, &error));
    ck_assert_int_eq(hm_reader_ids(reader).count, rows);
    for (int row = 0; row < rows; row++) ck_assert_str_eq(hm_reader_ids(reader).items[row], IDS[row / 2]);
    hm_reader_close(reader);
    if (!_i) ck_assert_ptr_nonnull(strstr(read_file(path, NULL), "id,2019,'-b\n'=1+1,"));
    result.ids.count--;
    assert_fails(save(path, result, noise), HM_FAILED, "15 ids do not fit 32 rows");
}
END_TEST

/* The same twelve values in each shape, drawn at 16 times their size. The probe is one pixel of the file. */
static const struct {
    hm_shape shape;
    unsigned width, height, x, y;
    png_byte colour[3];
} SHEETS[] = {
    {{2, {3, 4}}, 67, 67, 34 + 16, 1, {5, 5, 5}},            /* three squares, two across */
    {{2, {3, 4}}, 67, 67, 1 + 16, 34 + 16, {255, 255, 255}}, /* too bright */
    {{2, {3, 4}}, 67, 67, 33, 5, {128, 128, 128}},           /* the border */
    {{2, {2, 6}}, 96, 32, 0, 0, {0, 0, 0}},                  /* a raster; too dark */
    {{2, {2, 6}}, 96, 32, 32, 16, {8, 8, 8}},
    {{3, {1, 2, 6}}, 98, 34, 1 + 16, 1 + 16, {7, 7, 7}},
    {{4, {1, 1, 2, 6}}, 98, 34, 1 + 16, 1 + 16, {7, 7, 7}},
    {{4, {1, 2, 6, 1}}, 98, 34, 1 + 16, 1 + 16, {7, 7, 7}},
    {{4, {1, 3, 2, 2}}, 34, 34, 1 + 16, 1, {1, 5, 9}},
    {{4, {1, 2, 2, 3}}, 34, 34, 1 + 16, 1, {3, 4, 5}},
};

START_TEST(pictures_are_laid_out_by_shape) {
    const float values[] = {-9, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 9999};
    assert_ok(save("a.png", (hm_result){.type = HM_FLOAT32, .shape = SHEETS[_i].shape, .white = 510}, values));
    png_image image = {.version = PNG_IMAGE_VERSION};
    ck_assert(png_image_begin_read_from_file(&image, "a.png"));
    ck_assert_uint_eq(image.width, SHEETS[_i].width);
    ck_assert_uint_eq(image.height, SHEETS[_i].height);
    image.format = PNG_FORMAT_RGB;
    png_byte pixels[100 * 100][3];
    ck_assert(png_image_finish_read(&image, NULL, pixels, 0, NULL));
    ck_assert_mem_eq(pixels[SHEETS[_i].y * image.width + SHEETS[_i].x], SHEETS[_i].colour, 3);
}
END_TEST

START_TEST(what_does_not_fit_is_refused_at_open) {
    assert_fails(save("a.doc", NOISE, NULL), HM_BAD_INPUT, "one of .npy, .h5, .hdf5, .csv, .png");
    assert_fails(save("a.png", (hm_result){.shape = {2, {1, 4}}}, NULL), HM_BAD_INPUT, "not pictures");
    assert_fails(save("a.png", (hm_result){.shape = {2, {0, 4}}, .white = 1}, NULL), HM_BAD_INPUT, "nothing to draw");
    assert_fails(save("a.png", (hm_result){.shape = {4, {1, 2, 2, 2}}, .white = 1}, NULL), HM_BAD_INPUT, "channels");
    const hm_result huge = {.shape = {2, {HM_MAX_ROWS, HM_MAX_UNITS}}, .white = 1};
    assert_fails(save("a.png", huge, NULL), HM_BAD_INPUT, "too large");
}
END_TEST

START_TEST(a_failure_leaves_no_file) {
    assert_fails(save(hm_format(&arena, "absent/%s", NAMES[_i]), NOISE, NULL), HM_BAD_INPUT, "No such file");
    assert_ok(hm_make_folder("out", &error));
    const char *path = hm_format(&arena, "out/%s", NAMES[_i]);
    hm_writer *writer = NULL;
    assert_ok(hm_writer_open(path, &NOISE, &writer, &error));
    assert_fails(hm_writer_append(writer, noise, COUNT, &error), HM_FAILED, "rows were given");
    assert_fails(hm_writer_commit(writer, &error), HM_FAILED, "0 rows were given");
    hm_writer_close(writer);

    make_noise();
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){.rlim_cur = 10000, .rlim_max = usual.rlim_max});
    const hm_status status = save(path, NOISE, noise);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_fails(status, HM_FAILED, "cannot write: File too large");
    ck_assert_int_eq(rmdir("out"), 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, arrays_come_back, 0, 3);
    tcase_add_test(tests, csv_keeps_names_as_text_and_values_exact);
    tcase_add_loop_test(tests, ids_come_back, 0, 2);
    tcase_add_loop_test(tests, pictures_are_laid_out_by_shape, 0, HM_COUNT(SHEETS));
    tcase_add_test(tests, what_does_not_fit_is_refused_at_open);
    tcase_add_loop_test(tests, a_failure_leaves_no_file, 0, HM_COUNT(NAMES));
}
