/* log Z by annealed importance sampling (Neal 2001), forward from independent units and in reverse from the model. */
#pragma once
#include "cluster/cluster.h"
#include "data/dataset.h"
#include "evaluate/supervisor.h"
#include "evaluate/verdict.h"
#include "model/model.h"

typedef struct {
    int64_t chains; /* 0 for the default */
    int64_t steps;  /* 0 to lengthen the run until it converges or a budget ends */
    int64_t seed;
} hm_ais_settings;

/* Collective. Reverse chains start from the rows of `data` or, if it has none, from the model's own samples.
 * Only a few rows start one, so `least` is what log Z is known to exceed: the largest log weight of a discrete row.
 * The result has the same bits on any ranks. The supervisor may be NULL. */
HM_MUST_CHECK hm_status hm_ais_log_z(const hm_cluster *cluster, const hm_model *model, const hm_dataset *data,
                                     double least, hm_ais_settings settings, hm_supervisor *supervisor,
                                     hm_estimate *estimate, hm_error *error);

/* Earlier models of the same training, oldest first. */
typedef struct hm_path {
    int count;
    bool is_fallback; /* taken only if plain AIS does not converge */
    /* Local. Sets the parameters of a model of the same graph, and refreshes it. */
    hm_status (*load)(const struct hm_path *self, int index, hm_model *model, hm_error *error);
} hm_path;

/* The same, in straight lines from independent units through those models, for a model that knows its data.
 * With no models it is plain AIS. If neither way converges, the result is the one with the higher log Z. */
HM_MUST_CHECK hm_status hm_ais_log_z_along(const hm_cluster *cluster, const hm_model *model, const hm_path *path,
                                           const hm_dataset *data, double least, hm_ais_settings settings,
                                           hm_supervisor *supervisor, hm_estimate *estimate, hm_error *error);
