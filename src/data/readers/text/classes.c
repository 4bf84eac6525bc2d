#include "data/readers/text/classes.h"

#include <limits.h>
#include <wchar.h>
#include <wctype.h>

enum { NO_BREAK_SPACE = 0xA0 };

/* Bytes that are not UTF-8 stay as they are. Returns the end of what it wrote, which is at most twice as long. */
static char *fold(hm_span word, char *folded) {
    while (word.start < word.end) {
        wchar_t letter = 0;
        const size_t size = mbrtowc(&letter, word.start, hm_span_size(word), &(mbstate_t){0});
        if (size > MB_LEN_MAX) {
            *folded++ = *word.start++;
            continue;
        }
        word.start += size;
        if (!iswspace((wint_t)letter) && letter != NO_BREAK_SPACE)
            folded += wcrtomb(folded, (wchar_t)towlower((wint_t)letter), &(mbstate_t){0});
    }
    return folded;
}

hm_status hm_add_class(const hm_parsing *parsing, hm_dictionary *spellings, hm_span word, const char *at,
                       float *number) {
    hm_dictionary *classes = &parsing->reader->names;
    char *folded = HM_NEW(parsing->scratch, char, 2 * hm_span_size(word) + MB_LEN_MAX);
    const int32_t earlier = folded ? hm_dictionary_add(spellings, (hm_span){folded, fold(word, folded)}) : -1;
    const int32_t own = hm_dictionary_add(classes, word);
    if (earlier < 0 || own < 0) return hm_out_of_memory(parsing->error);
    *number = (float)own;
    if (earlier == own) return HM_OK;
    return hm_parsing_refuse(
        parsing, at,
        "\"%.*s\" and \"%.60s\" differ only in case or blanks; spell them alike, or if they are two "
        "classes, list both in the source's `names`",
        HM_SHOWN(word), classes->words.items[earlier]);
}
