/* The steps between a file's rows and a layer's. Calls are local unless they say otherwise.
 * NaN is a missing value. The caller refuses infinities, both before the steps and after them. */
#pragma once
#include "base/random.h"
#include "cluster/cluster.h"
#include "data/preprocess/supply.h"
#include "job/job.h"
#include "store/store.h"

typedef struct hm_pipeline hm_pipeline;
struct hm_step_type;

/* The pathway's `shape` stands in for `file_row`, which must then have as many values, or be NULL. Opens the files of
 * masks. The pathway and the arena must outlive the pipeline. */
HM_MUST_CHECK hm_status hm_pipeline_new(hm_arena *arena, const hm_job_pathway *pathway, const hm_shape *file_row,
                                        hm_pipeline **pipeline, hm_error *error);
/* Adds one step after the job's, which has no arrays and needs no fit. */
HM_MUST_CHECK hm_status hm_pipeline_end_with(hm_pipeline *pipeline, const struct hm_step_type *type,
                                             hm_job_step settings, hm_error *error);
/* Its settings; all 0 if there is none. */
const hm_job_step *hm_pipeline_ending(const hm_pipeline *pipeline);
/* Collective. Fits the first step that is not ready, on rows that have been through those before it. */
HM_MUST_CHECK hm_status hm_pipeline_fit_next(hm_pipeline *pipeline, const hm_cluster *cluster, hm_supply *rows,
                                             hm_error *error);
/* Under /inputs/NAME/, once every step is ready. */
HM_MUST_CHECK hm_status hm_pipeline_save(const hm_pipeline *pipeline, hm_store *store, hm_error *error);
/* Gives a pipeline whose steps are all ready, and opens no other file. */
HM_MUST_CHECK hm_status hm_pipeline_restore(hm_arena *arena, const hm_job_pathway *pathway, hm_store *store,
                                            hm_pipeline **pipeline, hm_error *error);
/* HM_BAD_INPUT if the file of a restored mask is still there, and does not give that mask. */
HM_MUST_CHECK hm_status hm_pipeline_check_files(const hm_pipeline *pipeline, hm_error *error);

int hm_pipeline_length(const hm_pipeline *pipeline);
/* The leading steps that need no fit, or have had it. */
int hm_pipeline_ready(const hm_pipeline *pipeline);
/* Of a row after that many steps, fitted or not. */
const hm_shape *hm_pipeline_shape(const hm_pipeline *pipeline, int steps);
/* Rows made from each row of the file: 1 without `patches`, which is always among the steps ready from the start. */
int64_t hm_pipeline_patches(const hm_pipeline *pipeline);
/* Whether it cuts patches and the job states no shape, so that rows may differ in size. */
bool hm_pipeline_takes_any_shape(const hm_pipeline *pipeline);
/* Whether it leaves probabilities, for the loader to draw bits from. */
bool hm_pipeline_draws(const hm_pipeline *pipeline);

/* Whether these steps take each value alone and leave 0 as it is. Then they can run on a sparse matrix's values. */
bool hm_pipeline_keeps_zeros(const hm_pipeline *pipeline, hm_range steps);
/* In place, for steps that take each value alone. */
HM_MUST_CHECK hm_status hm_pipeline_apply_to_values(const hm_pipeline *pipeline, hm_range steps, float *values,
                                                    int64_t count, hm_error *error);

/* These three need every step to be ready. */
const hm_shape *hm_pipeline_undone_shape(const hm_pipeline *pipeline);
/* What undoing the job's steps multiplies values by; NaN if it does more than multiply them and move them about. */
double hm_pipeline_undone_scale(const hm_pipeline *pipeline);
/* Added to the log density of a whole row of the layer, it gives that of the same values in the file's units. NaN
 * where a step cannot be inverted. */
double hm_pipeline_log_jacobian(const hm_pipeline *pipeline);

/* One thread's scratch for running steps on any number of rows. A row's bits depend on nothing but the row. */
typedef struct hm_runner hm_runner;

typedef struct {
    const float *values;
    hm_range rows;         /* `first` serves only messages */
    const hm_key *keys;    /* where the steps cut patches: one for each row, which decides their places */
    const hm_shape *shape; /* of each row, if the pipeline takes any shape and the steps start at 0; or NULL */
} hm_runner_input;

/* For ready steps. With `threaded`, it may use all of this rank's threads. Only allocates; the caller checks. */
hm_runner *hm_runner_new(hm_arena *arena, const hm_pipeline *pipeline, hm_range steps, bool threaded);
/* `out` is apart from the input, and gets the patches of each row together. Messages name the step and the row, but
 * not the file. Allocates, from the runner's arena, only for a `shape` larger than any before. */
HM_MUST_CHECK hm_status hm_runner_apply(hm_runner *runner, const hm_runner_input *input, float *out, hm_error *error);

/* From a layer's rows to rows of hm_pipeline_undone_shape. */
hm_runner *hm_runner_new_undoing(hm_arena *arena, const hm_pipeline *pipeline, bool threaded);
void hm_runner_undo(hm_runner *runner, const float *values, int64_t rows, float *out);
