#include "job/words.h"

#include <ctype.h>
#include <string.h>

#include "base/shape.h"

enum { LONGEST_WORD = 64 };

static int find(const char *const *words, const char *word, int (*compare)(const char *, const char *)) {
    for (int i = 0; words[i]; i++)
        if (compare(words[i], word) == 0) return i;
    return -1;
}

int hm_word_index(const char *const *words, const char *word) { return find(words, word, strcmp); }

int hm_word_index_any_case(const char *const *words, const char *word) { return find(words, word, strcasecmp); }

const char *hm_words_join(hm_arena *arena, const char *const *words) {
    const char *joined = words[0] ? words[0] : "";
    for (int i = 1; words[0] && words[i]; i++)
        joined = hm_format(arena, "%s%s%s", joined, words[i + 1] ? ", " : " or ", words[i]);
    return joined;
}

static bool same_letter(char a, char b) { return tolower((unsigned char)a) == tolower((unsigned char)b); }

/* The fewest insertions, deletions, changes and swaps of neighbours that turn `a` into `b`, letter case aside. */
static int64_t edit_distance(const char *a, const char *b) {
    const int rows = (int)strnlen(a, LONGEST_WORD), columns = (int)strnlen(b, LONGEST_WORD);
    int64_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (int i = 0; i <= rows; i++) {
        for (int j = 0; j <= columns; j++) {
            cost[i][j] = i + j;
            if (i == 0 || j == 0) continue;
            cost[i][j] = hm_min(hm_min(cost[i - 1][j], cost[i][j - 1]) + 1,
                                cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                cost[i][j] = hm_min(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

const char *hm_words_suggest(hm_arena *arena, const char *const *words, const char *typed) {
    const char *nearest = NULL;
    int64_t least = (int64_t)strnlen(typed, LONGEST_WORD) / 3 + 1;
    for (; *words; words++) {
        const int64_t distance = edit_distance(typed, *words);
        if (distance >= least) continue;
        least = distance;
        nearest = *words;
    }
    return nearest ? hm_format(arena, "; did you mean \"%s\"?", nearest) : "";
}
