#include "data/readers/text/cells.h"

#include <math.h>

#include "base/strings.h"
#include "data/readers/text/number.h"

static const char *const MISSING[] = {"na", "nan", "n/a", "#n/a", "<na>", "null", "?", NULL};

static const char *skip_padding(const char *at, char separator) {
    while (*at == ' ' || (*at == '\t' && separator != '\t')) at++;
    return at;
}

static bool ends_cell(char c, char separator) { return c == separator || c == '\n' || (separator == ' ' && c == '\t'); }

/* From the end of a cell's text to the separator or newline, or NULL if something else comes first. */
static const char *end_of_cell(const char *at, char separator) {
    const char *next = skip_padding(at, separator);
    if (ends_cell(*next, separator)) return next;
    return separator == ' ' && next > at ? next - 1 : NULL;
}

const char *hm_scan_cell(const char *at, char separator, hm_cell *cell) {
    at = skip_padding(at, separator);
    if (*at == '"') {
        const char *closing = strchr(at + 1, '"');
        while (closing && closing[1] == '"') closing = strchr(closing + 2, '"');
        const char *end = closing ? end_of_cell(closing + 1, separator) : NULL;
        if (end) {
            *cell = (hm_cell){hm_span_trim((hm_span){at + 1, closing}), true};
            return end;
        }
    }
    const char *end = at;
    while (!ends_cell(*end, separator)) end++;
    *cell = (hm_cell){hm_span_trim((hm_span){at, end}), false};
    return separator == ' ' && *hm_skip_blanks(end) == '\n' ? hm_skip_blanks(end) : end;
}

hm_span hm_cell_word(hm_arena *arena, hm_cell cell) {
    const size_t size = hm_span_size(cell.text);
    char *word = cell.quoted && memchr(cell.text.start, '"', size) ? HM_NEW(arena, char, size) : NULL, *end = word;
    if (!word) return cell.text;
    for (const char *c = cell.text.start; c < cell.text.end; c += *c == '"' ? 2 : 1) *end++ = *c;
    return (hm_span){word, end};
}

#define MINUS_SIGN "\u2212"

/* The end of a mark between thousands, or NULL. */
static const char *skip_group_mark(const char *at, char decimal_mark) {
    const char *const marks[] = {decimal_mark == '.' ? "," : ".", " ", "'", "\u00A0", "\u202F", "\u2019"};
    for (size_t i = 0; i < HM_COUNT(marks); i++)
        if (hm_starts_with(at, marks[i])) return at + strlen(marks[i]);
    return NULL;
}

/* As in 1,234,567.8 or 1 234,5, or with the typographic minus. */
static bool read_typeset(hm_span text, char decimal_mark, float *value) {
    enum { LONGEST = 63 };
    char plain[LONGEST + HM_TEXT_PADDING] = "", *end = plain;
    const char *digits =
        text.start + (hm_starts_with(text.start, MINUS_SIGN) ? strlen(MINUS_SIGN) : *text.start == '-');
    const char *at = hm_scan_count(digits, &(int64_t){0});
    if (!at || at > text.end || hm_span_size(text) > LONGEST) return false;
    if (digits > text.start) *end++ = '-';
    end = mempcpy(end, digits, (size_t)(at - digits));
    const bool may_have_groups = at - digits <= 3 && *digits != '0';
    for (const char *group = NULL; may_have_groups && (group = skip_group_mark(at, decimal_mark)); at = group + 3) {
        if (text.end - group < 3 || hm_scan_count(group, &(int64_t){0}) != group + 3) break;
        end = mempcpy(end, group, 3);
    }
    end = mempcpy(end, at, (size_t)(text.end - at));
    return hm_scan_number(plain, decimal_mark, value) == end;
}

hm_cell_kind hm_cell_value(hm_span text, char decimal_mark, float *value) {
    if (hm_span_number(text, decimal_mark, value)) return isnan(*value) ? HM_CELL_MISSING : HM_CELL_NUMBER;
    if (hm_span_size(text) && read_typeset(text, decimal_mark, value)) return HM_CELL_NUMBER;
    *value = hm_span_is(text, "true") ? 1 : hm_span_is(text, "false") ? 0 : NAN;
    if (!isnan(*value)) return HM_CELL_NUMBER;
    return text.start == text.end ? HM_CELL_EMPTY : hm_span_is_any(text, MISSING) ? HM_CELL_MISSING : HM_CELL_WORD;
}

hm_cell_kind hm_cell_kind_of(hm_span text) {
    float value = 0;
    const hm_cell_kind kind = hm_cell_value(text, '.', &value);
    return kind == HM_CELL_WORD ? hm_cell_value(text, ',', &value) : kind;
}

/* Beyond ASCII, all count but the full-width signs and digits, U+FF01 to U+FF20. */
bool hm_has_letter(hm_span text) {
    for (const char *c = text.start; c < text.end; c++) {
        if (text.end - c >= 3 && hm_starts_with(c, "\xEF\xBC") && (unsigned char)c[2] <= 0xA0)
            c += 2;
        else if (hm_is_lower(hm_to_lower(*c)) || (unsigned char)*c >= 0x80)
            return true;
    }
    return false;
}

/* Other lines that start with # may be data: "#N/A,1" or "#12,1". */
static bool is_comment(const char *line, char separator) {
    return line[0] == '#' && (hm_ends_token(line[1]) || line[1] == '#') && (line[1] != '\t' || separator != '\t');
}

const char *hm_skip_empty_records(const char *at, char separator) {
    for (const char *c = at;; c = at = hm_next_line(c)) {
        while (hm_is_blank(*c) || *c == separator) c++;
        if (*c != '\n' && !is_comment(at, separator)) return at;
    }
}

hm_record hm_record_at(const char *at, char separator) {
    at = hm_skip_empty_records(at, separator);
    hm_record record = {.start = at};
    for (bool more = *at; more; more = *at++ != '\n', record.count++) {
        hm_cell cell;
        at = hm_scan_cell(at, separator, &cell);
        if (!hm_span_size(cell.text)) continue;
        if (!record.extent.count) record.extent.first = record.count;
        record.extent.count = record.count + 1 - record.extent.first;
    }
    record.end = at;
    return record;
}
