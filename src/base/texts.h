#pragma once
#include <stdbool.h>
#include <string.h>

typedef struct {
    const char *const *items;
    int count;
} hm_texts;

static inline bool hm_same_texts(hm_texts a, hm_texts b) {
    int same = 0;
    while (same < a.count && same < b.count && strcmp(a.items[same], b.items[same]) == 0) same++;
    return same == a.count && same == b.count;
}
