/* Lists of words, which end in NULL: finding one, and guessing which one was meant. */
#pragma once
#include "base/arena.h"

#define HM_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* -1 if the word is absent. */
int hm_word_index(const char *const *words, const char *word);
int hm_word_index_any_case(const char *const *words, const char *word);

/* "a, b or c". */
const char *hm_words_join(hm_arena *arena, const char *const *words);
/* `; did you mean "epochs"?`, or the empty string if no word is near. */
const char *hm_words_suggest(hm_arena *arena, const char *const *words, const char *typed);
