#include "data/readers/text/layout.h"

#include <math.h>

#include "data/readers/text/commas.h"
#include "data/readers/text/number.h"

enum { SAMPLE_RECORDS = 100, FEWEST_SAMPLE_RECORDS = 12, SAMPLE_BYTES = 1 << 18 };

static bool belongs_to_sample(hm_record record, int index, const char *start) {
    return record.count && index < SAMPLE_RECORDS &&
           (index < FEWEST_SAMPLE_RECORDS || record.start - start < SAMPLE_BYTES);
}

/* Spaces between words alone are no separators, as in the label "sea lion". */
static bool is_all_words(const char *line) {
    hm_span token = hm_token_at(line);
    while (hm_cell_kind_of(token) == HM_CELL_WORD) token = hm_token_at(token.end);
    return !hm_span_size(token);
}

static bool splits_evenly(const char *start, char separator) {
    const hm_record first = hm_record_at(start, separator);
    if (first.count < 2) return false;
    int records = 0;
    for (hm_record record = first; belongs_to_sample(record, records, start);
         record = hm_record_at(record.end, separator), records++)
        if (record.count != first.count) return false;
    return true;
}

/* The first that splits all records alike, though ids may hold another. Or else the first that splits most records, or
 * else the last record, since titles may outnumber a few rows. A comma may be a decimal mark and a space may be
 * padding, so they come last. */
static char guess_separator(const char *start) {
    for (const char *separator = "\t;|,"; *separator; separator++)
        if (splits_evenly(start, *separator)) return *separator;
    char splits_last = 0;
    for (const char *separator = "\t;|, "; *separator; separator++) {
        int records = 0, split = 0;
        hm_record last = {0};
        for (hm_record record = hm_record_at(start, *separator); belongs_to_sample(record, records, start);
             record = hm_record_at(record.end, *separator), records++) {
            last = record;
            split += record.count > 1;
        }
        if (*separator == ' ' && (splits_last || !last.start || is_all_words(last.start))) break;
        if (2 * split > records) return *separator;
        if (last.count > 1 && !splits_last && *separator != ' ') splits_last = *separator;
    }
    return (char)(splits_last ? splits_last : ',');
}

/* Excel takes a first line such as "sep=;" as the separator. */
static const char *choose_separator(const hm_parsing *parsing, hm_layout *layout) {
    const hm_read_options *options = parsing->options;
    const char *start = parsing->text->start;
    for (int64_t line = 0; line < options->skip && *start; line++) start = hm_next_line(start);
    if (strncmp(start, "sep=", 4) == 0 && strspn(start + 4, "\t;|,") == 1 && start[5] == '\n') {
        layout->separator = start[4];
        start = hm_next_line(start);
    }
    if (options->separator) layout->separator = options->separator;
    if (!layout->separator && options->format && strcmp(options->format, "tsv") == 0) layout->separator = '\t';
    if (!layout->separator) layout->separator = guess_separator(start);
    return start;
}

/* Commas that are decimal marks and not in quotes cannot separate too. */
static hm_status heed_decimal_commas(const hm_parsing *parsing, const char *start, hm_layout *layout) {
    const hm_read_options *options = parsing->options;
    if (options->separator || layout->separator != ',') return HM_OK;
    hm_answer are_decimal = options->decimal == ',' && !strchr(start, '"') ? HM_YES : HM_NO;
    if (!options->decimal && !options->columns.count && !options->id && options->header != HM_YES)
        are_decimal = hm_commas_are_decimal(start, parsing->reader->reading->width);
    if (are_decimal == HM_YES) {
        layout->separator = ' ';
        layout->decimal_mark = ',';
    }
    if (are_decimal != HM_UNSAID) return HM_OK;
    const hm_span first = hm_token_at(hm_skip_empty_records(start, ','));
    return hm_parsing_refuse(parsing, first.start,
                             "\"%.*s\" may be one number or two, like the lines below it; give the source `decimal: "
                             "comma` or `separator: comma`",
                             HM_SHOWN(first));
}

static hm_sampled take_apart(hm_arena *arena, hm_record record, char separator) {
    hm_sampled row = {record, HM_NEW(arena, hm_cell, record.count), HM_NEW(arena, hm_cell_kind, record.count), 0, 0};
    const char *at = record.start;
    for (int64_t i = 0; row.cells && row.kinds && i < record.count; i++) {
        at = hm_scan_cell(at, separator, &row.cells[i]) + 1;
        row.kinds[i] = hm_cell_kind_of(row.cells[i].text);
        row.numbers += row.kinds[i] == HM_CELL_NUMBER;
        row.words += row.kinds[i] == HM_CELL_WORD;
    }
    return row;
}

/* The commonest number of cells, where a record with numbers outweighs all without. */
static int64_t usual_cell_count(const hm_sampled *sample, int count) {
    int64_t usual = 0, most_votes = 0;
    for (int i = 0; i < count; i++) {
        int64_t votes = 0;
        for (int k = 0; k < count; k++)
            if (sample[k].record.count == sample[i].record.count)
                votes += sample[k].numbers > sample[k].words ? 2 * SAMPLE_RECORDS
                         : sample[k].numbers                 ? SAMPLE_RECORDS
                                                             : 1;
        if (votes <= most_votes) continue;
        most_votes = votes;
        usual = sample[i].record.count;
    }
    return usual;
}

/* Such as (1.5), unless the source's `names` has it. */
static bool is_damaged_number(const hm_parsing *parsing, hm_span word) {
    bool has_digit = false;
    for (const char *c = word.start; c < word.end; c++) has_digit |= hm_is_digit(*c);
    return has_digit && !hm_has_letter(word) && hm_dictionary_find(&parsing->reader->names, word) < 0;
}

/* Judges by the second half of the sample, which is clear of titles and header. */
static bool holds_words(const hm_parsing *parsing, const hm_layout *layout, int64_t cell) {
    int balance = 0;
    for (int i = layout->sample_count - 1; i >= layout->sample_count / 2; i--) {
        const hm_sampled *row = &layout->sample[i];
        const hm_cell_kind kind = hm_sampled_kind(row, cell);
        const bool may_be_header = !row->numbers && layout->sample[layout->sample_count - 1].numbers;
        if (may_be_header || kind < HM_CELL_NUMBER) continue;
        balance += kind == HM_CELL_WORD && !is_damaged_number(parsing, row->cells[cell].text) ? 1 : -1;
    }
    return balance > 0;
}

hm_status hm_layout_survey(const hm_parsing *parsing, hm_layout *layout) {
    hm_sampled *sample = HM_NEW(parsing->scratch, hm_sampled, SAMPLE_RECORDS);
    if (!sample) return hm_out_of_memory(parsing->error);
    *layout = (hm_layout){.decimal_mark = parsing->options->decimal, .sample = sample};
    const char *start = choose_separator(parsing, layout);
    HM_TRY(heed_decimal_commas(parsing, start, layout));
    for (hm_record record = hm_record_at(start, layout->separator);
         belongs_to_sample(record, layout->sample_count, start); record = hm_record_at(record.end, layout->separator))
        sample[layout->sample_count++] = take_apart(parsing->scratch, record, layout->separator);
    if (!layout->sample_count) return hm_reader_refuse(parsing->reader, parsing->error, "the table has no rows");
    layout->cells = usual_cell_count(sample, layout->sample_count);
    layout->has_words = HM_NEW(parsing->scratch, bool, layout->cells);
    HM_TRY(hm_arena_check(parsing->scratch, parsing->error));
    for (int64_t cell = 0; cell < layout->cells; cell++) layout->has_words[cell] = holds_words(parsing, layout, cell);
    return HM_OK;
}

void hm_layout_trim(hm_layout *layout) {
    int64_t first = layout->cells, end = 0;
    for (int64_t cell = 0; layout->names && cell < layout->cells; cell++) {
        if (!hm_span_size(layout->names[cell].text)) continue;
        first = hm_min(first, cell);
        end = cell + 1;
    }
    for (hm_record record = layout->sample->record; record.count && (first > 0 || end < layout->cells);
         record = hm_record_at(record.end, layout->separator)) {
        if (record.extent.count) first = hm_min(first, record.extent.first);
        end = hm_max(end, hm_min(layout->cells, record.extent.first + record.extent.count));
    }
    layout->columns = first < end ? (hm_range){first, end - first} : (hm_range){0, layout->cells};
}

float hm_sampled_value(const hm_sampled *row, int64_t cell) {
    float value = NAN;
    if (hm_sampled_kind(row, cell) != HM_CELL_NUMBER) return NAN;
    const hm_span text = row->cells[cell].text;
    return hm_span_number(text, '.', &value) || hm_span_number(text, ',', &value) ? value : NAN;
}

bool hm_counts_rows(const hm_sampled *rows, int count, int64_t cell) {
    const float first = hm_sampled_value(rows, cell);
    for (int i = 1; i < count; i++)
        if (hm_sampled_value(&rows[i], cell) != first + (float)i) return false;
    return first == 0 || first == 1;
}
