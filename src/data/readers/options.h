/* A source's key either changes what is read or is refused. */
#pragma once
#include "data/readers/format.h"

/* Refuses the keys that are given but are not among `heeded`, which ends with NULL. Every format heeds `columns`,
 * `names` and `transpose`. */
HM_MUST_CHECK hm_status hm_refuse_idle_options(const hm_reader *reader, const char *format, const char *const *heeded,
                                               hm_error *error);
