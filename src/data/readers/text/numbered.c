#include "data/readers/text/numbered.h"

#include <math.h>

/* A row of values is unlikely to count this far by chance, and this many rows show what the values are like. */
enum { LONG_RUN = 8, TELLING_ROWS = 8 };
enum { FIRST_YEAR = 1750, LAST_YEAR = 2150 };

/* How many cells from `first` on go up by `step`. */
static int64_t run_length(const hm_sampled *row, int64_t first, float step) {
    int64_t length = 0;
    while (hm_sampled_value(row, first + length) == hm_sampled_value(row, first) + (float)length * step) length++;
    return length;
}

static bool has_fraction(hm_span text) {
    return memchr(text.start, '.', hm_span_size(text)) || memchr(text.start, ',', hm_span_size(text));
}

/* What the sampled rows below the first hold in some cells. */
typedef struct {
    int64_t numbers, fractions;
    float least, largest;
} summary;

static summary summarise(const hm_layout *layout, hm_range cells) {
    summary body = {.least = INFINITY, .largest = -INFINITY};
    for (const hm_sampled *row = layout->sample + 1; row < layout->sample + layout->sample_count; row++)
        for (int64_t cell = cells.first; cell < cells.first + cells.count; cell++) {
            if (hm_sampled_kind(row, cell) != HM_CELL_NUMBER) continue;
            body.numbers++;
            body.fractions += has_fraction(row->cells[cell].text);
            body.least = fminf(body.least, hm_sampled_value(row, cell));
            body.largest = fmaxf(body.largest, hm_sampled_value(row, cell));
        }
    return body;
}

static bool is_all_fractions(summary body) { return body.numbers && body.fractions == body.numbers; }

/* In the whole file, since a rare class may be absent from the sample. */
static bool is_least_of_column(const hm_layout *layout, int64_t column) {
    const float top = hm_sampled_value(layout->sample, column);
    for (const char *at = layout->sample->record.end; *(at = hm_skip_empty_records(at, layout->separator));)
        for (int64_t cell = 0, more = true; more; more = *at++ != '\n', cell++) {
            hm_cell found;
            float value = 0;
            at = hm_scan_cell(at, layout->separator, &found);
            if (cell == column && hm_cell_value(found.text, '.', &value) == HM_CELL_NUMBER && value <= top)
                return false;
        }
    return true;
}

/* "0" or "0,1" is a common row of values, so it is doubted only where the columns below it hold nothing like it. */
static hm_answer is_short_header(const hm_layout *layout, hm_range cells) {
    if (!summarise(layout, cells).numbers) return HM_YES;
    const bool is_telling = layout->sample_count > TELLING_ROWS;
    bool all_are_least = is_telling;
    for (int64_t cell = cells.first; cell < cells.first + cells.count; cell++) {
        const summary below = summarise(layout, (hm_range){cell, 1});
        const float gap = below.least - hm_sampled_value(layout->sample, cell);
        const bool is_least = below.numbers && gap > 0 && is_least_of_column(layout, cell);
        if (is_all_fractions(below) || (is_least && gap > (float)(is_telling ? 1 : LONG_RUN))) return HM_UNSAID;
        all_are_least &= is_least && !hm_counts_rows(layout->sample, layout->sample_count, cell);
    }
    return all_are_least ? HM_UNSAID : HM_NO;
}

/* pandas names columns 0, 1, 2..., perhaps after the index, and perhaps with more after them. */
static hm_answer is_pandas_header(const hm_layout *layout, int64_t first) {
    const hm_sampled *row = layout->sample, *next = row + 1;
    const int64_t run = run_length(row, first, 1);
    const bool is_whole_row = first + run == row->record.extent.first + row->record.extent.count;
    if (row->kinds[0] == HM_CELL_EMPTY && is_whole_row &&
        (run > 2 || layout->has_words[0] || hm_counts_rows(next, layout->sample_count - 1, 0)))
        return HM_YES;
    if (run <= 2) return is_whole_row ? is_short_header(layout, (hm_range){first, run}) : HM_NO;
    if (2 * run < row->numbers && run < LONG_RUN) return HM_NO;
    if (run_length(next, first, 1) >= run) return hm_sampled_value(next, first) > 0 && !row->words ? HM_NO : HM_UNSAID;
    const summary body = summarise(layout, (hm_range){first, run});
    const bool is_telling = layout->sample_count > TELLING_ROWS;
    bool is_unlike_body = 2 * body.fractions > body.numbers || body.largest <= 1;
    for (int64_t cell = first; is_telling && cell < first + run; cell++) {
        const summary below = summarise(layout, (hm_range){cell, 1});
        is_unlike_body |= is_all_fractions(below) || (below.numbers && below.least > LONG_RUN * (float)run);
    }
    is_unlike_body |= is_telling && (float)(run - 1) > body.largest;
    return run >= LONG_RUN || is_unlike_body ? HM_YES : HM_UNSAID;
}

/* How many cells from `first` on are years, each on from the last in one direction. */
static int64_t count_years(const hm_sampled *row, int64_t first) {
    const float direction = hm_sampled_value(row, first + 1) - hm_sampled_value(row, first);
    for (int64_t cell = first;; cell++) {
        const float year = hm_sampled_value(row, cell);
        if (!(year >= FIRST_YEAR && year <= LAST_YEAR) || has_fraction(row->cells[cell].text) ||
            (cell > first && (year - hm_sampled_value(row, cell - 1)) * direction <= 0))
            return cell - first;
    }
}

/* Years above other values are a header. Any other even steps, such as wavelengths, may be one. */
static hm_answer is_scale(const hm_layout *layout, int64_t first) {
    const hm_sampled *row = layout->sample, *next = row + 1;
    const float step = hm_sampled_value(row, first + 1) - hm_sampled_value(row, first);
    const int64_t run = step != 0 ? run_length(row, first, step) : 0, years = count_years(row, first);
    const bool stands_out = run > 2 && run_length(next, first, step) < run;
    if (years == row->numbers) {
        const summary body = summarise(layout, (hm_range){first, years});
        const bool is_far = 2 * body.largest < FIRST_YEAR || body.least > 2 * LAST_YEAR;
        if (years > 2 && (is_far || is_all_fractions(body) || (stands_out && run == years && fabsf(step) == 1)))
            return HM_YES;
        if (is_far || stands_out || (years == 2 && fabsf(step) == 1 && !count_years(next, first))) return HM_UNSAID;
    }
    return stands_out && run >= LONG_RUN && 2 * run >= row->numbers ? HM_UNSAID : HM_NO;
}

hm_answer hm_numbers_are_header(const hm_layout *layout) {
    const hm_sampled *row = layout->sample;
    if (!row->numbers || layout->sample_count == 1) return HM_NO;
    int64_t first = 0;
    while (row->kinds[first] != HM_CELL_NUMBER) first++;
    const bool counts_from_0 = first <= 1 && hm_sampled_value(row, first) == 0 && !has_fraction(row->cells[first].text);
    const hm_answer by_pandas = counts_from_0 ? is_pandas_header(layout, first) : HM_NO;
    return by_pandas != HM_NO || (counts_from_0 && run_length(row, first, 1) > 1) ? by_pandas : is_scale(layout, first);
}
