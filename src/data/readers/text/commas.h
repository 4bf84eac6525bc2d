/* Lines such as 1,5 and 2,25: two columns of whole numbers, or one with decimal commas? */
#pragma once
#include "data/readers/text/cells.h"
#include "job/read_options.h"

/* Whether the table at `start` is one such column; HM_UNSAID where it may well be either. `width` is the number of
 * values that a row is known to have, or 0. */
hm_answer hm_commas_are_decimal(const char *start, int64_t width);
