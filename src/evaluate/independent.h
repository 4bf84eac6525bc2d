/* The likelihood of independent units fitted to the training rows, which a trained model should beat. */
#pragma once
#include "cluster/cluster.h"
#include "infer/batch.h"

/* Collective. The mean over the rows, as a model's is taken, of the preprocessed values. NaN if the model does not know
 * its training rows. */
HM_MUST_CHECK hm_status hm_independent_likelihood(const hm_cluster *cluster, const hm_model *model,
                                                  const hm_dataset *data, int64_t data_seed, double *likelihood,
                                                  hm_error *error);
