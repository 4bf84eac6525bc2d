/* log Z of any model of counts, by a run of the general AIS for each length. */
#pragma once
#include "evaluate/ais.h"
#include "evaluate/lengths.h"

/* Collective. Sets an estimate for each length. `data` is what the lengths were found from, and `log_weights` are its
 * rows'; both may be NULL, and so may the supervisor. The doubts are in the arena. */
HM_MUST_CHECK hm_status hm_anneal_each_length(hm_arena *arena, const hm_cluster *cluster, const hm_model *model,
                                              const hm_dataset *data, const double *log_weights,
                                              const hm_lengths *lengths, hm_ais_settings settings,
                                              hm_supervisor *supervisor, hm_estimate *estimates, hm_error *error);
