/* The likelihood of rows of counts. Each is given its own length, so each length has its own log Z. */
#pragma once
#include "base/numbers.h"
#include "evaluate/ais.h"
#include "evaluate/lengths.h"

typedef struct {
    /* Asked for: */
    const hm_model *model;
    const hm_dataset *data; /* NULL for log Z at the training rows' median length */
    int64_t data_seed;
    bool exact;
    hm_ais_settings ais;
    /* Found: */
    hm_lengths lengths;
    hm_estimate *estimates; /* by length */
    hm_estimate log_z;      /* their mean over the rows, with the worst of their signs of doubt */
    hm_average weight;      /* the rows' mean log weight, with the standard error of their likelihood */
    int64_t words;          /* in those rows */
    double mean_length;
    double perplexity; /* NaN without words, or where the likelihood is also of other inputs */
} hm_count_likelihood;

/* Collective. The supervisor may be NULL. */
HM_MUST_CHECK hm_status hm_evaluate_counts(hm_arena *arena, const hm_cluster *cluster, hm_supervisor *supervisor,
                                           hm_count_likelihood *self, hm_error *error);
