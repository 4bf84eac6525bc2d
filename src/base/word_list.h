/* A growing list of texts, such as a command line. */
#pragma once
#include <harmonium/string_list.h>
#include <string.h>

#include "base/arena.h"

/* Starts as {.arena = ...}. Once it has any, `items` ends with NULL. A failure to grow shows in the arena. */
typedef struct {
    hm_arena *arena;
    const char **items;
    int count, capacity;
} hm_words;

static inline void hm_words_add(hm_words *words, const char *word) {
    if (words->count + 1 >= words->capacity)
        words->items = hm_grow(words->arena, words->items, &words->capacity, sizeof *words->items);
    if (words->count + 1 < words->capacity) words->items[words->count++] = word;
}

static inline void hm_words_add_all(hm_words *words, const char *const *items, int count) {
    for (int i = 0; i < count; i++) hm_words_add(words, items[i]);
}

/* The copies are in the list's arena. Returns the whole list. */
static inline hm_strings hm_words_add_copies(hm_words *words, hm_strings texts) {
    for (int i = 0; i < texts.count; i++) hm_words_add(words, hm_format(words->arena, "%s", texts.items[i]));
    return (hm_strings){words->items, words->count};
}

static inline bool hm_same_strings(hm_strings a, hm_strings b) {
    int same = 0;
    while (same < a.count && same < b.count && strcmp(a.items[same], b.items[same]) == 0) same++;
    return same == a.count && same == b.count;
}
