/* The values that a layer's data may hold. */
#pragma once
#include <stdbool.h>

typedef struct {
    float least, most;
    bool whole;
} hm_domain;

static inline bool hm_is_of_probabilities(hm_domain domain) {
    return domain.least == 0 && domain.most == 1 && !domain.whole;
}
