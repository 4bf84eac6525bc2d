/* Fitting a layer's preprocessing to its training rows. */
#pragma once
#include "data/dataset.h"
#include "data/preprocess/pipeline.h"

/* Collective. Fits every step that is not ready. Each rank supplies a share of the rows that the layer has. */
HM_MUST_CHECK hm_status hm_fit_pipeline(const hm_cluster *cluster, const hm_dataset *train, int layer,
                                        hm_pipeline *pipeline, hm_error *error);
