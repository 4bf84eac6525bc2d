/* The records and cells of a table, and what a cell holds. */
#pragma once
#include "data/readers/text/text.h"

typedef struct {
    hm_span text; /* without blanks or quotes around it */
    bool quoted;
} hm_cell;

/* Reads the cell at `at`, and returns the separator or newline after it. ' ' separates by runs of blanks. */
const char *hm_scan_cell(const char *at, char separator, hm_cell *cell);
/* The cell's text, in which a doubled quote is one. Lasts as long as the arena and the text. */
hm_span hm_cell_word(hm_arena *arena, hm_cell cell);

typedef enum { HM_CELL_EMPTY, HM_CELL_MISSING, HM_CELL_NUMBER, HM_CELL_WORD } hm_cell_kind;

/* `value` is NaN unless the cell is a number or a truth value. The other of '.' and ',', a space or an
 * apostrophe may set thousands apart. */
hm_cell_kind hm_cell_value(hm_span text, char decimal_mark, float *value);
/* With either decimal mark. */
hm_cell_kind hm_cell_kind_of(hm_span text);
bool hm_has_letter(hm_span text);

/* A line, or several if a quoted cell holds newlines. */
typedef struct {
    const char *start, *end;
    int64_t count;   /* of its cells */
    hm_range extent; /* from the first cell that is not empty to the last */
} hm_record;

/* The first record from `at` on that is neither empty nor a comment. Without one, it has no cells. */
hm_record hm_record_at(const char *at, char separator);
const char *hm_skip_empty_records(const char *at, char separator);
