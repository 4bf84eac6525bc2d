/* Files of an earlier format. */
#pragma once
#include "run/inputs.h"
#include "run/snapshot.h"

/* Local. Whether the training rows, which have been read, are those of the saved file. For one of format 1, whose
 * fingerprint was of the preprocessed rows as they lay in memory, it reads them again. */
bool hm_is_trained_on(const hm_snapshot *saved, const hm_inputs *inputs);
