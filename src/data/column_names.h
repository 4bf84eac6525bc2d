/* The names of a layer's units, as one text with a line for each. They keep files with other orders of columns apart.
 */
#pragma once
#include "base/arena.h"
#include <harmonium/string_list.h>

/* NULL for no names. */
const char *hm_join_column_names(hm_arena *arena, hm_strings names);
/* No names for NULL. */
hm_strings hm_split_column_names(hm_arena *arena, const char *joined);

/* Refuses names that have one of the expected ones in another place, and other names unless they `are_chosen`. Either
 * list may be NULL. Letter case and bare numbers do not count. */
HM_MUST_CHECK hm_status hm_check_column_names(const char *found, const char *expected, bool are_chosen,
                                              hm_error *error);
