/* What every Check program shares. A program defines add_tests(); main() runs them in a scratch folder. */
#pragma once
#include <check.h>

#include "base/arena.h"

void add_tests(TCase *tests);

/* For any call's `hm_error *` argument. */
extern hm_error error;
/* Emptied after each test. */
extern hm_arena arena;

#define assert_ok(call) ck_assert_msg((call) == HM_OK, "%s", error.message)

/* The call must return `status`, with `words` in its message. */
#define assert_fails(call, status, words) check_failure(call, status, words, __FILE__, __LINE__)
void check_failure(hm_status got, hm_status wanted, const char *words, const char *file, int line);

void write_file(const char *path, const void *bytes, size_t size);
/* Ends in a zero byte that `size`, which may be NULL, does not count. */
char *read_file(const char *path, size_t *size);
