/* The unnormalised log-probability of rows of data, under the weights as they are stored. For a model that has no free
 * energy, it is a lower bound. */
#pragma once
#include "base/numbers.h"
#include "cluster/cluster.h"
#include "infer/mean_field.h"

/* Rows that a rank works on at a time when it goes through a whole data set. */
enum { HM_SLAB_ROWS = 256 };

typedef struct {
    hm_batch batch;            /* of the model, or of a belief network's top */
    hm_mean_field *mean_field; /* or NULL */
    hm_loader loader;
    hm_totals *totals;
    hm_key key; /* for data that is binarized by sampling: a row gets the same draw in every evaluation */
} hm_scorer;

hm_scorer hm_scorer_new(hm_arena *arena, const hm_model *model, const hm_dataset *data, int64_t data_seed);
/* Local. Minus the free energy of the batch's rows, as they are now. */
void hm_scorer_weigh(hm_scorer *scorer, double *values);
/* Local. Minus the free energy of at most HM_SLAB_ROWS rows; NaN for a row that lacks a value. */
HM_MUST_CHECK hm_status hm_scorer_run(hm_scorer *scorer, hm_range rows, double *values, hm_error *error);

/* Collective. That of every row, on every rank. */
HM_MUST_CHECK hm_status hm_log_weights_of_rows(hm_arena *arena, const hm_cluster *cluster, const hm_model *model,
                                               const hm_dataset *data, int64_t data_seed, double **values,
                                               hm_error *error);
/* Local. The mean of a value for each row, by the rows' weights, without those that are NaN. It overwrites them. */
HM_MUST_CHECK hm_status hm_average_rows(const hm_dataset *data, double *values, hm_average *average, hm_error *error);
/* Collective. The mean log weight over the rows that lack none, with the same bits on any ranks. */
HM_MUST_CHECK hm_status hm_mean_log_weight(const hm_cluster *cluster, const hm_model *model, const hm_dataset *data,
                                           int64_t data_seed, hm_average *average, hm_error *error);
