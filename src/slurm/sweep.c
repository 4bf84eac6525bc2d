#include "slurm/sweep.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "base/word_list.h"

/* The length of the first value: up to a comma outside brackets and quotes. */
static size_t first_value(const char *text) {
    int depth = 0;
    char quote = '\0';
    const char *c = text;
    for (; *c && (*c != ',' || depth > 0 || quote); c++)
        if (quote == '"' && *c == '\\' && c[1])
            c++;
        else if (quote)
            quote = (char)(*c == quote ? '\0' : quote);
        else if ((*c == '"' || *c == '\'') && (c == text || strchr(" [{,:'", c[-1])))
            quote = *c;
        else
            depth += (*c == '[' || *c == '{') - (*c == ']' || *c == '}');
    return (size_t)(c - text);
}

/* KEY=VALUE for each of the override's values. */
static hm_words alternatives_of(hm_arena *arena, const char *override) {
    hm_words alternatives = {.arena = arena};
    const int key = (int)strcspn(override, "=") + (strchr(override, '=') != NULL);
    for (const char *value = override + key;; value++) {
        const size_t length = first_value(value);
        hm_words_add(&alternatives, hm_format(arena, "%.*s%.*s", key, override, (int)length, value));
        value += length;
        if (!*value) return alternatives;
    }
}

/* Keeps to letters that need no quoting anywhere. */
static const char *extended_name(hm_arena *arena, const char *name, const char *alternative) {
    char *longer = (char *)hm_format(arena, "%s%s%s", name ? name : "", name ? "," : "", alternative);
    for (char *c = longer; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("=,.+-", *c)) *c = '_';
    return longer;
}

static hm_status check_sweepable(const char *override, hm_error *error) {
    static const char *const SHARED[] = {"output=", "name=", "slurm=", "slurm."};
    for (size_t i = 0; i < HM_COUNT(SHARED); i++)
        if (strncmp(override, SHARED[i], strlen(SHARED[i])) == 0)
            return hm_fail(error, HM_BAD_INPUT,
                           "%s: the runs of a sweep share this key; if the comma is part of the value, put that in "
                           "quotes that the shell passes on, as in 'slurm.partition=\"a,b\"'",
                           override);
    return HM_OK;
}

static hm_status check_names(const hm_variant *variants, int count, hm_error *error) {
    for (int i = 0; i < count && variants[i].name; i++) {
        if (strlen(variants[i].name) > NAME_MAX)
            return hm_fail(error, HM_BAD_INPUT, "the sweep's folder name is too long: %s", variants[i].name);
        for (int earlier = 0; earlier < i; earlier++)
            if (strcmp(variants[i].name, variants[earlier].name) == 0)
                return hm_fail(error, HM_BAD_INPUT, "two runs of the sweep would share the folder %s",
                               variants[i].name);
    }
    return HM_OK;
}

hm_status hm_sweep_expand(hm_arena *arena, hm_strings overrides, const hm_variant **variants, int *count,
                          hm_error *error) {
    hm_words *alternatives = HM_NEW(arena, hm_words, overrides.count);
    HM_TRY(hm_arena_check(arena, error));
    *count = 1;
    for (int i = 0; i < overrides.count; i++) {
        alternatives[i] = alternatives_of(arena, overrides.items[i]);
        HM_TRY(hm_arena_check(arena, error));
        if (alternatives[i].count > 1) HM_TRY(check_sweepable(overrides.items[i], error));
        if ((int64_t)*count * alternatives[i].count > HM_MOST_SWEEP_RUNS)
            return hm_fail(error, HM_BAD_INPUT, "a sweep has at most %d runs", HM_MOST_SWEEP_RUNS);
        *count *= alternatives[i].count;
    }
    hm_variant *made = HM_NEW(arena, hm_variant, *count);
    const char **items = HM_NEW(arena, const char *, (int64_t)*count *overrides.count);
    HM_TRY(hm_arena_check(arena, error));
    for (int run = 0; run < *count; run++, items += overrides.count) {
        made[run].overrides = (hm_strings){items, overrides.count};
        for (int i = 0, stride = *count; i < overrides.count; i++) {
            stride /= alternatives[i].count;
            items[i] = alternatives[i].items[run / stride % alternatives[i].count];
            if (alternatives[i].count > 1) made[run].name = extended_name(arena, made[run].name, items[i]);
        }
    }
    *variants = made;
    HM_TRY(hm_arena_check(arena, error));
    return check_names(made, *count, error);
}
