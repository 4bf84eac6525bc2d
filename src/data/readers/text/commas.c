#include "data/readers/text/commas.h"

#include "data/readers/text/number.h"

/* One fraction in ten starts with 0, so so many rows without one are not fractions. */
enum { ROWS_TO_JUDGE = 100, TELLING_ROWS = 8, ROWS_THAT_SHOW_A_LEADING_ZERO = 64, MOST_DIGITS_OF_A_SCALE = 5 };

/* Of the digits after the commas, unless a name says otherwise. */
typedef struct {
    int rows, leading_zeros, trailing_zeros, halves, whole_parts;
    size_t shortest, longest;
    unsigned last_digits; /* a bit for each */
    bool has_minus_zero;  /* as in -0,5 */
} census;

/* False unless the line is digits, a comma and digits. */
static bool count_line(const char *line, census *found) {
    int64_t whole = 0;
    line = hm_skip_blanks(line);
    const char *comma = hm_scan_count(hm_skip_sign(line), &whole);
    const char *end = comma && *comma == ',' ? hm_scan_count(comma + 1, &(int64_t){0}) : NULL;
    if (!end || *hm_skip_blanks(end) != '\n') return false;
    const size_t size = (size_t)(end - comma - 1);
    found->shortest = found->rows++ && found->shortest < size ? found->shortest : size;
    found->longest = found->longest > size ? found->longest : size;
    found->leading_zeros += size > 1 && comma[1] == '0';
    found->trailing_zeros += end[-1] == '0';
    found->halves += size == 1 && end[-1] == '5';
    found->whole_parts += whole != 0;
    found->last_digits |= 1U << (end[-1] - '0');
    found->has_minus_zero |= *line == '-' && whole == 0;
    return true;
}

/* Fractions are written to a fixed length, or else without zeros at the end. */
static bool look_like_fractions(census found) {
    if (found.leading_zeros) return true;
    if (found.shortest < found.longest) return !found.trailing_zeros;
    if (found.longest > 1) return found.rows < ROWS_THAT_SHOW_A_LEADING_ZERO && found.trailing_zeros < found.rows;
    if (found.halves > 1 && found.halves + found.trailing_zeros == found.rows) return true;
    return found.rows >= TELLING_ROWS && __builtin_popcount(found.last_digits) > MOST_DIGITS_OF_A_SCALE;
}

hm_answer hm_commas_are_decimal(const char *start, int64_t width) {
    census found = {0};
    for (const char *line = start; found.rows < ROWS_TO_JUDGE && *(line = hm_skip_empty_records(line, ','));
         line = hm_next_line(line))
        if (!count_line(line, &found)) return HM_NO;
    if (found.has_minus_zero || (found.leading_zeros && found.shortest < found.longest)) return HM_YES;
    if (width == 2 || found.rows < 2 || !look_like_fractions(found)) return HM_NO;
    return width == 1 || (!found.whole_parts && found.longest > 1) ? HM_YES : HM_UNSAID;
}
