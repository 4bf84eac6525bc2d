/* Several files as one array: their ids, and rows of unequal size. */
#include <string.h>

#include "base/files.h"
#include "data/reading.h"

static void write_text(const char *path, const char *text) { write_file(path, text, strlen(text)); }

static const struct {
    const char *glob, *ids;
} GLOBS[] = {
    {"a/*_t1.pgm", "p1 p2"}, {"a/p?_t[1].p*", "1 2/1"}, {"a/*", "p1_t1 p2_t1"},      {"*/p1*.pgm", "a/_t1 b/_t1"},
    {"*/p1_t1.pgm", "a b"},  {"a/p1_t1.*", "p1_t1"},    {"sub-*/sub-*_t1.pgm", "7"}, {"a", "p1_t1 p2_t1"},
};

START_TEST(ids_are_what_the_wildcards_matched) {
    const char *const folders[] = {"a", "b", "sub-7"};
    const char *const files[] = {"a/p1_t1.pgm", "a/p2_t1.pgm", "b/p1_t1.pgm", "sub-7/sub-7_t1.pgm"};
    for (size_t i = 0; i < HM_COUNT(folders); i++) assert_ok(hm_make_folder(folders[i], &error));
    for (size_t i = 0; i < HM_COUNT(files); i++) write_text(files[i], "P2 1 1 9 5");
    const hm_reading reading = {.path = GLOBS[_i].glob};
    hm_reader *reader = NULL;
    assert_ok(hm_reader_open(&reading, &reader, &error));
    const char *ids = "";
    for (int i = 0; i < hm_reader_ids(reader).count; i++)
        ids = hm_format(&arena, "%s%s%s", ids, i ? " " : "", hm_reader_ids(reader).items[i]);
    hm_reader_close(reader);
    ck_assert_str_eq(ids, GLOBS[_i].ids);
}
END_TEST

START_TEST(pictures_of_unequal_size_are_read_when_asked) {
    write_text("1.pgm", "P2 2 1 9  1 2");
    write_text("2.pgm", "P2 1 3 9  3 4 5");
    write_text("3.pgm", "P2 2 1 9  6 7");
    write_text("list", "1.pgm\r3.pgm\r");
    loaded listed;
    assert_ok(load("list", NULL, 1, &listed));
    ck_assert(listed.shape.size[0] == 2 && listed.values[3] == 7);
    assert_refused("?.pgm", NULL, "2.pgm: its rows have the shape [1, 3, 1]");
    hm_reading reading = {.path = "?.pgm", .any_shapes = true};
    hm_reader *reader = NULL;
    assert_ok(hm_reader_open(&reading, &reader, &error));
    float values[7], *next = values;
    for (int row = 0; row < 3; row++) {
        const hm_shape shape = hm_reader_row_shape(reader, row);
        ck_assert(shape.axes == 3 && shape.size[1] == (row == 1 ? 3 : 1));
        assert_ok(hm_reader_next(reader, next, 1, &error));
        next += hm_shape_product(&shape, 0);
    }
    hm_reader_close(reader);
    for (int i = 0; i < 7; i++) ck_assert_float_eq(values[i], i + 1);
    write_text("4.csv", "1,2,3");
    reading.path = "[1-4].*";
    assert_fails(hm_reader_open(&reading, &reader, &error), HM_BAD_INPUT, "4.csv: its rows have the shape [3]");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, ids_are_what_the_wildcards_matched, 0, HM_COUNT(GLOBS));
    tcase_add_test(tests, pictures_of_unequal_size_are_read_when_asked);
}
