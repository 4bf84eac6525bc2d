/* Cross-validation: the mean over runs of a sweep that differ only in their fold. */
#pragma once
#include "report/json.h"

/* Gives each such run of a status the key "folds". Only exact or converged likelihoods count. */
void hm_average_folds(json_t *runs);
