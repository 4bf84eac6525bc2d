/* Overrides with several values, such as seed=1,2,3, and the runs that they make. */
#pragma once
#include <harmonium/harmonium.h>

#include "job/job.h"

enum { HM_MOST_SWEEP_RUNS = 10000 };

typedef struct {
    hm_strings overrides; /* with one value each */
    const char *name;     /* of its folder, such as "seed=1,stages.0.batch=64"; NULL if nothing is swept */
} hm_variant;

/* Every combination of the values, with the last override's changing fastest. */
HM_MUST_CHECK hm_status hm_sweep_expand(hm_arena *arena, hm_strings overrides, const hm_variant **variants, int *count,
                                        hm_error *error);
