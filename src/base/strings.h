/* Comparisons of texts. */
#pragma once
#include <stdbool.h>
#include <string.h>

static inline bool hm_is(const char *text, const char *word) { return strcmp(text, word) == 0; }
static inline bool hm_starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}
