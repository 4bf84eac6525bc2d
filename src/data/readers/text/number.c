#include "data/readers/text/number.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { DIGITS_IN_64_BITS = 19, DIGITS_THAT_DECIDE_A_DOUBLE = 770 };

#define DECADE(tens)                                                                                                   \
    1e##tens##0, 1e##tens##1, 1e##tens##2, 1e##tens##3, 1e##tens##4, 1e##tens##5, 1e##tens##6, 1e##tens##7,            \
        1e##tens##8, 1e##tens##9
const double hm_powers_of_ten[] = {DECADE(0), DECADE(1), DECADE(2), DECADE(3), DECADE(4), DECADE(5)};

/* The digits, as one whole number, times 10^exponent. strtod sees no decimal mark, so the locale does not matter. */
static float round_exactly(hm_span digits, int64_t exponent) {
    char plain[DIGITS_THAT_DECIDE_A_DOUBLE + 32] = "0";
    size_t size = 1;
    for (const char *c = digits.start; c < digits.end; c++) {
        if (!hm_is_digit(*c) || (size == 1 && *c == '0')) continue;
        if (size <= DIGITS_THAT_DECIDE_A_DOUBLE) {
            plain[size++] = *c;
        } else {
            exponent++;
            if (*c != '0') plain[size - 1] = '1'; /* the rest can only break a tie */
        }
    }
    snprintf(plain + size, sizeof plain - size, "e%" PRId64, exponent);
    return (float)strtod(plain, NULL);
}

/* A product of doubles is off by a few last places, which decides the float only near the middle of two floats. */
static bool round_quickly(uint64_t digits, int64_t exponent, float *value) {
    enum { SPARE_BITS = DBL_MANT_DIG - FLT_MANT_DIG, MIDDLE = 1 << (SPARE_BITS - 1), MARGIN = 8 };
    if (llabs(exponent) >= (int64_t)HM_COUNT(hm_powers_of_ten)) return false;
    const double power = hm_powers_of_ten[llabs(exponent)];
    const double near = exponent < 0 ? (double)digits / power : (double)digits * power;
    int64_t bits = 0;
    memcpy(&bits, &near, sizeof bits);
    *value = (float)near;
    return digits == 0 || (near >= FLT_MIN && llabs((bits & (2 * MIDDLE - 1)) - MIDDLE) > MARGIN);
}

static int64_t significant_digits(hm_span written) {
    int64_t count = 0;
    for (const char *c = written.start; c < written.end; c++) count += hm_is_digit(*c) && (count || *c != '0');
    return count;
}

float hm_round_decimal(hm_span written, uint64_t digits, int64_t exponent) {
    const size_t size = hm_span_size(written);
    const bool fits = size <= DIGITS_IN_64_BITS || (size == DIGITS_IN_64_BITS + 1 && !hm_is_digit(written.start[1])) ||
                      significant_digits(written) <= DIGITS_IN_64_BITS;
    float value = 0;
    return fits && round_quickly(digits, exponent, &value) ? value : round_exactly(written, exponent);
}

bool hm_span_number(hm_span span, char decimal_mark, float *value) {
    if (span.start == span.end) return false;
    /* A mark that follows the span is a separator. No text holds a carriage return. */
    if (*span.end == decimal_mark && !memchr(span.start, decimal_mark, hm_span_size(span))) decimal_mark = '\r';
    if (hm_scan_number(span.start, decimal_mark, value) == span.end) return true;
    const hm_span word = {hm_skip_sign(span.start), span.end};
    const bool infinite = hm_span_is(word, "inf") || hm_span_is(word, "infinity");
    *value = !infinite ? NAN : *span.start == '-' ? -INFINITY : INFINITY;
    return infinite || hm_span_is(word, "nan");
}
