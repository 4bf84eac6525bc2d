/* Where a table's values are: its separator, and the titles, header, index and empty margins around them. */
#pragma once
#include "data/readers/text/cells.h"
#include "data/readers/text/parsers.h"

/* A record from the top of a table, taken apart. */
typedef struct {
    hm_record record;
    hm_cell *cells;
    hm_cell_kind *kinds;
    int64_t numbers, words; /* how many of its cells are such */
} hm_sampled;

typedef struct {
    char separator;
    char decimal_mark; /* 0 if the numbers themselves must tell */
    int64_t cells;     /* in a full record */
    hm_range columns;  /* the cells that are not empty margins */
    bool *has_words;   /* for each cell of a record */
    /* The first records, from which the titles and the header are taken off as they are found. */
    const hm_sampled *sample;
    int sample_count;
    const hm_cell *names; /* for each cell of a record; NULL without a header */
} hm_layout;

/* Finds the separator, the sample, and the cells and their kinds. The sample is not empty. */
HM_MUST_CHECK hm_status hm_layout_survey(const hm_parsing *parsing, hm_layout *layout);
/* Then takes off the titles and the header. The sample is still not empty. */
HM_MUST_CHECK hm_status hm_layout_find_header(const hm_parsing *parsing, hm_layout *layout);
/* Then leaves out the margins that are empty and unnamed all the way down. */
void hm_layout_trim(hm_layout *layout);

/* Empty where the record is shorter. */
static inline hm_cell_kind hm_sampled_kind(const hm_sampled *row, int64_t cell) {
    return cell < row->record.count ? row->kinds[cell] : HM_CELL_EMPTY;
}

/* NaN unless the cell is a plain number. */
float hm_sampled_value(const hm_sampled *row, int64_t cell);
/* Whether this cell of the rows holds 0, 1, 2... or 1, 2, 3... */
bool hm_counts_rows(const hm_sampled *rows, int count, int64_t cell);
