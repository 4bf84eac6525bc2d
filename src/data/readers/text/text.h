/* A whole text file in memory, and places in it. */
#pragma once
#include <string.h>

#include "base/arena.h"
#include "base/shape.h"
#include "data/readers/stream.h"

enum { HM_TEXT_PADDING = 8 };

/* UTF-8 or any other superset of ASCII. Every line ends with '\n' alone, and the only zero bytes are the padding from
 * `end` on. */
typedef struct {
    const char *path;
    char *start, *end;
} hm_text;

/* A part of a text. */
typedef struct {
    const char *start, *end;
} hm_span;

bool hm_stream_is_text(const hm_stream *stream);
/* Reads the whole stream. The caller frees `text->start`, even after a failure. */
HM_MUST_CHECK hm_status hm_text_read(hm_stream *stream, hm_text *text, hm_error *error);
/* The same for a file that is not open. */
HM_MUST_CHECK hm_status hm_text_load(const char *path, hm_text *text, hm_error *error);
int64_t hm_text_count(hm_span span, char character);

/* Starts the error's message with the file and the line that holds `at`. */
void hm_text_locate(const hm_text *text, const char *at, hm_error *error);
#define hm_text_refuse(text, at, error, ...)                                                                           \
    (hm_error_set(error, HM_BAD_INPUT, __VA_ARGS__), hm_text_locate(text, at, error), HM_BAD_INPUT)

static inline hm_span hm_text_all(const hm_text *text) { return (hm_span){text->start, text->end}; }
static inline hm_span hm_span_of(const char *string) { return (hm_span){string, string + strlen(string)}; }
static inline size_t hm_span_size(hm_span span) { return (size_t)(span.end - span.start); }
/* The arguments of "%.*s" in a message. */
#define HM_SHOWN(span) (int)hm_min(60, (int64_t)hm_span_size(span)), (span).start

static inline const char *hm_span_copy(hm_arena *arena, hm_span span) {
    char *copy = HM_NEW(arena, char, hm_span_size(span) + 1);
    return copy ? memcpy(copy, span.start, hm_span_size(span)) : "";
}

/* Unlike those of ctype.h, these ignore the locale. */
static inline bool hm_is_blank(char c) { return c == ' ' || c == '\t'; }
static inline bool hm_is_digit(char c) { return c >= '0' && c <= '9'; }
static inline bool hm_is_upper(char c) { return c >= 'A' && c <= 'Z'; }
static inline bool hm_is_lower(char c) { return c >= 'a' && c <= 'z'; }
static inline char hm_to_lower(char c) { return (char)(hm_is_upper(c) ? c - 'A' + 'a' : c); }

/* `word` is in lower case; the span may be in any. */
static inline bool hm_span_is(hm_span span, const char *word) {
    for (; span.start < span.end && hm_to_lower(*span.start) == *word; word++) span.start++;
    return span.start == span.end && !*word;
}

/* `words` ends with NULL. */
static inline bool hm_span_is_any(hm_span span, const char *const *words) {
    while (*words && !hm_span_is(span, *words)) words++;
    return *words != NULL;
}

static inline const char *hm_skip_blanks(const char *at) {
    while (hm_is_blank(*at)) at++;
    return at;
}

static inline hm_span hm_span_trim(hm_span span) {
    while (span.start < span.end && hm_is_blank(*span.start)) span.start++;
    while (span.start < span.end && hm_is_blank(span.end[-1])) span.end--;
    return span;
}

static inline const char *hm_next_line(const char *at) { return (const char *)rawmemchr(at, '\n') + 1; }
static inline bool hm_ends_token(char c) { return hm_is_blank(c) || c == '\n'; }

/* The next run of characters other than blanks; empty at the line's end. */
static inline hm_span hm_token_at(const char *at) {
    hm_span token = {.start = hm_skip_blanks(at)};
    for (token.end = token.start; !hm_ends_token(*token.end);) token.end++;
    return token;
}
