/* Short ways to write jobs in tests. */
#pragma once
#include "job/job.h"
#include "support/testing.h"

#define MODEL "model: {pathways: {v: {layers: [{name: h, size: 5}]}}}\n"
#define SMALLEST MODEL "data: {train: {v: /d/train.npy}}\n"

#define OVERRIDES(...) ((hm_strings){(const char *const[]){__VA_ARGS__}, HM_COUNT(((const char *[]){__VA_ARGS__}))})
#define NO_OVERRIDES ((hm_strings){0})

/* The job must be good, and its filled-in YAML must give the same YAML again. */
static inline hm_job parse(const char *text, hm_strings overrides) {
    hm_job job, again;
    assert_ok(hm_job_parse(&arena, text, "a.yaml", overrides, &job, &error));
    assert_ok(hm_job_parse(&arena, job.yaml, "filled", NO_OVERRIDES, &again, &error));
    ck_assert_str_eq(again.yaml, job.yaml);
    return job;
}

#define assert_refused(text, overrides, words)                                                                         \
    assert_fails(hm_job_parse(&arena, text, "a.yaml", overrides, &(hm_job){0}, &error), HM_BAD_INPUT, words)

/* A row of a table of bad inputs. */
typedef struct {
    const char *text, *words;
} refusal;
