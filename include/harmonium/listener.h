/* How Harmonium's functions speak to their caller. */
#pragma once
#include <stdint.h>

typedef struct {
    const char *task; /* "stage 1", "AIS of 10000 steps" */
    int64_t done, total;
    const char *detail; /* may be empty */
} hm_progress;

/* Called on rank 0 alone. Any function may be NULL, and no text outlives its call. */
typedef struct {
    void *user;
    /* A line worth knowing that is not a result. */
    void (*note)(void *user, const char *line);
    /* Called often: it must be quick. */
    void (*progress)(void *user, const hm_progress *progress);
    /* One result, both as a line of JSON and as lines for people. */
    void (*result)(void *user, const char *json, const char *text);
} hm_listener;
