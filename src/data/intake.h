/* From a file's values to a layer's, a slab at a time: through steps of preprocessing, and checked. Every call is
 * local, and each thread can have an intake of its own. Messages do not name the file. */
#pragma once
#include "data/fingerprint.h"
#include "data/preprocess/pipeline.h"
#include "data/survey.h"

/* What a layer wants of a file. */
typedef struct {
    const char *layer, *units;
    hm_domain domain;
    const hm_pipeline *pipeline; /* NULL to take the values as they are */
    int unfitted;                /* its steps before the first that is fitted to data */
    bool cuts_patches;
    hm_key key; /* for the places of patches */
} hm_expectation;

int hm_unfitted_steps(const hm_job_pathway *pathway);
bool hm_cuts_patches(const hm_job_pathway *pathway);

typedef struct {
    hm_expectation expected;
    hm_range steps;
    hm_domain domain;     /* the layer's after the last step; before that, any finite value */
    int64_t patches;      /* rows that these steps make of one */
    int64_t most_rows;    /* in a slab */
    hm_encoding encoding; /* holds all that has come out so far */
    hm_fingerprint print; /* of all that has gone in, if the steps start at 0 */
    hm_runner *runner;
    hm_key *keys;
    float *values;
} hm_intake;

/* For ready steps, and rows of `columns` values. Only allocates; the caller checks. */
hm_intake hm_intake_new(hm_arena *arena, const hm_expectation *expected, hm_range steps, int64_t columns,
                        bool threaded);

typedef struct {
    float *values; /* may be overwritten */
    hm_range rows; /* counted from the first of all */
    int64_t columns;
    const hm_shape *shape;  /* of each row, where the pipeline takes any; or NULL */
    const char *const *ids; /* of all rows; or NULL */
    const int64_t *list;    /* the rows, where they are not those from `rows.first` on; or NULL */
} hm_slab;

/* `*values` last until the next call, and have `patches` rows for each of the slab's. */
HM_MUST_CHECK hm_status hm_intake_rows(hm_intake *intake, const hm_slab *slab, const float **values, hm_error *error);
/* The same for rows that have passed before, and that the intake's encoding holds. It checks and hashes nothing. */
HM_MUST_CHECK hm_status hm_intake_again(hm_intake *intake, const hm_slab *slab, const float **values, hm_error *error);

/* Whether zeros would come out as they went in, so that a sparse row need only give its entries. */
bool hm_intake_keeps_zeros(const hm_intake *intake);
/* For such a row, from the first step. `values` gets one for each entry. */
HM_MUST_CHECK hm_status hm_intake_entries(hm_intake *intake, hm_row entries, int64_t row, float *values,
                                          hm_error *error);

/* Given the fingerprint of a whole file. One of 0s and 1s, for a model that divides by 255, would otherwise pass as
 * blank rows. */
HM_MUST_CHECK hm_status hm_refuse_scaling_twice(const hm_expectation *expected, hm_fingerprint print, hm_error *error);
