/* What values need of their storage, and whether a layer takes them. Every call is safe from any thread. */
#pragma once
#include "base/domain.h"
#include "data/encoding.h"

/* Widens the encoding to hold these values too. Returns the index of the first that is outside the domain or infinite,
 * or -1. Missing values are in every domain. */
int64_t hm_survey(const float *values, int64_t count, hm_domain domain, hm_encoding *encoding);

/* Probabilities that bytes would hold become what bytes would give back. So a value does not depend on its storage, and
 * thereby on the other rows. */
void hm_round_as_bytes(float *values, int64_t count, hm_domain domain);

/* Holds what either does. */
static inline hm_encoding hm_wider_encoding(hm_encoding a, hm_encoding b) {
    return (hm_encoding){a.columns, a.storage > b.storage ? a.storage : b.storage, a.has_gaps || b.has_gaps};
}
