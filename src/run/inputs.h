/* Reading the data that a job or a command line names, for the layers of a model. Every call is local. */
#pragma once
#include "data/dataset.h"
#include "model/model.h"

/* Starts with its first three fields set. An input of unknown shape takes that of the first file read for it. */
typedef struct {
    hm_arena *arena;
    const hm_job *job;
    hm_model *model;
    hm_dataset splits[HM_SPLITS]; /* those read so far */
    struct hm_held_matrix *held;
} hm_inputs;

/* Does nothing for a split that is already read, or that the job does not have. */
HM_MUST_CHECK hm_status hm_inputs_read_split(hm_inputs *inputs, hm_split split, hm_error *error);
/* With `preprocessed`, the files are in the layers' own units. */
HM_MUST_CHECK hm_status hm_inputs_read_feeds(hm_inputs *inputs, const hm_feed *feeds, int count, bool preprocessed,
                                             hm_dataset *data, hm_error *error);
bool hm_job_has_split(const hm_job *job, hm_split split);
/* Refuses rows of probabilities, which have no likelihood. */
HM_MUST_CHECK hm_status hm_check_likelihood_exists(const hm_model *model, const hm_dataset *data, hm_error *error);

size_t hm_inputs_bytes(const hm_inputs *inputs);
void hm_inputs_free(hm_inputs *inputs);
