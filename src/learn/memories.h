/* The memories of a Hopfield network: lateral weights under which rows of data are minima of the energy. Local. */
#pragma once
#include "data/dataset.h"
#include "model/model.h"

/* Sets the weights and the bias of a lateral input of bernoulli or spin units, to be refreshed. For rows s of -1 and 1
 * and N units, the rule "hebb" adds s s' / N for each, and "projection" makes the matrix that projects on their span.
 */
HM_MUST_CHECK hm_status hm_store_memories(hm_model *model, int layer, const hm_dataset *data, const char *rule,
                                          hm_error *error);
