/* The supervisor of a long evaluation: it shows progress, saves it now and then, and stops when asked to. */
#pragma once
#include "evaluate/supervisor.h"
#include "run/context.h"

typedef struct {
    hm_supervisor supervisor;
    const hm_context *context;
    const char *path; /* NULL where progress cannot be kept */
    double every, saved_at;
} hm_keeper;

/* `every` is in seconds; 0 for the default. */
hm_keeper hm_keeper_new(const hm_context *context, const char *path, double every);
