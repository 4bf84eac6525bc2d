/* Tells a table's titles and header from its first row of values, and asks where that cannot be told. */
#include <inttypes.h>

#include "data/readers/text/numbered.h"

#define SAY_HEADER "give the source `header: true` or `header: false`"

static const char *const USUAL_NAMES[] = {"label", "labels", "class", "category", "target", "y", "id", "name", NULL};

static void drop_first(hm_layout *layout) {
    layout->sample++;
    layout->sample_count--;
}

/* The first cell with a word above or among numbers, or -1. */
static int64_t misplaced_word(const hm_layout *layout, const hm_sampled *row) {
    for (int64_t cell = 0; cell < layout->cells; cell++)
        if (hm_sampled_kind(row, cell) == HM_CELL_WORD && !layout->has_words[cell]) return cell;
    return -1;
}

/* Whether pairs of cells may each be one number, as 1,5 is. */
static bool may_have_decimal_commas(const hm_layout *layout) {
    const hm_sampled *last = &layout->sample[layout->sample_count - 1];
    const size_t size = (size_t)(last->record.end - last->record.start);
    return layout->separator == ',' && !last->words && !memchr(last->record.start, '.', size);
}

/* Whether it has about a cell for each column. R writes no name above its row names. */
static bool spans_table(const hm_layout *layout, const hm_sampled *row) {
    const hm_record *record = &row->record, *last = &layout->sample[layout->sample_count - 1].record;
    const int64_t end = record->extent.first + record->extent.count;
    if (record->count < layout->cells - 1 || end > layout->cells) return false;
    if (record->count == 1 && layout->cells == 2) return row->cells[0].quoted || may_have_decimal_commas(layout);
    return record->extent.count > 1 || last->extent.count <= 1 || record->extent.first > last->extent.first;
}

static bool is_title(const hm_layout *layout) {
    const hm_sampled *row = layout->sample, *next = row + 1;
    while (!next->record.extent.count && next + 1 < row + layout->sample_count) next++;
    const int64_t first = row->record.extent.first;
    if (row->kinds[first] != HM_CELL_WORD || !hm_has_letter(row->cells[first].text) || row->numbers > row->words)
        return false;
    if (row->numbers && row->record.count == layout->cells && misplaced_word(layout, row) < 0) return false;
    const bool is_above_header = !next->numbers && misplaced_word(layout, next) >= 0;
    if (is_above_header) return true;
    if (spans_table(layout, row)) return !spans_table(layout, next) && next->words > next->numbers;
    /* A word alone in a column of words is a row with its values missing. */
    return row->record.count != layout->cells || !layout->has_words[first] || !next->numbers;
}

static bool equal(hm_span a, hm_span b) {
    return hm_span_size(a) == hm_span_size(b) && memcmp(a.start, b.start, hm_span_size(a)) == 0;
}

static bool is_asked_for(const hm_read_options *options, hm_span name) {
    for (int i = 0; i < options->columns.count; i++)
        if (equal(name, hm_span_of(options->columns.items[i]))) return true;
    return options->id && equal(name, hm_span_of(options->id));
}

/* By the first row's words that are in columns of words. */
static hm_answer words_are_header(const hm_parsing *parsing, const hm_layout *layout) {
    const hm_sampled *row = layout->sample;
    bool is_usual = false;
    for (int64_t cell = 0; cell < row->record.count; cell++) {
        if (row->kinds[cell] != HM_CELL_WORD) continue;
        const hm_span word = row->cells[cell].text;
        if (hm_dictionary_find(&parsing->reader->names, word) >= 0) return HM_NO;
        for (int i = 1; i < layout->sample_count; i++)
            if (hm_sampled_kind(&row[i], cell) == HM_CELL_WORD && equal(word, row[i].cells[cell].text)) return HM_NO;
        is_usual |= hm_span_is_any(word, USUAL_NAMES) || is_asked_for(parsing->options, word);
    }
    return is_usual ? HM_YES : row->numbers || !row->words ? HM_NO : HM_UNSAID;
}

static bool ends_with_fraction(hm_span text) {
    const char *space = memrchr(text.start, ' ', hm_span_size(text));
    const hm_span last = {space ? space + 1 : text.end, text.end};
    return memchr(last.start, '.', hm_span_size(last)) && hm_cell_kind_of(last) == HM_CELL_NUMBER;
}

/* Unlike a damaged number, such as #DIV/0!, 1.5x or "about 1.5". */
static bool has_plain_name(const hm_sampled *row) {
    for (int64_t cell = 0; cell < row->record.count; cell++) {
        const hm_span text = row->cells[cell].text;
        if (row->kinds[cell] == HM_CELL_WORD && hm_has_letter(text) && !strchr("#+-.0123456789", *text.start) &&
            !ends_with_fraction(text))
            return true;
    }
    return false;
}

/* Our own results have one of these above their first column, whatever the others are called. */
static bool starts_like_a_result(const hm_layout *layout) {
    const hm_span corner = layout->sample->cells[0].text;
    return hm_span_is(corner, "id") || (hm_span_is(corner, "row") && !layout->has_words[0]);
}

/* In a table of one column, an empty row and a missing value are both written as "". */
static bool may_be_lone_title(const hm_layout *layout) {
    const hm_span text = layout->sample->cells[0].text;
    return layout->cells == 1 && layout->sample_count > 1 && !layout->sample[1].record.extent.count &&
           memchr(text.start, ' ', hm_span_size(text));
}

static hm_status decide(const hm_parsing *parsing, const hm_layout *layout, hm_answer *is_header) {
    const hm_sampled *row = layout->sample;
    const char *line = row->record.start;
    *is_header = starts_like_a_result(layout) ? HM_YES : hm_numbers_are_header(layout);
    if (*is_header == HM_YES) return HM_OK;
    if (*is_header == HM_UNSAID)
        return hm_parsing_refuse(parsing, line, "it may be values, or a header of numbers; " SAY_HEADER);
    const int64_t misplaced = misplaced_word(layout, row);
    if (misplaced >= 0 && may_be_lone_title(layout))
        return hm_parsing_refuse(parsing, line,
                                 "it may be a title above an empty row, or a name above a missing value; give the "
                                 "source `skip` or `header: true`");
    if (misplaced >= 0) {
        const hm_span word = row->cells[misplaced].text;
        *is_header = HM_YES;
        if ((!row->numbers && has_plain_name(row)) || is_asked_for(parsing->options, word) ||
            hm_span_is_any(word, USUAL_NAMES))
            return HM_OK;
        return hm_parsing_refuse(
            parsing, line,
            "\"%.*s\" is not a number, unlike the cells below it; mend it, or give the source `header: true`",
            HM_SHOWN(word));
    }
    *is_header = words_are_header(parsing, layout);
    const bool has_bare_corner = row->kinds[0] == HM_CELL_EMPTY && layout->has_words[0];
    if (*is_header == HM_YES || (*is_header == HM_NO && !has_bare_corner)) return HM_OK;
    return hm_parsing_refuse(parsing, line,
                             "it may be values, or the columns' names; " SAY_HEADER
                             ", or `format: text` if each line is a document");
}

/* `shift` cells at the start have no name. */
static hm_status take_names(const hm_parsing *parsing, const char *at, int64_t shift, hm_layout *layout) {
    hm_cell *names = HM_NEW(parsing->scratch, hm_cell, layout->cells);
    if (!names) return hm_out_of_memory(parsing->error);
    for (int64_t cell = 0; cell < layout->cells; cell++) {
        names[cell].text = (hm_span){at, at};
        if (cell >= shift) at = hm_scan_cell(at, layout->separator, &names[cell]);
        at += cell >= shift && *at != '\n';
    }
    layout->names = names;
    return HM_OK;
}

/* numpy.savetxt writes its header as a comment. One such as "# Source: ..." is none. */
static hm_status take_names_from_comment(const hm_parsing *parsing, hm_layout *layout) {
    const char *start = parsing->text->start, *end = layout->sample->record.start;
    if (end == start) return HM_OK;
    const char *before = memrchr(start, '\n', (size_t)(end - 1 - start)), *line = before ? before + 1 : start;
    if (strncmp(line, "# ", 2) != 0 || memmem(line, (size_t)(end - line), ": ", 2)) return HM_OK;
    const hm_record record = hm_record_at(line + 2, layout->separator);
    return record.end == end && record.count == layout->cells ? take_names(parsing, record.start, 0, layout) : HM_OK;
}

static hm_status take_header(const hm_parsing *parsing, hm_layout *layout) {
    const hm_record header = layout->sample->record;
    drop_first(layout);
    if (!layout->sample_count)
        return hm_parsing_refuse(parsing, header.start, "the table has a header, but no rows below it");
    const hm_sampled *row = layout->sample;
    const int64_t named = header.extent.first + header.extent.count;
    const bool rows_are_padded = row->record.extent.first + row->record.extent.count <= header.count;
    if (named <= layout->cells && (header.count >= layout->cells || rows_are_padded))
        return take_names(parsing, header.start, 0, layout);
    const bool is_numbered = hm_sampled_value(row, 0) == 1 && hm_counts_rows(row, layout->sample_count, 0);
    const bool has_row_names = row->cells[0].quoted || (header.count > 1 && (layout->has_words[0] || is_numbered));
    if (header.count == layout->cells - 1 && has_row_names) return take_names(parsing, header.start, 1, layout);
    const bool may_be_decimal = may_have_decimal_commas(layout) && layout->cells <= 2 * header.count;
    return hm_parsing_refuse(parsing, header.start,
                             "the header has %" PRId64 " names, but the rows have %" PRId64
                             " cells; if it is a title, pass over it with `skip`%s",
                             named, layout->cells,
                             may_be_decimal ? ", and if 1,5 is one number, give the source `decimal: comma`" : "");
}

hm_status hm_layout_find_header(const hm_parsing *parsing, hm_layout *layout) {
    while (layout->sample_count > 1 && is_title(layout)) {
        do drop_first(layout);
        while (layout->sample_count > 1 && !layout->sample->record.extent.count);
    }
    hm_answer is_header = parsing->options->header;
    if (!is_header) HM_TRY(decide(parsing, layout, &is_header));
    return is_header == HM_YES ? take_header(parsing, layout) : take_names_from_comment(parsing, layout);
}
