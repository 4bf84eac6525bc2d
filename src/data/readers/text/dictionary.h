/* Distinct words, numbered from 0. */
#pragma once
#include "base/word_list.h"
#include "data/readers/text/text.h"
#include <harmonium/string_list.h>

/* Starts as {.words.arena = ...}. Running out of memory shows in that arena. */
typedef struct {
    hm_words words;
    int32_t *slots; /* a hash table of each word's number plus 1 */
    size_t slot_count;
} hm_dictionary;

/* The word's number, or -1. */
int32_t hm_dictionary_find(const hm_dictionary *dictionary, hm_span word);
/* The word's number, which is the next one if the word is new; -1 without memory. */
int32_t hm_dictionary_add(hm_dictionary *dictionary, hm_span word);
/* Renumbers the words in the order of their bytes. Returns the new number for each old one; NULL without memory. */
const int32_t *hm_dictionary_sort(hm_dictionary *dictionary);
/* Adds the words of a file that has one to a line. */
HM_MUST_CHECK hm_status hm_dictionary_read(hm_dictionary *dictionary, const char *path, hm_error *error);

static inline hm_strings hm_dictionary_words(const hm_dictionary *dictionary) {
    return (hm_strings){dictionary->words.items, dictionary->words.count};
}
