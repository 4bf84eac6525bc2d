/* Syntax, encodings and limits. */
#include <stdio.h>
#include <string.h>

#include "job/jobs.h"

START_TEST(anchors_and_merge_keys_work) {
    const hm_job job = parse(SMALLEST "stages:\n"
                                      "- &a {epochs: &n 3, batch: 7}\n"
                                      "- &b {epochs: 4, centering: false}\n"
                                      "- {batch: 9, <<: [*a, *b]}\n"
                                      "- {<<: *a, epochs: null, updates: *n}\n",
                             NO_OVERRIDES);
    ck_assert(job.stages[2].batch == 9 && job.stages[2].epochs == 3 && !job.stages[2].centering);
    ck_assert(job.stages[3].batch == 7 && job.stages[3].epochs == 0 && job.stages[3].updates == 3);
}
END_TEST

static const refusal refusals[] = {
    {"", "a.yaml: the job is empty"},
    {"# nothing\n---\n", "the job is empty"},
    {"seed: 1\nseed: 2", "a.yaml:2:1: repeated key \"seed\"; it was first given at a.yaml:1:1"},
    {SMALLEST "---\nseed: 1", "a.yaml:3:1: a second document"},
    {"seed: *x", "a.yaml:1:7: undefined alias *x"},
    {"seed: &x [*x]", "undefined alias"},
    {"<<: 3", "<< takes a mapping"},
    {"[a]: 3", "a key must be plain text"},
    {"name: \"x\\0y\"", "NUL"},
    {"name: !include x", "unknown tag \"!include\""},
    {"%TAG !a! b\n---\nname: x", "cannot use %TAG"},
    {"seed: 1\nname: caf\xe9 noir", "a.yaml:2:11: this is not UTF-8"},
    {"seed:1", "space after the colon"},
    {"seed:1\nname: x", "a space follows the colon"},
    {"name: x\nseed:1\nmodel: {}", "a.yaml:2:1: bad YAML"},
    {"name:\u00a0x\nseed: 1", "no-break spaces"},
    {"```yaml\nseed: 1\n```", "Markdown"},
    {"monitor: {rows:1}", "space after the colon"},
    {"monitor:\n\trows: 1", "not tabs"},
    {"monitor:\n  every: 1\n\trows: 1", "not tabs"},
    {"output: \"C:\\data\"", "use single quotes"},
    {"output: \"C:\\Users\"", "use single quotes"},
    {"output: \"C:\\temp\"", "use single quotes"},
    {"data: {train: {v: ${DATA}/a.npy}}", "put a path with ${...} in quotes"},
    {"monitor: {rows: 1\nseed: 3\n", "from line 1"},
};

START_TEST(bad_yaml_is_refused) { assert_refused(refusals[_i].text, NO_OVERRIDES, refusals[_i].words); }
END_TEST

static hm_status load(const void *bytes, size_t size, hm_job *job) {
    write_file("a.yaml", bytes, size);
    return hm_job_load(&arena, "a.yaml", NO_OVERRIDES, job, &error);
}

START_TEST(windows_files_work) {
    const char *wanted = parse(SMALLEST "name: a", NO_OVERRIDES).yaml;
    char utf8[512] = "\xef\xbb\xbf", utf16[1024] = "\xff\xfe";
    size_t size = 0;
    for (const char *c = SMALLEST; *c; c++, size++) {
        if (*c == '\n') utf8[3 + size++] = '\r';
        utf8[3 + size] = *c;
    }
    for (size_t i = 0; i < size; i++) utf16[2 + 2 * i] = utf8[3 + i];
    hm_job job;
    assert_ok(load(utf8, 3 + size, &job));
    ck_assert_str_eq(job.yaml, wanted);
    assert_ok(load(utf16, 2 + 2 * size, &job));
    ck_assert_str_eq(job.yaml, wanted);
}
END_TEST

START_TEST(what_is_not_a_job_file_is_refused) {
    hm_job job;
    assert_fails(hm_job_load(&arena, "none.yaml", NO_OVERRIDES, &job, &error), HM_BAD_INPUT, "none.yaml: cannot open");
    assert_fails(hm_job_load(&arena, ".", NO_OVERRIDES, &job, &error), HM_BAD_INPUT, "is a folder");
    assert_fails(load(SMALLEST, sizeof SMALLEST, &job), HM_BAD_INPUT, "a.yaml:3:1: this is not UTF-8 text");
}
END_TEST

/* `line` is a format that may use its own number and the one before. */
static const struct {
    const char *start, *line;
    int count;
    const char *words;
} floods[] = {
    {"", "# comment\n", 110000, "larger than 1 MiB"},
    {"a: ", "[", 1000000, "nested more than 64"},
    {"", "- ", 500000, "nested more than 64"},
    {"a0: &a0 x\n", "a%1$d: &a%1$d [*a%2$d]\n", 100, "nested more than 64"},
    {"a0: &a0 x\n", "a%1$d: &a%1$d [*a%2$d, *a%2$d, *a%2$d]\n", 50, "more than 100000 values"},
    {"a: [", "1,", 400000, "more than 100000 values"},
    {"name: ", "x", 5000, "longer than 4096"},
    {"", "k%d: 1\n", 90000, "unknown key"},
    {"", "- &a%d 1\n", 80000, "must be a mapping"},
    {"model:\n pathways:\n", "  p%d: 1\n", 70000, "1 to 64 items"},
    {"", "%%TAG !%d! b\n", 60000, "%TAG"},
};

START_TEST(floods_are_refused) {
    char *text = HM_NEW(&arena, char, 2 << 20), *end = stpcpy(text, floods[_i].start);
    for (int i = 1; i <= floods[_i].count; i++) end += sprintf(end, floods[_i].line, i, i - 1);
    hm_job job;
    assert_fails(load(text, (size_t)(end - text), &job), HM_BAD_INPUT, floods[_i].words);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, anchors_and_merge_keys_work);
    tcase_add_loop_test(tests, bad_yaml_is_refused, 0, HM_COUNT(refusals));
    tcase_add_test(tests, windows_files_work);
    tcase_add_test(tests, what_is_not_a_job_file_is_refused);
    tcase_add_loop_test(tests, floods_are_refused, 0, HM_COUNT(floods));
}
