/* CSV, TSV and their kin: chooses the columns of a table whose layout is known, and reads them. */
#include <inttypes.h>
#include <math.h>

#include "data/formulas.h"
#include "data/readers/columns.h"
#include "data/readers/text/classes.h"
#include "data/readers/text/layout.h"
#include "data/readers/text/number.h"

enum { UNREAD = -1, ROWS_THAT_SHOW_AN_INDEX = 8 };

static const char *const TOTALS[] = {"total", "totals", "grand total", "sum", NULL};
static const char *const INDEX_NAMES[] = {"row", "index", NULL};

typedef struct {
    const hm_parsing *parsing;
    hm_layout layout;
    hm_strings names; /* of the columns; or none */
    int64_t first;    /* the cell of column 0, after margins and an unnamed index */
    int64_t id;       /* a cell, or UNREAD */
    int32_t *targets; /* for each cell, its place in a row of values, or UNREAD */
    int64_t width;
    char decimal_mark;
    bool has_words;
    const char *total;        /* a last line that is not data; or NULL */
    hm_dictionary *spellings; /* see classes.h */
} table;

static const char *column_title(const table *self, int64_t cell) {
    const int64_t column = cell - self->first;
    if (self->names.count) return hm_format(self->parsing->scratch, "column \"%.60s\"", self->names.items[column]);
    return hm_format(self->parsing->scratch, "column %" PRId64 " (counted from 0)", column);
}

static int64_t end_cell(const table *self) { return self->layout.columns.first + self->layout.columns.count; }

/* A column's name or a row's id, without the apostrophe that keeps a spreadsheet from running it. */
static const char *name_in(const table *self, hm_cell cell) {
    const char *name = hm_span_copy(&self->parsing->reader->arena, hm_cell_word(self->parsing->scratch, cell));
    return name + (*name == '\'' && hm_is_like_a_formula(name));
}

static hm_status name_columns(table *self) {
    const hm_layout *layout = &self->layout;
    hm_reader *reader = self->parsing->reader;
    self->first = layout->columns.first;
    if (!layout->names) {
        const bool has_words = memchr(layout->has_words, true, (size_t)layout->cells);
        if (!has_words && self->parsing->options->names && reader->names.words.count == layout->columns.count) {
            self->names = hm_dictionary_words(&reader->names);
            reader->names = (hm_dictionary){.words.arena = &reader->arena}; /* they are not classes too */
        }
        return HM_OK;
    }
    /* pandas calls an unnamed index "Unnamed: 0" once it has read it back. */
    const hm_span corner = layout->names[self->first].text;
    self->first += layout->columns.count > 1 && (!hm_span_size(corner) || hm_span_is(corner, "unnamed: 0"));
    hm_words names = {.arena = &reader->arena};
    for (int64_t cell = self->first; cell < end_cell(self); cell++)
        hm_words_add(&names, name_in(self, layout->names[cell]));
    self->names = (hm_strings){names.items, names.count};
    return hm_arena_check(&reader->arena, self->parsing->error);
}

static hm_status find_id(table *self) {
    const char *id = self->parsing->options->id;
    self->id = UNREAD;
    if (!id) return HM_OK;
    if (self->first > self->layout.columns.first && strcmp(id, "0") == 0) {
        self->id = self->layout.columns.first;
        return HM_OK;
    }
    HM_TRY(hm_find_column(self->parsing->reader, id, self->names, end_cell(self) - self->first, &self->id,
                          self->parsing->error));
    self->id += self->first;
    return HM_OK;
}

/* Whether column 0 only numbers the rows. */
static hm_status find_named_index(const table *self, bool *is_index) {
    const hm_layout *layout = &self->layout;
    const bool counts = self->first == layout->columns.first && layout->columns.count > 1 &&
                        hm_counts_rows(layout->sample, layout->sample_count, self->first);
    *is_index = counts && layout->names && hm_span_is_any(layout->names[self->first].text, INDEX_NAMES);
    if (!counts || self->names.count || self->id != UNREAD || layout->sample_count < ROWS_THAT_SHOW_AN_INDEX)
        return HM_OK;
    return hm_parsing_refuse(self->parsing, layout->sample->record.start,
                             "the first column counts the rows; give the source `id: 0` to leave it out, or "
                             "`columns: 0-` to read it");
}

/* A column named "id" holds the ids, unless it is the only one or `columns` asks for it. */
static int64_t cell_named_id(const table *self, hm_column_list chosen) {
    int column = 0;
    while (column < self->names.count && !hm_span_is(hm_span_of(self->names.items[column]), "id")) column++;
    for (int64_t i = 0; self->parsing->options->columns.count && i < chosen.count; i++)
        if (chosen.items[i] == column) return UNREAD;
    return column < self->names.count && self->names.count > 1 ? self->first + column : UNREAD;
}

static hm_status choose_columns(table *self) {
    const hm_parsing *parsing = self->parsing;
    hm_reader *reader = parsing->reader;
    hm_column_list chosen;
    bool has_index = false;
    HM_TRY(hm_list_columns(reader, self->names, end_cell(self) - self->first, &chosen, parsing->error));
    if (self->id == UNREAD) self->id = cell_named_id(self, chosen);
    if (!parsing->options->columns.count) HM_TRY(find_named_index(self, &has_index));
    self->targets = HM_NEW(parsing->scratch, int32_t, self->layout.cells);
    if (!self->targets) return hm_out_of_memory(parsing->error);
    for (int64_t cell = 0; cell < self->layout.cells; cell++) self->targets[cell] = UNREAD;
    hm_words names = {.arena = &reader->arena};
    for (int64_t i = has_index; i < chosen.count; i++) {
        const int64_t cell = self->first + chosen.items[i];
        if (cell == self->id) continue;
        self->targets[cell] = (int32_t)self->width++;
        self->has_words |= self->layout.has_words[cell];
        if (self->names.count) hm_words_add(&names, self->names.items[chosen.items[i]]);
    }
    reader->column_names = (hm_strings){names.items, names.count};
    reader->has_chosen_columns = true;
    return HM_OK;
}

static bool is_number(hm_span text, char decimal_mark) {
    return hm_cell_value(text, decimal_mark, &(float){0}) == HM_CELL_NUMBER;
}

/* A number such as 4.827 in a column that also has one such as 981, where none can be read in only one way. */
static hm_span find_likely_thousands(const table *self) {
    const hm_layout *layout = &self->layout;
    hm_span likely = {0};
    for (int64_t cell = 0; layout->separator != ',' && cell < layout->cells; cell++) {
        hm_span marked = {0};
        bool has_hundreds = false;
        for (int i = 0; self->targets[cell] != UNREAD && i < layout->sample_count; i++) {
            if (hm_sampled_kind(&layout->sample[i], cell) != HM_CELL_NUMBER) continue;
            const hm_span text = layout->sample[i].cells[cell].text;
            const char *digits = hm_skip_sign(text.start), *end = hm_scan_count(digits, &(int64_t){0});
            if (is_number(text, '.') != is_number(text, ',') || (end == text.end && end - digits > 3))
                return (hm_span){0};
            has_hundreds |= end == text.end && end - digits == 3;
            if (!marked.start && end && end + 4 == text.end && strchr(".,", *end)) marked = text;
        }
        if (has_hundreds && !likely.start) likely = marked;
    }
    return likely;
}

static hm_status refuse_doubtful(const table *self, hm_span number) {
    if (!number.start) return HM_OK;
    return hm_parsing_refuse(self->parsing, number.start,
                             "\"%.*s\" may be a fraction or thousands; give the source `decimal: point` or "
                             "`decimal: comma`",
                             HM_SHOWN(number));
}

/* The first number that can be read in only one way decides. If all are like 1,234 or 1.234, the mark that is usual
 * with the separator is taken as decimal, and the other is refused. */
static hm_status choose_decimal_mark(table *self) {
    const char separator = self->layout.separator, usual = separator == ';' ? ',' : '.';
    const char *at = self->layout.sample->record.start;
    self->decimal_mark = (char)(self->layout.decimal_mark ? self->layout.decimal_mark : '.');
    if (self->layout.decimal_mark) return HM_OK;
    if (!strchr(at, separator == ',' ? '"' : ',') && (separator != ';' || !strchr(at, '.')))
        return refuse_doubtful(self, find_likely_thousands(self));
    hm_span doubtful = {0};
    for (int64_t cell = 0; *at; cell = *at++ == '\n' ? 0 : cell + 1) {
        if (cell == 0 && !*(at = hm_skip_empty_records(at, separator))) break;
        hm_cell found;
        at = hm_scan_cell(at, separator, &found);
        if (cell >= self->layout.cells || self->targets[cell] == UNREAD) continue;
        if (hm_scan_count(found.text.start, &(int64_t){0}) == found.text.end) continue;
        const bool by_point = is_number(found.text, '.'), by_comma = is_number(found.text, ',');
        if (by_point != by_comma) {
            self->decimal_mark = by_point ? '.' : ',';
            return HM_OK;
        }
        if (by_point && !doubtful.start && memchr(found.text.start, usual == '.' ? ',' : '.', hm_span_size(found.text)))
            doubtful = found.text;
    }
    self->decimal_mark = usual;
    return refuse_doubtful(self, doubtful.start ? doubtful : find_likely_thousands(self));
}

static hm_status read_word(const table *self, int64_t cell, hm_span word, const char *at, float *value) {
    const hm_parsing *parsing = self->parsing;
    const char *cause = NULL;
    if (!self->layout.has_words[cell] || (!hm_has_given_words(parsing) && !hm_has_letter(word)))
        cause = "is not a number; mend it, or leave the column out with `columns`";
    else if (parsing->options->names)
        cause = "is not one of the source's `names`";
    else if (parsing->options->known_words.count)
        cause = "is not one of the classes that the model was trained on";
    else if (!parsing->options->finds_words)
        cause = "is a word; give the source `names`, a file of the classes in order, or leave the column out with "
                "`id` or `columns`";
    if (cause)
        return hm_parsing_refuse(parsing, at, "\"%.*s\" in %s %s", HM_SHOWN(word), column_title(self, cell), cause);
    return hm_add_class(parsing, self->spellings, word, at, value);
}

static hm_status read_cell(const table *self, int64_t cell, hm_cell found, float *value) {
    const hm_parsing *parsing = self->parsing;
    const bool has_words = self->layout.has_words[cell];
    const hm_span word = hm_cell_word(parsing->scratch, found);
    const int32_t known = has_words ? hm_dictionary_find(&parsing->reader->names, word) : -1;
    *value = (float)known;
    if (known >= 0) return HM_OK;
    const hm_cell_kind kind = hm_cell_value(found.text, self->decimal_mark, value);
    if (kind < HM_CELL_NUMBER || (kind == HM_CELL_NUMBER && !has_words)) return HM_OK;
    if (has_words || hm_cell_kind_of(found.text) != HM_CELL_NUMBER)
        return read_word(self, cell, word, found.text.start, value);
    return hm_parsing_refuse(parsing, found.text.start, "\"%.*s\" in %s does not fit the table's decimal %s",
                             HM_SHOWN(word), column_title(self, cell), self->decimal_mark == '.' ? "point" : "comma");
}

static hm_status refuse_length(const table *self, const char *line) {
    const hm_layout *layout = &self->layout;
    return hm_parsing_refuse(self->parsing, line, "it has %" PRId64 " cells, but other rows have %" PRId64 "%s",
                             hm_record_at(line, layout->separator).count, layout->cells,
                             layout->separator == ',' && layout->cells <= 2
                                 ? "; if 1,5 is one number, give the source `decimal: comma`"
                             : layout->separator == ' ' ? "; if each line is a document, give the source `format: text`"
                                                        : "");
}

/* Moves `line` to the next one. */
static hm_status read_row(const table *self, const char **line, float *values, const char **id) {
    const char separator = self->layout.separator, mark = self->decimal_mark, *at = *line;
    const int64_t cells = self->layout.cells;
    int64_t cell = 0;
    for (bool more = true; more; more = *at++ != '\n', cell++) {
        const int32_t target = cell < cells ? self->targets[cell] : UNREAD;
        /* A bare number needs no more, unless its decimal mark could be a separator. */
        if (target != UNREAD && !self->layout.has_words[cell] && mark != separator) {
            while (*at == ' ') at++;
            const char *end = hm_scan_number(at, mark, &values[target]);
            if (end && (*end == '\n' || *end == separator)) {
                at = separator == ' ' && *hm_skip_blanks(end) == '\n' ? hm_skip_blanks(end) : end;
                continue;
            }
        }
        hm_cell found;
        at = hm_scan_cell(at, separator, &found);
        if (cell >= cells && hm_span_size(found.text)) return refuse_length(self, *line);
        if (cell == self->id) *id = name_in(self, found);
        if (target == UNREAD) continue;
        const hm_status status = read_cell(self, cell, found, &values[target]);
        if (status != HM_OK) return hm_record_at(*line, separator).count == cells ? status : refuse_length(self, *line);
    }
    if (cell < end_cell(self)) return refuse_length(self, *line);
    *line = at;
    return HM_OK;
}

/* So that classes do not depend on the order of the rows. */
static hm_status sort_classes(const table *self, float *values, int64_t rows) {
    hm_reader *reader = self->parsing->reader;
    if (!self->parsing->options->columns.count && self->width > 1 && rows >= ROWS_THAT_SHOW_AN_INDEX &&
        reader->names.words.count >= rows)
        return hm_reader_refuse(reader, self->parsing->error,
                                "it has a new word for each row; give the source `id` for a column of ids, or "
                                "`columns` to choose what to read");
    const int32_t *sorted = hm_dictionary_sort(&reader->names);
    if (!sorted) return hm_out_of_memory(self->parsing->error);
    for (int64_t cell = 0; cell < self->layout.cells; cell++) {
        if (self->targets[cell] == UNREAD || !self->layout.has_words[cell]) continue;
        for (int64_t at = self->targets[cell]; at < rows * self->width; at += self->width)
            if (!isnan(values[at])) values[at] = (float)sorted[(int32_t)values[at]];
    }
    return HM_OK;
}

/* The last line, if it starts with a word such as "Total" that no line above it holds; or NULL. */
static const char *find_total(const table *self) {
    const hm_span body = {self->layout.sample->record.start, self->parsing->text->end};
    const char separator = self->layout.separator, *end = body.end;
    while (end > body.start && (hm_ends_token(end[-1]) || end[-1] == separator)) end--;
    const char *line = memrchr(body.start, '\n', (size_t)(end - body.start));
    if (!line) return NULL;
    line++;
    hm_cell first;
    hm_scan_cell(line, separator, &first);
    const bool is_total = self->layout.cells > 1 && hm_span_is_any(first.text, TOTALS) &&
                          hm_dictionary_find(&self->parsing->reader->names, first.text) < 0 &&
                          !memmem(body.start, (size_t)(line - body.start), first.text.start, hm_span_size(first.text));
    return is_total ? line : NULL;
}

static hm_status read_rows(const table *self) {
    const hm_parsing *parsing = self->parsing;
    hm_reader *reader = parsing->reader;
    const hm_span body = {self->layout.sample->record.start, parsing->text->end};
    /* A row has a byte for each cell. One more row is begun before it is found to be short. */
    const int64_t most = hm_min(hm_text_count(body, '\n'), (int64_t)hm_span_size(body) / end_cell(self) + 1);
    float *values = HM_NEW(&reader->arena, float, (most * self->width));
    const char **ids = HM_NEW(&reader->arena, const char *, self->id == UNREAD ? 1 : most);
    if (!values || !ids) return hm_out_of_memory(parsing->error);
    int64_t rows = 0;
    for (const char *line = body.start;
         *(line = hm_skip_empty_records(line, self->layout.separator)) && line != self->total; rows++)
        HM_TRY(read_row(self, &line, values + rows * self->width, self->id == UNREAD ? ids : ids + rows));
    if (self->has_words && !hm_has_given_words(parsing)) HM_TRY(sort_classes(self, values, rows));
    if (self->has_words)
        reader->words = hm_dictionary_words(&reader->names);
    else if (!parsing->options->names)
        reader->names = (hm_dictionary){0}; /* known words name no columns */
    if (self->id != UNREAD) reader->ids = (hm_strings){ids, (int)rows};
    return hm_hold_dense(reader, &(hm_shape){2, {rows, self->width}}, values, parsing->error);
}

static hm_status parse(const hm_parsing *parsing) {
    table self = {.parsing = parsing, .spellings = &(hm_dictionary){.words.arena = parsing->scratch}};
    HM_TRY(hm_adopt_known_words(parsing));
    HM_TRY(hm_layout_survey(parsing, &self.layout));
    HM_TRY(hm_layout_find_header(parsing, &self.layout));
    self.total = find_total(&self);
    self.layout.sample_count -= self.layout.sample[self.layout.sample_count - 1].record.start == self.total;
    hm_layout_trim(&self.layout);
    HM_TRY(name_columns(&self));
    HM_TRY(find_id(&self));
    HM_TRY(choose_columns(&self));
    HM_TRY(choose_decimal_mark(&self));
    return read_rows(&self);
}

hm_status hm_parse_table(const hm_parsing *parsing) { return hm_parse_in_unicode(parsing, parse); }
