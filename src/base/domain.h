/* The values that a layer's data may hold. */
#pragma once
#include <stdbool.h>

typedef struct {
    float least, most;
    bool whole;
} hm_domain;
