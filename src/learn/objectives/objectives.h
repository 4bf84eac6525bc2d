/* The table of objectives. */
#pragma once
#include "base/error.h"

struct hm_trainer;

typedef struct {
    const char *name;
    /* Local. Starts a stage, before its sampler does; or NULL. */
    hm_status (*start)(struct hm_trainer *trainer, hm_error *error);
    /* Collective. From the trainer's loaded rows to this rank's part of its statistics. */
    void (*gather)(struct hm_trainer *trainer);
    /* Local. Follows each step; or NULL. */
    void (*conclude)(struct hm_trainer *trainer);
} hm_objective;

extern const hm_objective hm_objective_likelihood;

/* Ends with NULL. */
extern const hm_objective *const hm_objectives[];
