/* Text with one document to a line, as counts of words. A word is a run of letters and digits, in lower case. */
#include <limits.h>
#include <stdlib.h>
#include <wchar.h>
#include <wctype.h>

#include "data/readers/text/parsers.h"

enum { LONGEST_WORD = 256 }; /* in bytes; the rest is dropped */

typedef struct {
    char bytes[LONGEST_WORD + MB_LEN_MAX];
    size_t size;
} word;

static hm_span span_of(const word *each) { return (hm_span){each->bytes, each->bytes + each->size}; }

/* One that is written after its letter. */
static bool is_accent(wchar_t letter) { return letter >= 0x300 && iswctype((wint_t)letter, wctype("combining")); }

/* Moves `rest` past its next word, which is empty if there is none. False at bytes that are not UTF-8. */
static bool take_word(hm_span *rest, word *taken) {
    taken->size = 0;
    while (rest->start < rest->end) {
        wchar_t letter = (unsigned char)*rest->start;
        const size_t size = letter < 0x80 ? 1 : mbrtowc(&letter, rest->start, hm_span_size(*rest), &(mbstate_t){0});
        if (size > MB_LEN_MAX) return false;
        rest->start += size;
        if (!iswalnum((wint_t)letter) && !(taken->size && is_accent(letter))) {
            if (taken->size) break;
        } else if (taken->size < LONGEST_WORD) {
            const wint_t lower = towlower((wint_t)letter);
            taken->bytes[taken->size] = (char)lower;
            taken->size += lower < 0x80 ? 1 : wcrtomb(taken->bytes + taken->size, (wchar_t)lower, &(mbstate_t){0});
        }
    }
    return true;
}

static hm_status check_vocabulary(const hm_parsing *parsing, hm_strings names) {
    for (int i = 0; i < names.count; i++) {
        hm_span rest = hm_span_of(names.items[i]);
        word first;
        if (!take_word(&rest, &first) || first.size != strlen(names.items[i]) ||
            memcmp(first.bytes, names.items[i], first.size) != 0)
            return hm_fail(parsing->error, HM_BAD_INPUT,
                           "%s: line %d: \"%s\" would never be counted: a word is letters and digits in lower case",
                           parsing->options->names, i + 1, names.items[i]);
    }
    return HM_OK;
}

typedef struct {
    const char *word;
    int64_t count;
    int32_t column;
} tally;

/* Ties go by the words' bytes, so that the order of the documents does not matter. */
static int commonest_first(const void *a, const void *b) {
    const tally *first = a, *second = b;
    return first->count == second->count ? strcmp(first->word, second->word) : first->count > second->count ? -1 : 1;
}

static hm_status keep_commonest(const hm_parsing *parsing, hm_entries *entries) {
    hm_reader *reader = parsing->reader;
    const hm_strings all = hm_dictionary_words(&reader->names);
    tally *tallies = HM_NEW(parsing->scratch, tally, all.count);
    int32_t *places = HM_NEW(parsing->scratch, int32_t, all.count); /* counted from 1 */
    if (!tallies || !places) return hm_out_of_memory(parsing->error);
    for (int32_t i = 0; i < all.count; i++) tallies[i] = (tally){all.items[i], 0, i};
    const hm_row_marks choosers = parsing->options->choosers;
    for (int64_t i = 0; i < entries->count; i++)
        tallies[entries->column[i]].count += entries->row[i] >= choosers.count || choosers.marks[entries->row[i]];
    qsort(tallies, (size_t)all.count, sizeof *tallies, commonest_first);
    reader->names = (hm_dictionary){.words.arena = &reader->arena};
    for (int64_t i = 0; i < hm_min(all.count, parsing->options->width); i++)
        places[tallies[i].column] = hm_dictionary_add(&reader->names, hm_span_of(tallies[i].word)) + 1;
    const hm_entries found = *entries;
    entries->count = 0;
    for (int64_t i = 0; i < found.count; i++)
        if (places[found.column[i]]) hm_entries_add(entries, found.row[i], places[found.column[i]] - 1, 1);
    return HM_OK;
}

static hm_status count_words(const hm_parsing *parsing) {
    hm_reader *reader = parsing->reader;
    hm_dictionary *vocabulary = &reader->names;
    const bool is_fixed = vocabulary->words.count > 0;
    if (parsing->options->names) HM_TRY(check_vocabulary(parsing, hm_dictionary_words(vocabulary)));
    hm_entries entries = hm_entries_new(parsing->scratch, (parsing->text->end - parsing->text->start) / 2);
    HM_TRY(hm_arena_check(parsing->scratch, parsing->error));
    int64_t rows = 0;
    const char *end = parsing->text->end;
    while (end > parsing->text->start && hm_ends_token(end[-1])) end--;
    for (const char *line = parsing->text->start; line < end; line = hm_next_line(line), rows++)
        for (hm_span rest = {line, hm_next_line(line) - 1}; rest.start < rest.end;) {
            word next;
            if (!take_word(&rest, &next)) return hm_parsing_refuse(parsing, line, "it is not UTF-8; save it as that");
            if (!next.size) break;
            const int32_t column = is_fixed ? hm_dictionary_find(vocabulary, span_of(&next))
                                            : hm_dictionary_add(vocabulary, span_of(&next));
            if (column >= 0) hm_entries_add(&entries, rows, column, 1);
        }
    if (!is_fixed && parsing->options->width) HM_TRY(keep_commonest(parsing, &entries));
    const int32_t *sorted = is_fixed ? NULL : hm_dictionary_sort(vocabulary);
    HM_TRY(hm_arena_check(&reader->arena, parsing->error));
    for (int64_t i = 0; sorted && i < entries.count; i++) entries.column[i] = sorted[entries.column[i]];
    reader->words = hm_dictionary_words(vocabulary);
    return hm_hold_entries(parsing->reader, &entries, rows, vocabulary->words.count, parsing->error);
}

hm_status hm_parse_documents(const hm_parsing *parsing) {
    if (!hm_has_given_words(parsing) && !parsing->options->finds_words)
        return hm_reader_refuse(parsing->reader, parsing->error,
                                "text needs a vocabulary; give the source `names`, a file with one word to a line");
    if (parsing->options->names && parsing->options->width)
        return hm_reader_refuse(parsing->reader, parsing->error, "`names` is its vocabulary, so leave out `width`");
    HM_TRY(hm_adopt_known_words(parsing));
    return hm_parse_in_unicode(parsing, count_words);
}
