/* Whether an input is held in memory or stays on disk. */
#pragma once
#include "data/matrix_read.h"
#include "run/context.h"

/* Collective, for an open matrix. Leaves it on disk, and says so, if by its header it could take more than `memory`
 * bytes on any node and its format allows. A `memory` of 0 stands for the default. */
HM_MUST_CHECK hm_status hm_choose_residence(const hm_context *context, hm_arena *arena, int64_t memory,
                                            hm_reading reading, const hm_expectation *expected, hm_matrix *matrix,
                                            hm_error *error);
