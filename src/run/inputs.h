/* Reading the data that a job or a command line names, for the layers of a model. */
#pragma once
#include "data/dataset.h"
#include "model/model.h"
#include "run/context.h"

/* Starts with its first four fields set. An input that has no pipeline yet gets one from the training files, with its
 * shape, names and words. A rehearsal fits nothing, and leaves rows as they are before the first step to be fitted. */
typedef struct {
    const hm_context *context;
    hm_arena *arena;
    const hm_job *job;
    hm_model *model;
    hm_dataset splits[HM_SPLITS]; /* those read so far */
    hm_gap_count *gaps;           /* of the training rows, by input */
    hm_row_marks *choosers;       /* by input, as in hm_read_options; or NULL */
    bool has_fitted;
    struct hm_held_matrix *held;
} hm_inputs;

/* Collective. With `preprocessed`, the files are in the layers' own units. */
HM_MUST_CHECK hm_status hm_inputs_read_feeds(hm_inputs *inputs, const hm_feed *feeds, int count, bool preprocessed,
                                             hm_dataset *data, hm_error *error);
/* Collective, and the two halves of that: a row for each record; then the remaining steps, where those are fitted. */
HM_MUST_CHECK hm_status hm_inputs_read_records(hm_inputs *inputs, const hm_feed *feeds, int count, bool preprocessed,
                                               hm_dataset *data, hm_error *error);
HM_MUST_CHECK hm_status hm_inputs_finish(hm_inputs *inputs, hm_error *error);
/* Collective. */
void hm_inputs_free(hm_inputs *inputs);

/* The rest are local. */

/* For a job without data: gives a pipeline to each input that lacks one, and whose shape is known. */
HM_MUST_CHECK hm_status hm_inputs_do_without_data(hm_inputs *inputs, hm_error *error);
/* Whether the rows have been through every step. */
bool hm_inputs_are_ready(const hm_inputs *inputs);
/* A source for layer number `index`, with what the model knows of its training files. */
hm_source hm_inputs_source(const hm_inputs *inputs, int index, const hm_source *source);

/* Refuses rows of probabilities, which have no likelihood. */
HM_MUST_CHECK hm_status hm_check_likelihood_exists(const hm_model *model, const hm_dataset *data, hm_error *error);

/* Of the data that a node holds once, or of that which each of its ranks holds. */
size_t hm_inputs_bytes(const hm_inputs *inputs, bool once_a_node);
