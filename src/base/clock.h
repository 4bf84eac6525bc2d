#pragma once
#include <time.h>

/* Seconds from an arbitrary start. */
static inline double hm_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
