/* Reading IDX and .npy, plain and gzipped, from files that are spelt out here byte by byte. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "data/reading.h"

static void gzip(const char *path, const char *to) {
    size_t size = 0;
    const char *bytes = read_file(path, &size);
    gzFile file = gzopen(to, "wb");
    ck_assert_int_eq(gzwrite(file, bytes, (unsigned)size), (int)size);
    ck_assert_int_eq(gzclose(file), Z_OK);
}

/* Writes the files "array" and "array.gz". */
static void write_both(const void *header, size_t header_size, const void *values, size_t size) {
    char *bytes = HM_NEW(&arena, char, header_size + size);
    memcpy(bytes, header, header_size);
    memcpy(bytes + header_size, values, size);
    write_file("array", bytes, header_size + size);
    gzip("array", "array.gz");
}

static void write_npy(int version, const char *dictionary, const void *values, size_t size) {
    char header[256] = "\x93NUMPY";
    const int start = version == 1 ? 10 : 12, length = sprintf(header + start, "%s\n", dictionary);
    header[6] = (char)version;
    header[8] = (char)length;
    write_both(header, (size_t)start + (size_t)length, values, size);
}

static const char *describe(const char *type, const char *shape) {
    return hm_format(&arena, "{'descr': %s, 'fortran_order': False, 'shape': %s, }", type, shape);
}

/* Two values of each type, big-endian. */
static const struct {
    const char *npy, *bytes;
    float values[2];
    char idx;
} TYPES[] = {
    {"b1", "\xff\0", {1, 0}, 0},
    {"u1", "\xff\2", {255, 2}, 0x08},
    {"i1", "\xff\2", {-1, 2}, 0x09},
    {"u2", "\xff\xfe\1\2", {65534, 258}, 0},
    {"i2", "\xff\xfe\1\2", {-2, 258}, 0x0B},
    {"u4", "\x80\0\0\0\0\0\1\2", {0x1p31F, 258}, 0},
    {"i4", "\x80\0\0\0\0\0\1\2", {-0x1p31F, 258}, 0x0C},
    {"u8", "\x80\0\0\0\0\0\0\0\0\0\0\0\0\0\1\2", {0x1p63F, 258}, 0},
    {"i8", "\x80\0\0\0\0\0\0\0\0\0\0\0\0\0\1\2", {-0x1p63F, 258}, 0},
    {"f2", "\xc1\0\0\1", {-2.5F, 0x1p-24F}, 0},
    {"f2", "\x7c\0\x80\0", {INFINITY, -0.0F}, 0},
    {"f4", "\xc0\x20\0\0\x3f\x80\0\1", {-2.5F, 1 + 0x1p-23F}, 0x0D},
    {"f8", "\xc0\4\0\0\0\0\0\0\x7f\xe0\0\0\0\0\0\0", {-2.5F, INFINITY}, 0x0E}, /* the second is 2^1023 */
};

START_TEST(every_type_is_read_in_either_byte_order) {
    const size_t size = (size_t)(TYPES[_i].npy[1] - '0');
    write_npy(1 + _i % 3, describe(hm_format(&arena, "'>%s'", TYPES[_i].npy), "(2,)"), TYPES[_i].bytes, 2 * size);
    ck_assert_int_eq(assert_holds("array", NULL, 1, TYPES[_i].values, 2).axes, 1);
    char little[16];
    for (size_t i = 0; i < 2 * size; i++) little[i] = TYPES[_i].bytes[i ^ (size - 1)];
    write_npy(1, describe(hm_format(&arena, "'<%s'", TYPES[_i].npy), "(2, 1)"), little, 2 * size);
    assert_holds("array.gz", NULL, 2, TYPES[_i].values, 2);
    if (!TYPES[_i].idx) return;
    const char header[] = {0, 0, TYPES[_i].idx, 2, 0, 0, 0, 1, 0, 0, 0, 2};
    write_both(header, sizeof header, TYPES[_i].bytes, 2 * size);
    ck_assert_int_eq(assert_holds("array", NULL, 1, TYPES[_i].values, 2).size[1], 2);
    assert_holds("array.gz", NULL, 1, TYPES[_i].values, 2);
}
END_TEST

START_TEST(either_axis_order_gives_rows) {
    enum { ROWS = 500, HEIGHT = 9, WIDTH = 11, COUNT = ROWS * HEIGHT * WIDTH };
    static float by_rows[COUNT], by_columns[WIDTH][HEIGHT][ROWS];
    for (int i = 0; i < COUNT; i++)
        by_rows[i] = by_columns[i % WIDTH][i / WIDTH % HEIGHT][i / WIDTH / HEIGHT] = (float)i;
    write_npy(1, describe("'<f4'", "(500, 9, 11)"), by_rows, sizeof by_rows);
    assert_holds("array", NULL, 499, by_rows, COUNT);
    write_npy(1, "{\"shape\":(500L,9L,11L),\"fortran_order\":True,\"descr\":\"<f4\"}", by_columns, sizeof by_columns);
    ck_assert_int_eq(assert_holds("array", NULL, 1, by_rows, COUNT).size[2], WIDTH);
    assert_holds("array.gz", NULL, 150, by_rows, COUNT);
}
END_TEST

static const struct {
    const char *type, *shape, *words;
} BAD_HEADERS[] = {
    {"'|O'", "(4,)", "Python objects"},
    {"[('shape', '<f4')]", "(1,)", "structured"},
    {"'<c8'", "(1,)", "complex"},
    {"'<U1'", "(1,)", "strings"},
    {"'<M8[s]'", "(1,)", "dates"},
    {"'<f16'", "(1,)", "long doubles"},
    {"'<i3'", "(1,)", "'descr'"},
    {"'|u1'", "(-4,)", "'shape'"},
    {"'|u1'", "(2 2)", "'shape'"},
    {"'<f4'", "()", "no axes"},
    {"'|u1'", "(0, 4)", "no rows"},
    {"'|u1'", "(4, 0)", "no columns"},
    {"'|u1'", "(1, 1, 1, 1, 1, 1, 4)", "7 axes"},
    {"'|u1'", "(99999999999999999999999,)", "rows; at most"},
    {"'|u1'", "(1, 4294967296, 4294967296)", "values in a row"},
    {"'<f8'", "(2147483647, 16777216)", "cut off"},
    {"'|u1'", "(5,)", "cut off"},
    {"'|u1'", "(3,)", "trailing bytes"},
};

START_TEST(a_bad_header_is_refused_with_its_cause) {
    write_npy(1, describe(BAD_HEADERS[_i].type, BAD_HEADERS[_i].shape), "1234", 4);
    hm_reader *reader = NULL;
    assert_fails(hm_reader_open(&(hm_reading){.path = "array"}, &reader, &error), HM_BAD_INPUT, BAD_HEADERS[_i].words);
    assert_refused("array.gz", NULL, BAD_HEADERS[_i].words);
}
END_TEST

/* Large enough for zlib to unpack straight into the reader's block, and to stop just before the checksum. */
START_TEST(cut_or_flipped_gzip_is_refused) {
    static const char zeros[16 << 16];
    write_both("\0\0\x08\2\0\0\0\x10\0\0\xf0\0", 12, zeros, (size_t)16 * 0xf000);
    size_t size = 0;
    char *bytes = read_file("array.gz", &size);
    for (size_t kept = size - 12; kept < size; kept++) {
        write_file("bad.gz", bytes, kept);
        assert_refused("bad.gz", NULL, "bad.gz: the file is cut off");
    }
    bytes[size - 6] ^= 1;
    write_file("bad.gz", bytes, size);
    assert_refused("bad.gz", NULL, "the gzip data is damaged: incorrect data check");
}
END_TEST

START_TEST(every_cut_is_refused) {
    write_npy(2, describe("'<i2'", "(2, 2)"), "12345678", 8);
    size_t size = 0;
    const char *bytes = read_file(_i ? "array.gz" : "array", &size);
    for (size_t kept = 0; kept < size; kept++) {
        write_file("cut", bytes, kept);
        assert_refused("cut", NULL, kept == 0 ? "empty" : kept < 6 ? "cut: " : "cut off");
    }
}
END_TEST

START_TEST(what_is_no_array_is_named) {
    assert_refused("absent", NULL, "absent: cannot read: No such file");
    assert_refused(".", NULL, "a folder");
    ck_assert_int_eq(mkfifo("pipe", 0600), 0);
    assert_refused("pipe", NULL, "a pipe");
    write_file("table.npy", "\1\0\2\0", 4);
    assert_refused("table.npy", NULL, "these are read: .npy, ");
    write_file("a.npz", "PK\3\4....", 8);
    assert_refused("a.npz", NULL, "a.npz: the file is cut off");
    write_npy(4, describe("'|u1'", "(1,)"), "1", 1);
    assert_refused("array", NULL, "version 4");
    assert_refused("array", "images", "take no key");
    write_both("\0\0\x08\x09", 4, (char[36]){0}, 36);
    assert_refused("array", NULL, "9 axes");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_type_is_read_in_either_byte_order, 0, HM_COUNT(TYPES));
    tcase_add_test(tests, either_axis_order_gives_rows);
    tcase_add_loop_test(tests, a_bad_header_is_refused_with_its_cause, 0, HM_COUNT(BAD_HEADERS));
    tcase_add_test(tests, cut_or_flipped_gzip_is_refused);
    tcase_add_loop_test(tests, every_cut_is_refused, 0, 2);
    tcase_add_test(tests, what_is_no_array_is_named);
}
