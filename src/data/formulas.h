/* A spreadsheet would run a cell that starts like a formula. CSV results put an apostrophe before it, and tables are
 * read without that one. */
#pragma once
#include <stdbool.h>
#include <string.h>

/* After any apostrophes, so that a text's own come back too. */
static inline bool hm_is_like_a_formula(const char *text) {
    text += strspn(text, "'");
    return *text && strchr("=+-@\t\r", *text);
}
