#include "data/survey.h"

#include <float.h>
#include <math.h>

/* The loops are written to be vectorised. Most binary data takes only the first. */

HM_WIDELY_VECTORISED static bool are_bits(const float *values, int64_t count) {
    int others = 0;
    for (int64_t i = 0; i < count; i++) others |= (values[i] != 0) & (values[i] != 1);
    return !others;
}

static inline bool is_between_bytes(float value) {
    const float level = value * 255;
    return fabsf(level - hm_nearest_integer(level)) > level * 2e-7F;
}

/* Every comparison with NaN is false but `!=`. Returns whether all values are from `least` to `most`. */
HM_WIDELY_VECTORISED static bool classify(const float *values, int64_t count, float least, float most,
                                          hm_encoding *found) {
    int outside = 0, gaps = 0, not_bits = 0, not_bytes = 0;
    for (int64_t i = 0; i < count; i++) {
        const float value = values[i];
        const int missing = isnan(value) != 0;
        outside |= (value < least) | (value > most);
        gaps |= missing;
        not_bits |= (value != 0) & (value != 1) & !missing;
        not_bytes |= is_between_bytes(value);
    }
    found->storage = !not_bits ? HM_PACKED_BITS : not_bytes ? HM_FLOATS : HM_BYTES;
    found->has_gaps = gaps;
    return !outside;
}

int64_t hm_survey(const float *values, int64_t count, hm_domain domain, hm_encoding *encoding) {
    const float least = fmaxf(domain.least, -FLT_MAX), most = fminf(domain.most, FLT_MAX);
    if (encoding->storage == HM_PACKED_BITS && least <= 0 && most >= 1 && are_bits(values, count)) return -1;
    hm_encoding found = {0};
    const bool within = classify(values, count, least, most, &found);
    if (found.storage == HM_BYTES && !hm_is_of_probabilities(domain)) found.storage = HM_FLOATS;
    *encoding = hm_wider_encoding(*encoding, found);
    for (int64_t i = 0; (!within || domain.whole) && i < count; i++)
        if (values[i] < least || values[i] > most || (domain.whole && values[i] > floorf(values[i]))) return i;
    return -1;
}

HM_WIDELY_VECTORISED static void round_as_bytes(float *values, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        const float rounded = hm_value_of_byte(hm_nearest_integer(values[i] * 255));
        values[i] = is_between_bytes(values[i]) ? values[i] : rounded;
    }
}

void hm_round_as_bytes(float *values, int64_t count, hm_domain domain) {
    if (hm_is_of_probabilities(domain)) round_as_bytes(values, count);
}
