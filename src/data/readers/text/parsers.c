#include "data/readers/text/parsers.h"

#include <locale.h>

hm_status hm_adopt_known_words(const hm_parsing *parsing) {
    const hm_strings known = parsing->options->known_words;
    for (int i = 0; !parsing->options->names && i < known.count; i++)
        hm_dictionary_add(&parsing->reader->names, hm_span_of(known.items[i]));
    return hm_arena_check(&parsing->reader->arena, parsing->error);
}

hm_status hm_parse_in_unicode(const hm_parsing *parsing, hm_parser *parse) {
    locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!unicode)
        return hm_fail(parsing->error, HM_FAILED, "%s: reading it needs the locale C.UTF-8", parsing->text->path);
    locale_t callers = uselocale(unicode);
    const hm_status status = parse(parsing);
    uselocale(callers);
    freelocale(unicode);
    return status;
}
