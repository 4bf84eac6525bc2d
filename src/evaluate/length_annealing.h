/* log Z of a model of counts at every length, from one run of AIS in which the length rises from 0. */
#pragma once
#include "evaluate/ais.h"
#include "evaluate/flips.h"
#include "evaluate/lengths.h"

/* Collective. Sets an estimate for each length. `data`, which may be NULL, is what the lengths were found from. The
 * results have the same bits on any ranks. The supervisor may be NULL. */
HM_MUST_CHECK hm_status hm_anneal_length(const hm_cluster *cluster, const hm_model *model, const hm_flip_model *flips,
                                         const hm_dataset *data, const hm_lengths *lengths, hm_ais_settings settings,
                                         hm_supervisor *supervisor, hm_estimate *estimates, hm_error *error);
