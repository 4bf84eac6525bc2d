/* Model files and checkpoints, in the format that docs/runs.md describes. A checkpoint is a model file with /state. */
#pragma once
#include "cluster/cluster.h"
#include "job/job.h"
#include "model/model.h"

enum { HM_FORMAT = 2 };

/* How far a run is. */
typedef struct {
    int64_t update;       /* over all stages */
    int64_t stages_begun; /* the last of them is the one under way, or just finished */
    int64_t stage_update;
} hm_position;

/* All of a file but its arrays. */
typedef struct {
    int64_t format;
    hm_job job;
    hm_position position;
    uint64_t train_fingerprint, init_fingerprint;
    bool has_state;
} hm_snapshot;

/* Collective. `state` is NULL for a model file. */
HM_MUST_CHECK hm_status hm_snapshot_write(const hm_cluster *cluster, const char *path, const hm_snapshot *snapshot,
                                          const hm_model *model, const hm_registry *state, hm_error *error);

/* The rest are local. */

/* Reads every byte against its checksum. HM_BAD_INPUT means that the file is damaged. */
HM_MUST_CHECK hm_status hm_snapshot_verify(const char *path, hm_error *error);
HM_MUST_CHECK hm_status hm_snapshot_read(hm_arena *arena, const char *path, hm_snapshot *snapshot, hm_error *error);
/* Gives the inputs of a model of this job their shapes, names, words and pipelines: all of them, or none. */
HM_MUST_CHECK hm_status hm_snapshot_read_inputs(hm_arena *arena, const char *path, const hm_job *job, hm_model *model,
                                                hm_error *error);
/* Makes the file's model, ready to use. */
HM_MUST_CHECK hm_status hm_snapshot_read_model(hm_arena *arena, const char *path, const hm_snapshot *snapshot,
                                               hm_model *model, hm_error *error);
/* Fills in this rank's part of a registry. */
HM_MUST_CHECK hm_status hm_snapshot_restore(const hm_cluster *cluster, const char *path, const hm_registry *registry,
                                            hm_error *error);
