/* log Z of a model while it is trained: by exact sums, or by weighted chains that follow its parameters. */
#pragma once
#include "cluster/cluster.h"
#include "infer/batch.h"

typedef struct {
    double value;
    double effective_chains; /* NaN for an exact sum */
    const char *doubt;       /* NULL while the value is to be believed */
} hm_tracked;

typedef struct {
    int64_t chains; /* 0 for exact sums */
    int64_t steps;  /* for each reading */
    hm_key key;
} hm_tracker_settings;

typedef struct hm_tracker hm_tracker;

/* Local, and only allocates: check the arena, and then start it or restore what it adds to `state`. */
hm_tracker *hm_tracker_new(hm_arena *arena, const hm_cluster *cluster, const hm_model *model, const hm_dataset *data,
                           hm_tracker_settings settings, hm_registry *state);
/* Local. Anneals the chains from independent units to the model. */
void hm_tracker_start(hm_tracker *tracker);
/* Collective. For the model as it is after this update, with the same bits on any ranks. */
HM_MUST_CHECK hm_status hm_tracker_read(hm_tracker *tracker, int64_t update, hm_tracked *log_z, hm_error *error);
