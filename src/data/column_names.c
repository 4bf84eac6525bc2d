#include "data/column_names.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/word_list.h"

const char *hm_join_column_names(hm_arena *arena, hm_strings names) {
    size_t size = 0;
    for (int i = 0; i < names.count; i++) size += strlen(names.items[i]) + 1;
    char *joined = size ? hm_alloc(arena, size, 1) : NULL, *end = joined;
    for (int i = 0; joined && i < names.count; i++) {
        if (i > 0) *end++ = '\n';
        for (const char *c = names.items[i]; *c; c++) *end++ = (char)(*c == '\n' ? ' ' : *c);
    }
    return joined;
}

hm_strings hm_split_column_names(hm_arena *arena, const char *joined) {
    hm_words names = {.arena = arena};
    for (char *rest = joined ? (char *)hm_format(arena, "%s", joined) : NULL; rest;)
        hm_words_add(&names, strsep(&rest, "\n"));
    return (hm_strings){names.items, names.count};
}

static int by_text(const void *a, const void *b) {
    return strcasecmp(*(const char *const *)a, *(const char *const *)b);
}

static bool is_number(const char *name) { return !name[strspn(name, "0123456789")]; }

static hm_status compare(hm_arena *arena, hm_strings found, hm_strings expected, bool are_chosen, hm_error *error) {
    const char **sorted = HM_NEW(arena, const char *, expected.count);
    HM_TRY(hm_arena_check(arena, error));
    for (int i = 0; i < expected.count; i++) sorted[i] = expected.items[i];
    qsort(sorted, (size_t)expected.count, sizeof *sorted, by_text);
    for (int i = 0; i < found.count && i < expected.count; i++) {
        const char *name = found.items[i];
        if (strcasecmp(name, expected.items[i]) == 0 || is_number(name)) continue;
        const bool has_moved = bsearch(&name, sorted, (size_t)expected.count, sizeof *sorted, by_text);
        if (!has_moved && (are_chosen || is_number(expected.items[i]))) continue;
        return hm_fail(error, HM_BAD_INPUT,
                       "column %d (counted from 0) is \"%s\", but in the training data it is \"%s\"; %s with the "
                       "source's `columns`",
                       i, name, expected.items[i], has_moved ? "put them in order" : "if that is meant, choose them");
    }
    return HM_OK;
}

hm_status hm_check_column_names(const char *found, const char *expected, bool are_chosen, hm_error *error) {
    if (!found || !expected) return HM_OK;
    hm_arena scratch = {0};
    const hm_status status = compare(&scratch, hm_split_column_names(&scratch, found),
                                     hm_split_column_names(&scratch, expected), are_chosen, error);
    hm_arena_free(&scratch);
    return status;
}
