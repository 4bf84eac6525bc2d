/* A table's first row of numbers: values, or a header such as pandas's 0, 1, 2... or a row of years? */
#pragma once
#include "data/readers/text/layout.h"

/* HM_UNSAID where it may well be either. */
hm_answer hm_numbers_are_header(const hm_layout *layout);
