/* The store gives back what it was given, or refuses; and a failing disk leaves no file behind. */
#include <errno.h>
#include <glob.h>
#include <hdf5.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/files.h"
#include "store/store.h"
#include "support/testing.h"

/* These stand in for the C library's functions, which HDF5 calls. After `calls_left` calls, they fail. */
static long calls_left = -1;
static bool fails_once;

static bool disk_fails(int cause) {
    if (calls_left > 0) calls_left--;
    if (calls_left != 0) return false;
    if (fails_once) calls_left = -1;
    errno = cause;
    return true;
}

ssize_t failing_write(int file, const void *bytes, size_t size, off_t at) __asm__("pwrite");
ssize_t failing_write(int file, const void *bytes, size_t size, off_t at) {
    return disk_fails(ENOSPC) ? -1 : syscall(SYS_pwrite64, file, bytes, size, at);
}

ssize_t failing_read(int file, void *bytes, size_t size, off_t at) __asm__("pread");
ssize_t failing_read(int file, void *bytes, size_t size, off_t at) {
    return disk_fails(EIO) ? -1 : syscall(SYS_pread64, file, bytes, size, at);
}

/* Which of the two names HDF5 calls depends on how it was built. */
ssize_t failing_write64(int file, const void *bytes, size_t size, off_t at) __asm__("pwrite64")
    __attribute__((alias("pwrite")));
ssize_t failing_read64(int file, void *bytes, size_t size, off_t at) __asm__("pread64") __attribute__((alias("pread")));

/* HDF5 leaks memory of its own on a damaged header or a failed close. The store's handles are counted below. */
const char *leaks_to_ignore(void) __asm__("__lsan_default_suppressions");
const char *leaks_to_ignore(void) { return "leak:libhdf5"; }

enum { COLUMNS = 7, FEW_ROWS = 20, MANY_ROWS = 9000, COUNTERS = 12 }; /* so many counters make HDF5 index their group */
static const char JOB[] = "name: caf\xc3\xa9\nseed: 1\n";
static float weight[MANY_ROWS][COLUMNS];

static const char *counter_name(int i) { return hm_format(&arena, "/state/counter%02d", i); }

static hm_status fill(hm_store *store, int64_t rows, int64_t slab) {
    for (int i = 0; i < rows * COLUMNS; i++) weight[i / COLUMNS][i % COLUMNS] = 0.25F * (float)i - 3.1F;
    HM_TRY(hm_store_put_text(store, "/job", JOB, &error));
    HM_TRY(hm_store_begin(store, "/model/v-h/weight", HM_FLOAT32, &(hm_shape){2, {rows, COLUMNS}}, &error));
    for (int64_t row = 0; row < rows; row += slab)
        HM_TRY(hm_store_append(store, weight[row], hm_min(slab, rows - row), &error));
    for (int i = 0; i < COUNTERS; i++) HM_TRY(hm_store_put_integer(store, counter_name(i), INT64_MIN + i, &error));
    return hm_store_commit(store, &error);
}

static hm_status save(const char *path, int64_t rows, int64_t slab) {
    hm_store *store = NULL;
    HM_TRY(hm_store_create(path, &store, &error));
    const hm_status status = fill(store, rows, slab);
    hm_store_close(store);
    return status;
}

/* Whatever is read without an error must be what was saved. */
static hm_status compare(hm_store *store) {
    const char *job = NULL;
    HM_TRY(hm_store_get_text(store, "/job", &arena, &job, &error));
    ck_assert_str_eq(job, JOB);
    hm_shape shape;
    float values[FEW_ROWS][COLUMNS];
    HM_TRY(hm_store_seek(store, "/model/v-h/weight", HM_FLOAT32, &shape, &error));
    ck_assert(shape.axes == 2 && shape.size[0] == FEW_ROWS && shape.size[1] == COLUMNS);
    HM_TRY(hm_store_next(store, values[0], 3, &error));
    HM_TRY(hm_store_next(store, values[3], FEW_ROWS - 3, &error));
    ck_assert_mem_eq(values, weight, sizeof values);
    bool has = false;
    int64_t counter = 0;
    HM_TRY(hm_store_has(store, counter_name(5), &has, &error));
    ck_assert(has);
    HM_TRY(hm_store_get_integer(store, counter_name(5), &counter, &error));
    ck_assert_int_eq(counter, INT64_MIN + 5);
    return HM_OK;
}

static hm_status verify(hm_store *store) {
    const hm_store_entry *entries = NULL;
    int count = 0;
    HM_TRY(hm_store_verify(store, &arena, &entries, &count, &error));
    ck_assert_int_eq(count, 2 + COUNTERS);
    ck_assert_str_eq(entries[0].name, "/job");
    ck_assert_str_eq(entries[0].type, "text");
    ck_assert_str_eq(entries[1].type, "float32");
    ck_assert(entries[0].shape.axes == 0 && entries[1].shape.size[1] == COLUMNS);
    ck_assert_str_eq(entries[count - 1].name, counter_name(COUNTERS - 1));
    return HM_OK;
}

static hm_status with_open(const char *path, hm_status (*action)(hm_store *)) {
    hm_store *store = NULL;
    HM_TRY(hm_store_open(path, &store, &error));
    const hm_status status = action(store);
    hm_store_close(store);
    return status;
}

static void assert_no_drafts(void) {
    glob_t drafts;
    ck_assert_int_eq(glob(".*.part", 0, NULL, &drafts), GLOB_NOMATCH);
    globfree(&drafts);
}

START_TEST(equal_content_gives_equal_bytes) {
    assert_ok(save("a.h5", MANY_ROWS, MANY_ROWS));
    for (const time_t then = time(NULL); time(NULL) == then;) usleep(10000); /* HDF5's times count seconds */
    assert_ok(save("b.h5", MANY_ROWS, 333));
    size_t a_size = 0, b_size = 0;
    const char *a = read_file("a.h5", &a_size), *b = read_file("b.h5", &b_size);
    ck_assert(a_size == b_size && memcmp(a, b, a_size) == 0);
}
END_TEST

START_TEST(every_type_and_empty_item_comes_back) {
    const hm_scalar type = (hm_scalar)_i;
    const char bytes[6 * 8] = "forty-eight bytes make six values of any type...";
    const hm_shape shapes[] = {{3, {2, 1, 3}}, {2, {0, 4}}, {2, {4, 0}}};
    const char *const names[] = {"/full", "/no_rows", "/no_columns"};
    hm_store *store = NULL;
    assert_ok(hm_store_create("types.h5", &store, &error));
    for (int i = 0; i < 3; i++) {
        assert_ok(hm_store_begin(store, names[i], type, &shapes[i], &error));
        assert_ok(hm_store_append(store, bytes, shapes[i].size[0], &error));
    }
    assert_ok(hm_store_put_text(store, "/text", "", &error));
    assert_ok(hm_store_commit(store, &error));
    hm_store_close(store);

    assert_ok(hm_store_open("types.h5", &store, &error));
    for (int i = 0; i < 3; i++) {
        hm_shape shape;
        char back[sizeof bytes];
        const char *text = NULL;
        assert_ok(hm_store_seek(store, names[i], type, &shape, &error));
        ck_assert_int_eq(shape.axes, shapes[i].axes);
        ck_assert_mem_eq(shape.size, shapes[i].size, sizeof shape.size);
        assert_ok(hm_store_get_text(store, "/text", &arena, &text, &error)); /* leaves the array where it is */
        ck_assert_str_eq(text, "");
        assert_ok(hm_store_next(store, back, shape.size[0], &error));
        ck_assert(memcmp(back, bytes, (size_t)hm_shape_product(&shape, 0) * hm_scalar_size(type)) == 0);
    }
    const hm_store_entry *entries = NULL;
    int count = 0;
    assert_ok(hm_store_verify(store, &arena, &entries, &count, &error));
    ck_assert_int_eq(count, 4);
    hm_store_close(store);
}
END_TEST

START_TEST(the_checksum_is_as_documented) {
    assert_ok(save("a.h5", FEW_ROWS, 1));
    char hashed[13 + FEW_ROWS * sizeof *weight] = "float32 20 7\n";
    memcpy(hashed + 13, weight, FEW_ROWS * sizeof *weight);
    const hid_t file = H5Fopen("a.h5", H5F_ACC_RDONLY, H5P_DEFAULT);
    const hid_t attribute = H5Aopen_by_name(file, "/model/v-h/weight", "xxh3", H5P_DEFAULT, H5P_DEFAULT);
    uint64_t checksum = 0;
    ck_assert(H5Aread(attribute, H5T_NATIVE_UINT64, &checksum) >= 0 && H5Aclose(attribute) >= 0 && H5Fclose(file) >= 0);
    ck_assert_uint_eq(checksum, XXH3_64bits(hashed, sizeof hashed));
}
END_TEST

START_TEST(wrong_requests_are_named) {
    assert_ok(save("a.h5", FEW_ROWS, 1));
    hm_store *store = NULL;
    hm_shape shape;
    int64_t integer = 0;
    assert_ok(hm_store_open("a.h5", &store, &error));
    const char *const absent[] = {"/jobs", "/job/below", "/no/such/group"};
    for (size_t i = 0; i < HM_COUNT(absent); i++) {
        bool has = true;
        assert_ok(hm_store_has(store, absent[i], &has, &error));
        ck_assert(!has);
    }
    assert_fails(hm_store_seek(store, "/model", HM_FLOAT32, &shape, &error), HM_BAD_INPUT, "a.h5:/model: there is no");
    assert_fails(hm_store_seek(store, "/model/v-h/weight", HM_INT64, &shape, &error), HM_BAD_INPUT, "array of float32");
    assert_fails(hm_store_get_integer(store, "/job", &integer, &error), HM_BAD_INPUT, "a single text");
    assert_ok(hm_store_seek(store, "/model/v-h/weight", HM_FLOAT32, &shape, &error));
    assert_fails(hm_store_next(store, weight, FEW_ROWS + 1, &error), HM_FAILED, "past the end");
    assert_ok(compare(store));
    hm_store_close(store);
}
END_TEST

START_TEST(other_files_are_refused) {
    hm_store *store = NULL;
    assert_ok(hm_store_create_plain("plain.h5", &store, &error));
    assert_ok(fill(store, FEW_ROWS, 1));
    hm_store_close(store);
    assert_fails(with_open("plain.h5", verify), HM_BAD_INPUT, "plain.h5: it is an HDF5 file, but not a model");
    write_file("job.yaml", JOB, strlen(JOB));
    assert_fails(with_open("job.yaml", verify), HM_BAD_INPUT, "not an HDF5 file");
    assert_fails(with_open("absent.h5", verify), HM_BAD_INPUT, "No such file");

    assert_ok(save("linked.h5", FEW_ROWS, 1));
    const hid_t file = H5Fopen("linked.h5", H5F_ACC_RDWR, H5P_DEFAULT);
    ck_assert(H5Ldelete(file, "/model", H5P_DEFAULT) >= 0);
    ck_assert(H5Lcreate_external("plain.h5", "/model", file, "/model", H5P_DEFAULT, H5P_DEFAULT) >= 0);
    ck_assert(H5Fclose(file) >= 0);
    assert_fails(with_open("linked.h5", compare), HM_BAD_INPUT, "external link");
    assert_fails(with_open("linked.h5", verify), HM_BAD_INPUT, "external link");
}
END_TEST

START_TEST(an_unfinished_file_never_appears) {
    hm_store *store = NULL;
    assert_fails(hm_store_create("no/folder.h5", &store, &error), HM_BAD_INPUT, "No such file");
    assert_ok(hm_store_create("short.h5", &store, &error));
    assert_ok(hm_store_begin(store, "/bias", HM_FLOAT32, &(hm_shape){1, {3}}, &error));
    assert_ok(hm_store_append(store, weight, 2, &error));
    assert_fails(hm_store_commit(store, &error), HM_FAILED, "rows of /bias are missing");
    assert_fails(hm_store_commit(store, &error), HM_FAILED, "an earlier write failed");
    hm_store_close(store);
    ck_assert(!hm_exists("short.h5"));
    assert_no_drafts();
}
END_TEST

/* True if it was refused. */
static bool try_damaged(const char *bytes, size_t size) {
    unlink("damaged.h5"); /* some file systems sync a file that is written over */
    write_file("damaged.h5", bytes, size);
    const hm_status compared = with_open("damaged.h5", compare), verified = with_open("damaged.h5", verify);
    ck_assert_msg(compared != HM_FAILED && verified != HM_FAILED, "%s", error.message);
    ck_assert_msg(compared == HM_OK || verified != HM_OK, "a file that cannot be read passed as sound");
    return verified != HM_OK;
}

START_TEST(damage_is_refused_or_harmless) {
    assert_ok(save("sound.h5", FEW_ROWS, 1));
    size_t size = 0, flips_refused = 0;
    const char *sound = read_file("sound.h5", &size);
    char *copy = read_file("sound.h5", NULL);
    ck_assert(!try_damaged(sound, size));
    for (size_t at = 0; at < size; at += 3) {
        copy[at] = (char)(sound[at] ^ (1 << (at % 8)));
        flips_refused += try_damaged(copy, size);
        copy[at] = sound[at];
    }
    ck_assert_uint_gt(flips_refused, 1000);
    for (size_t at = 0; at < size; at += 17) {
        ck_assert(try_damaged(sound, at));
        memset(copy + at, 0, (size_t)hm_min(INT64_C(1) << (at % 13), (int64_t)(size - at)));
        try_damaged(copy, size);
        memcpy(copy, sound, size);
    }
    ck_assert_int_eq(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL), 0);
}
END_TEST

START_TEST(a_read_error_is_not_taken_for_damage) {
    assert_ok(save("a.h5", FEW_ROWS, 1));
    fails_once = false;
    long call = 1;
    for (;; call++) {
        calls_left = call;
        const hm_status status = with_open("a.h5", verify);
        calls_left = -1;
        if (status == HM_OK) break;
        assert_fails(status, HM_FAILED, "a.h5: cannot read: Input/output error");
    }
    ck_assert_int_gt(call, 10);
}
END_TEST

START_TEST(a_full_disk_at_any_write_keeps_the_old_file) {
    assert_ok(save("kept.h5", FEW_ROWS, 1));
    fails_once = _i;
    for (long call = 1;; call++) {
        calls_left = call;
        const hm_status status = save("kept.h5", MANY_ROWS, 4000);
        const bool reached = calls_left <= 0;
        calls_left = -1;
        assert_no_drafts();
        if (!reached) {
            ck_assert(status == HM_OK && call > 10);
            break;
        }
        assert_fails(status, HM_FAILED, "kept.h5: cannot write: No space left on device");
        assert_ok(with_open("kept.h5", compare));
    }
    assert_ok(with_open("kept.h5", verify));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, equal_content_gives_equal_bytes);
    tcase_add_loop_test(tests, every_type_and_empty_item_comes_back, HM_UINT8, HM_FLOAT64 + 1);
    tcase_add_test(tests, the_checksum_is_as_documented);
    tcase_add_test(tests, wrong_requests_are_named);
    tcase_add_test(tests, other_files_are_refused);
    tcase_add_test(tests, an_unfinished_file_never_appears);
    tcase_add_test(tests, damage_is_refused_or_harmless);
    tcase_add_test(tests, a_read_error_is_not_taken_for_damage);
    tcase_add_loop_test(tests, a_full_disk_at_any_write_keeps_the_old_file, 0, 2);
}
