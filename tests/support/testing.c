#include "support/testing.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernel/kernel.h"

hm_error error;
hm_arena arena;

void check_failure(hm_status got, hm_status wanted, const char *words, const char *file, int line) {
    ck_assert_msg(got != HM_OK, "%s:%d: succeeded; wanted \"%s\"", file, line, words);
    ck_assert_msg(got == wanted && error.status == wanted && strstr(error.message, words),
                  "%s:%d: got %d \"%s\"; wanted %d \"%s\"", file, line, got, error.message, wanted, words);
}

void write_file(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    ck_assert_ptr_nonnull(file);
    ck_assert_uint_eq(fwrite(bytes, 1, size, file), size);
    ck_assert_int_eq(fclose(file), 0);
}

char *read_file(const char *path, size_t *size) {
    struct stat status;
    ck_assert_msg(stat(path, &status) == 0, "%s is missing", path);
    char *bytes = HM_NEW(&arena, char, status.st_size + 1);
    FILE *file = fopen(path, "rb");
    ck_assert_ptr_nonnull(file);
    const size_t got = fread(bytes, 1, (size_t)status.st_size, file);
    fclose(file);
    if (size) *size = got;
    return bytes;
}

static void empty_arena(void) { hm_arena_free(&arena); }

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

int main(int argc, char **argv) {
    (void)argc;
    char scratch[] = "/tmp/harmonium-test-XXXXXX";
    if (!mkdtemp(scratch) || chdir(scratch) != 0) return EXIT_FAILURE;
    if (hm_kernel_select(getenv("HARMONIUM_ISA"), 1, &error) != HM_OK) return EXIT_FAILURE;
    Suite *suite = suite_create(basename(argv[0]));
    TCase *tests = tcase_create("all");
    tcase_add_checked_fixture(tests, NULL, empty_arena);
    add_tests(tests);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_NOFORK); /* a fork after MPI or OpenMP has started hangs */
    srunner_run_all(runner, CK_ENV);
    const bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
