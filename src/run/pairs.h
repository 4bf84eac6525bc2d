/* The rows of a split that has `pair_by`. */
#pragma once
#include "run/inputs.h"

/* Collective, and in place of hm_join. The first rank reads the classes and draws the pairs. */
HM_MUST_CHECK hm_status hm_inputs_pair(hm_inputs *inputs, const hm_feed *feeds, int count, hm_dataset *data,
                                       hm_error *error);
