/* svmlight, `LABEL [qid:N] INDEX:VALUE ... [# comment]` with indices from 1,
 * and LDA-C, `NUMBER_OF_PAIRS INDEX:VALUE ...` with indices from 0. */
#include <inttypes.h>

#include "data/readers/text/number.h"
#include "data/readers/text/parsers.h"

enum { LINES_TO_RECOGNISE = 100 };

static bool ends_line(char c) { return c == '\n' || c == '#'; }

/* The first line from `line` on that is neither empty nor a comment. */
static const char *content_line(const char *line) {
    while (ends_line(*hm_skip_blanks(line))) line = hm_next_line(line);
    return *hm_skip_blanks(line) ? line : line + strlen(line);
}

#define FOR_EACH_LINE(line, text)                                                                                      \
    for (const char *(line) = content_line((text)->start); *(line); (line) = content_line(hm_next_line(line)))

/* What comes before the pairs, which may be nothing. */
static hm_span label_of(const char *line) {
    hm_span label = hm_token_at(line);
    const char *comment = memchr(label.start, '#', hm_span_size(label));
    if (comment) label.end = comment;
    if (memchr(label.start, ':', hm_span_size(label))) label.end = label.start;
    return label;
}

static const char *first_pair(hm_span label) {
    const char *at = hm_skip_blanks(label.end);
    return strncmp(at, "qid:", strlen("qid:")) == 0 ? hm_skip_blanks(hm_token_at(at).end) : at;
}

/* Returns the start of what follows the pair, or NULL if there is no pair. */
static inline const char *scan_pair(const char *at, int64_t *index, float *value) {
    const char *colon = hm_scan_count(at, index);
    if (!colon || *colon != ':') return NULL;
    const char *end = hm_scan_number(colon + 1, '.', value);
    if (end && (hm_is_blank(*end) || ends_line(*end))) return hm_skip_blanks(end);
    end = hm_token_at(colon).end;
    return hm_span_number((hm_span){colon + 1, end}, '.', value) ? hm_skip_blanks(end) : NULL;
}

bool hm_text_has_pairs(const hm_text *text) {
    int lines = 0;
    FOR_EACH_LINE(line, text) {
        const char *at = first_pair(label_of(line));
        if (!ends_line(*at)) return scan_pair(at, &(int64_t){0}, &(float){0}) != NULL;
        if (++lines == LINES_TO_RECOGNISE) break;
    }
    return false;
}

static bool says_count(hm_span label, int64_t pairs) {
    int64_t count = 0;
    return hm_scan_count(label.start, &count) == label.end && count == pairs;
}

hm_status hm_pairs_are_counted(const hm_parsing *parsing, bool *counted) {
    int64_t agreeing = 0, others = 0;
    const char *first_other = NULL;
    FOR_EACH_LINE(line, parsing->text) {
        const hm_span label = label_of(line);
        if (says_count(label, hm_text_count((hm_span){line, line + strcspn(line, "#\n")}, ':')))
            agreeing++;
        else if (others++ == 0)
            first_other = line;
        if (others > agreeing + LINES_TO_RECOGNISE) break;
    }
    *counted = others == 0;
    if (*counted || agreeing <= others) return HM_OK;
    return hm_parsing_refuse(parsing, first_other,
                             "it does not start with its number of pairs, as LDA-C does and most lines here do; mend "
                             "it, or give the source `format: svmlight`");
}

typedef struct {
    hm_entries entries;
    int64_t rows, largest;
    const char *largest_at, *zero_at;
} pairs;

static hm_status read_line(const hm_parsing *parsing, const char *line, bool counted, pairs *found) {
    const hm_span label = label_of(line);
    const int64_t before = found->entries.count;
    for (const char *at = first_pair(label), *next = NULL; !ends_line(*at); at = next) {
        int64_t index = 0;
        float value = 0;
        next = scan_pair(at, &index, &value);
        if (!next) return hm_parsing_refuse(parsing, at, "\"%.*s\" is not INDEX:VALUE", HM_SHOWN(hm_token_at(at)));
        if (index == 0 && !found->zero_at) found->zero_at = at;
        if (index > found->largest || !found->largest_at) {
            found->largest = index;
            found->largest_at = at;
        }
        hm_entries_add(&found->entries, found->rows, index, value);
    }
    found->rows++;
    const int64_t count = found->entries.count - before;
    if (!counted || says_count(label, count)) return HM_OK;
    return hm_parsing_refuse(parsing, line, "it claims \"%.*s\" pairs and holds %" PRId64, HM_SHOWN(label), count);
}

static hm_status choose_base(const hm_parsing *parsing, bool counted, const char *zero_at, int *base) {
    const hm_read_options *options = parsing->options;
    const bool from_zero = options->zero_based ? options->zero_based == HM_YES
                                               : counted || options->zero_based_by_default ||
                                                     (zero_at && options->finds_words && !options->keeps_base);
    *base = from_zero ? 0 : 1;
    if (from_zero || !zero_at) return HM_OK;
    return hm_parsing_refuse(parsing, zero_at,
                             "an index is 0, but indices are taken to start at 1; give the source `zero_based: true`");
}

/* 0 if only the file's largest index tells. A layer's size is the file's width only if all columns are read. */
static int64_t known_width(const hm_parsing *parsing) {
    if (parsing->options->width) return parsing->options->width;
    if (parsing->reader->names.words.count) return parsing->reader->names.words.count;
    return parsing->options->columns.count ? 0 : parsing->reader->reading->width;
}

static hm_status parse_pairs(const hm_parsing *parsing, bool counted) {
    pairs found = {.entries = hm_entries_new(parsing->scratch, hm_text_count(hm_text_all(parsing->text), ':'))};
    HM_TRY(hm_arena_check(parsing->scratch, parsing->error));
    FOR_EACH_LINE(line, parsing->text) HM_TRY(read_line(parsing, line, counted, &found));
    int base = 0;
    HM_TRY(choose_base(parsing, counted, found.zero_at, &base));
    const int64_t needed = found.largest_at ? found.largest + 1 - base : 0, known = known_width(parsing);
    if (needed > (known ? known : HM_MAX_UNITS))
        return hm_parsing_refuse(parsing, found.largest_at,
                                 "index %" PRId64 " is past the last of %" PRId64 " columns, counted from %d; `width` "
                                 "or `names` gives the training source its full width",
                                 found.largest, known ? known : HM_MAX_UNITS, base);
    for (int64_t i = 0; i < found.entries.count; i++) found.entries.column[i] -= base;
    parsing->reader->words = hm_dictionary_words(&parsing->reader->names);
    return hm_hold_entries(parsing->reader, &found.entries, found.rows, known ? known : needed, parsing->error);
}

static hm_status parse_labels(const hm_parsing *parsing) {
    hm_reader *reader = parsing->reader;
    float *labels = HM_NEW(&reader->arena, float, hm_text_count(hm_text_all(parsing->text), '\n'));
    if (!labels) return hm_out_of_memory(parsing->error);
    int64_t rows = 0;
    FOR_EACH_LINE(line, parsing->text) {
        const hm_span label = label_of(line);
        if (!hm_span_number(label, '.', &labels[rows++]))
            return hm_parsing_refuse(parsing, line, "the label \"%.*s\" is not one number", HM_SHOWN(label));
    }
    return hm_hold_dense(reader, &(hm_shape){1, {rows}}, labels, parsing->error);
}

hm_status hm_parse_svmlight(const hm_parsing *parsing) {
    const char *key = parsing->reader->reading->key;
    if (!key) return parse_pairs(parsing, false);
    if (strcmp(key + (*key == '/'), "labels") == 0) return parse_labels(parsing);
    return hm_reader_refuse(parsing->reader, parsing->error, "the only key of svmlight is \"labels\", not \"%s\"", key);
}

hm_status hm_parse_ldac(const hm_parsing *parsing) { return parse_pairs(parsing, true); }
