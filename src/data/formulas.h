/* A spreadsheet would run a cell that starts like a formula. CSV results put an apostrophe before it, and tables are
 * read without that one. */
#pragma once
#include <stdbool.h>
#include <string.h>

/* After any apostrophes, so that a text's own come back too. A dash alone, the gap of an alignment, is harmless. */
static inline bool hm_is_like_a_formula(const char *text) {
    text += strspn(text, "'");
    return *text && strchr("=+-@\t\r", *text) && strcmp(text, "-") != 0;
}
