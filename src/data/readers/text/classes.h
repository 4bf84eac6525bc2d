/* The classes that a table's words stand for, where no list of them is given. */
#pragma once
#include "data/readers/text/parsers.h"

/* Adds a new word, found at `at`, to the reader's dictionary. Refuses one that differs from an earlier word only in
 * case or blanks. `spellings` starts empty, and has those words without either. Call it under hm_parse_in_unicode. */
HM_MUST_CHECK hm_status hm_add_class(const hm_parsing *parsing, hm_dictionary *spellings, hm_span word, const char *at,
                                     float *number);
