/* How files spell spins and the classes of softmax sites, which a layer holds as bits. The training file settles that,
 * and the model keeps it. Calls are local unless they say otherwise. */
#pragma once
#include "data/matrix.h"
#include "data/preprocess/pipeline.h"
#include "data/readers/reader.h"
#include "model/model.h"
#include "run/context.h"

/* Of the values that are present. Without any, `least` is above `most`. */
typedef struct {
    float least, most;
} hm_extent;
#define HM_NO_EXTENT ((hm_extent){INFINITY, -INFINITY})

/* Collective. Reads an opened file through, if its coding depends on its values. `pathway` is NULL where those are the
 * layer's own. */
HM_MUST_CHECK hm_status hm_coding_survey(const hm_context *context, const hm_job_pathway *pathway,
                                         const hm_layer *layer, const hm_matrix *matrix, hm_reading reading,
                                         hm_extent *extent, hm_error *error);
/* Sets the states of an input whose words are known, and ends its pipeline with the step that makes its bits. */
HM_MUST_CHECK hm_status hm_coding_choose(hm_arena *arena, const hm_job_pathway *pathway, hm_extent extent,
                                         hm_layer *layer, hm_error *error);
/* For a file of the layer's own values; NULL where those need no step. */
HM_MUST_CHECK hm_status hm_coding_of_own_values(hm_arena *arena, const hm_layer *layer, hm_extent extent,
                                                hm_pipeline **pipeline, hm_error *error);

HM_MUST_CHECK hm_status hm_coding_save(hm_arena *arena, const hm_layer *layer, hm_store *store, hm_error *error);
/* After the job's steps are restored. */
HM_MUST_CHECK hm_status hm_coding_restore(hm_arena *arena, const hm_job_pathway *pathway, hm_store *store,
                                          hm_layer *layer, hm_error *error);

/* The letters of the input's `alphabet`, a line for each; or NULL. */
const char *hm_words_of_alphabet(hm_arena *arena, const hm_job_pathway *pathway);
/* One for each state of a softmax layer's sites; or none. */
hm_strings hm_words_of_states(hm_arena *arena, const hm_layer *layer);
/* The softmax input of this name or, for NULL, the first. */
HM_MUST_CHECK hm_status hm_find_input_of_sites(const hm_model *model, const char *name, int *layer, hm_error *error);
