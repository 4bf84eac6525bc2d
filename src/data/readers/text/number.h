/* Decimal numbers, whatever the locale. */
#pragma once
#include <math.h>

#include "data/readers/text/text.h"

/* Reads digits alone. Returns their end, or NULL if there are none. Values stop growing once they pass 10^17. */
static inline const char *hm_scan_count(const char *at, int64_t *count) {
    if (!hm_is_digit(*at)) return NULL;
    int64_t sum = 0;
    for (; hm_is_digit(*at); at++)
        if (sum <= INT64_C(100000000000000000)) sum = sum * 10 + (*at - '0');
    *count = sum;
    return at;
}

/* Wraps around if there are too many. */
static inline const char *hm_add_digits(const char *at, uint64_t *digits) {
    uint64_t sum = *digits;
    for (; hm_is_digit(*at); at++) sum = sum * 10 + (uint64_t)(*at - '0');
    *digits = sum;
    return at;
}

static inline const char *hm_skip_sign(const char *at) { return at + ((*at == '-') | (*at == '+')); }

extern const double hm_powers_of_ten[];

/* The digits that are `written`, which hm_add_digits made into `digits`, times 10^exponent. */
float hm_round_decimal(hm_span written, uint64_t digits, int64_t exponent);

/* Reads the number at `at` as strtod would, and rounds that to a float. Returns its end, or NULL if there is none. */
__attribute__((always_inline)) static inline const char *hm_scan_number(const char *at, char decimal_mark,
                                                                        float *value) {
    enum { DIGITS_IN_A_DOUBLE = 15 };
    if (hm_is_digit(at[0]) && !hm_is_digit(at[1]) && at[1] != decimal_mark && (at[1] | ' ') != 'e') { /* as bits are */
        *value = (float)(*at - '0');
        return at + 1;
    }
    uint64_t digits = 0;
    hm_span written = {.start = hm_skip_sign(at)};
    const char *mark = written.end = hm_add_digits(written.start, &digits);
    int64_t decimals = 0, exponent = 0;
    if (*mark == decimal_mark) {
        written.end = hm_add_digits(mark + 1, &digits);
        decimals = written.end - mark - 1;
    }
    const int64_t count = mark - written.start + decimals;
    if (count == 0) return NULL;
    const char *end = (*written.end | ' ') == 'e' ? hm_scan_count(hm_skip_sign(written.end + 1), &exponent) : NULL;
    const float size =
        !end && count <= DIGITS_IN_A_DOUBLE
            ? (float)((double)(int64_t)digits / hm_powers_of_ten[decimals])
            : hm_round_decimal(written, digits, (end && written.end[1] == '-' ? -exponent : exponent) - decimals);
    *value = copysignf(size, (float)(1 - 2 * (*at == '-')));
    return end ? end : written.end;
}

/* Whether all of a span is a number, "inf" or "nan". */
bool hm_span_number(hm_span span, char decimal_mark, float *value);
