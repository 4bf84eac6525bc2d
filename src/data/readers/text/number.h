/* Decimal numbers, whatever the locale. HM_TEXT_PADDING bytes after a number must be readable. */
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

/* Wraps around if there are too many. Takes eight bytes at a time, since a branch on each digit is hard to predict. */
static inline const char *hm_add_digits(const char *at, uint64_t *digits) {
    static const uint64_t EACH_BYTE = UINT64_MAX / 255;
    static const uint32_t SCALES[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    for (int count = 8; count == 8; at += count) {
        uint64_t bytes = 0;
        memcpy(&bytes, at, sizeof bytes);
        bytes ^= '0' * EACH_BYTE;
        const uint64_t others = ((bytes + (0x80 - 10) * EACH_BYTE) | bytes) & 0x80 * EACH_BYTE;
        count = others ? __builtin_ctzll(others) / 8 : 8;
        bytes = bytes << (32 - 4 * count) << (32 - 4 * count);
        /* Neighbours merge into numbers of two, four and eight digits. */
        bytes = (bytes * (1 + (10 << 8)) >> 8) & 0x00FF00FF00FF00FF;
        bytes = (bytes * (1 + (100 << 16)) >> 16) & 0x0000FFFF0000FFFF;
        *digits = *digits * SCALES[count] + (bytes * (1 + (UINT64_C(10000) << 32)) >> 32);
    }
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
    const bool is_below_ten = hm_is_digit(*written.start) && written.start[1] == decimal_mark;
    if (is_below_ten) digits = (uint64_t)(*written.start - '0');
    const char *mark = written.end = is_below_ten ? written.start + 1 : hm_add_digits(written.start, &digits);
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
