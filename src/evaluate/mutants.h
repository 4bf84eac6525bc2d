/* What changing one site of a row does to its log-probability. Z cancels, so it is exact. Every call is local. */
#pragma once
#include "evaluate/scorer.h"

typedef struct {
    int site, from, to;
    double change;
} hm_mutant;

typedef struct {
    hm_scorer scorer;
    const hm_layer *input;
    int layer;
    float *row;
} hm_mutator;

/* Mutants are numbered by row of the data, then by site, then by the state that they put there. */
static inline int64_t hm_mutants_of_a_row(const hm_layer *layer) { return layer->size - hm_layer_sites(layer); }

/* For a softmax input, and rows that lack no value. */
hm_mutator hm_mutator_new(hm_arena *arena, const hm_model *model, const hm_dataset *data, int layer, int64_t data_seed);
/* At most HM_SLAB_ROWS of them. */
HM_MUST_CHECK hm_status hm_mutator_run(hm_mutator *self, hm_range numbers, hm_mutant *mutants, hm_error *error);
