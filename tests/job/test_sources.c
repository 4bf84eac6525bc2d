/* Paths, keys and variables. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "job/jobs.h"

static const char *in_working_folder(const char *name) {
    char folder[PATH_MAX];
    ck_assert_ptr_nonnull(getcwd(folder, sizeof folder));
    return hm_format(&arena, "%s/%s", folder, name);
}

static const char *path_of(const hm_source *source) {
    const char *path = NULL;
    assert_ok(hm_source_path(&arena, source, &path, &error));
    return path;
}

static const char *const folders[] = {"jobs", "${odd} $${er}", "a.b:c #'d"};

START_TEST(paths_start_at_the_job_file_or_the_working_folder) {
    const char *path = hm_format(&arena, "%s/my.job.yaml", folders[_i]), *text = MODEL "data: {train: {v: ./a.npy}}";
    assert_ok(hm_make_folder(folders[_i], &error));
    write_file(path, text, strlen(text));
    hm_job job;
    assert_ok(hm_job_load(&arena, path, OVERRIDES("data.test.v=b.npy"), &job, &error));
    ck_assert_str_eq(job.output, "runs/my.job");
    job = parse(job.yaml, NO_OVERRIDES);
    ck_assert_str_eq(path_of(&job.splits[HM_TRAIN].feeds->source),
                     in_working_folder(hm_format(&arena, "%s/a.npy", folders[_i])));
    ck_assert_str_eq(path_of(&job.splits[HM_TEST].feeds->source), in_working_folder("b.npy"));
}
END_TEST

START_TEST(variables_expand_only_when_asked) {
    unsetenv("HM_PART");
    const hm_job job = parse(MODEL "data:\n train:\n  v: ${HM_PART}/${HM_PART}.npy", NO_OVERRIDES);
    const hm_source *source = &job.splits[HM_TRAIN].feeds->source;
    const char *path = NULL;
    assert_fails(hm_source_path(&arena, source, &path, &error), HM_BAD_INPUT,
                 "a.yaml:4:6: the variable HM_PART is not set");
    setenv("HM_PART", "", 1);
    assert_fails(hm_source_path(&arena, source, &path, &error), HM_BAD_INPUT, "HM_PART is empty");
    setenv("HM_PART", "/${x}", 1);
    ck_assert_str_eq(path_of(source), "/${x}//${x}.npy");
    assert_refused(SMALLEST, OVERRIDES("data.train.v=${A/x.npy"), "is not a variable");
}
END_TEST

static const struct {
    const char *text, *layer, *file, *key;
} feeds[] = {
    {"v=/a.npy", "v", "/a.npy", NULL},
    {"/runs/seed=1/a.npy", NULL, "/runs/seed=1/a.npy", NULL},
    {"v=/a.h5:/x/y.z:w", "v", "/a.h5", "/x/y.z:w"},
    {"/a.npz:x", NULL, "/a.npz", "x"},
    {"v=/12:30/1.5:2 #a.npy", "v", "/12:30/1.5:2 #a.npy", NULL},
    {"v=${FILE}:/x", "v", "${FILE}", "/x"},
    {"v=~/a.npy", "v", "${HOME}/a.npy", NULL},
    {"v={file: '/a.b:c.h5', key: x}", "v", "/a.b:c.h5", "x"},
};

START_TEST(feeds_parse) {
    hm_feed feed;
    assert_ok(hm_feed_parse(&arena, feeds[_i].text, &feed, &error));
    ck_assert_pstr_eq(feed.layer, feeds[_i].layer);
    ck_assert_str_eq(feed.source.file, feeds[_i].file);
    ck_assert_pstr_eq(feed.source.key, feeds[_i].key);
    ck_assert_str_eq(feed.source.place, feeds[_i].text);
}
END_TEST

START_TEST(bad_feeds_are_refused) {
    hm_feed feed;
    assert_fails(hm_feed_parse(&arena, "v=", &feed, &error), HM_BAD_INPUT, "v=: no file is named");
    assert_fails(hm_feed_parse(&arena, "v={key: x}", &feed, &error), HM_BAD_INPUT, "the source needs \"file\"");
    assert_fails(hm_feed_parse(&arena, "v={flie: x}", &feed, &error), HM_BAD_INPUT, "did you mean \"file\"?");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, paths_start_at_the_job_file_or_the_working_folder, 0, HM_COUNT(folders));
    tcase_add_test(tests, variables_expand_only_when_asked);
    tcase_add_loop_test(tests, feeds_parse, 0, HM_COUNT(feeds));
    tcase_add_test(tests, bad_feeds_are_refused);
}
