#pragma once

typedef struct {
    const char *const *items;
    int count;
} hm_strings;
