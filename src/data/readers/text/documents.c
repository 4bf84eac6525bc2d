/* Text with one document to a line, as counts of words. A word is a run of letters and digits, in lower case. */
#include <limits.h>
#include <locale.h>
#include <wchar.h>
#include <wctype.h>

#include "data/readers/text/parsers.h"

enum { LONGEST_WORD = 256 }; /* in bytes; the rest is dropped */

typedef struct {
    char bytes[LONGEST_WORD + MB_LEN_MAX];
    size_t size;
} word;

static hm_span span_of(const word *each) { return (hm_span){each->bytes, each->bytes + each->size}; }

/* Moves `rest` past its next word, which is empty if there is none. False at bytes that are not UTF-8. */
static bool take_word(hm_span *rest, word *taken) {
    taken->size = 0;
    while (rest->start < rest->end) {
        wchar_t letter = (unsigned char)*rest->start;
        const size_t size = letter < 0x80 ? 1 : mbrtowc(&letter, rest->start, hm_span_size(*rest), &(mbstate_t){0});
        if (size > MB_LEN_MAX) return false;
        rest->start += size;
        if (!iswalnum((wint_t)letter)) {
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

static hm_status count_words(const hm_parsing *parsing) {
    hm_reader *reader = parsing->reader;
    hm_dictionary *vocabulary = &reader->names;
    const bool is_fixed = vocabulary->words.count > 0;
    HM_TRY(check_vocabulary(parsing, hm_dictionary_words(vocabulary)));
    hm_entries entries = hm_entries_new(parsing->scratch, (parsing->text->end - parsing->text->start) / 2);
    HM_TRY(hm_arena_check(parsing->scratch, parsing->error));
    int64_t rows = 0;
    for (const char *line = parsing->text->start; *line; line = hm_next_line(line), rows++)
        for (hm_span rest = {line, hm_next_line(line) - 1}; rest.start < rest.end;) {
            word next;
            if (!take_word(&rest, &next)) return hm_parsing_refuse(parsing, line, "it is not UTF-8; save it as that");
            if (!next.size) break;
            const int32_t column = is_fixed ? hm_dictionary_find(vocabulary, span_of(&next))
                                            : hm_dictionary_add(vocabulary, span_of(&next));
            if (column >= 0) hm_entries_add(&entries, rows, column, 1);
        }
    const int32_t *sorted = is_fixed ? NULL : hm_dictionary_sort(vocabulary);
    HM_TRY(hm_arena_check(&reader->arena, parsing->error));
    for (int64_t i = 0; sorted && i < entries.count; i++) entries.column[i] = sorted[entries.column[i]];
    reader->words = hm_dictionary_words(vocabulary);
    return hm_hold_entries(parsing->reader, &entries, rows, vocabulary->words.count, parsing->error);
}

hm_status hm_parse_documents(const hm_parsing *parsing) {
    if (!parsing->options->names && !parsing->options->finds_words)
        return hm_reader_refuse(parsing->reader, parsing->error,
                                "text needs a vocabulary; give the source `names`, a file with one word to a line");
    locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!unicode) return hm_fail(parsing->error, HM_FAILED, "%s: text needs the locale C.UTF-8", parsing->text->path);
    locale_t callers = uselocale(unicode);
    const hm_status status = count_words(parsing);
    uselocale(callers);
    freelocale(unicode);
    return status;
}
