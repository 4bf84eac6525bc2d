#include "data/readers/text/dictionary.h"

#include <stdlib.h>
#include <xxhash.h>

/* Where the word is, or would go. */
static int32_t *slot_of(const hm_dictionary *dictionary, hm_span word) {
    const size_t size = hm_span_size(word);
    for (uint64_t at = XXH3_64bits(word.start, size);; at++) {
        int32_t *slot = &dictionary->slots[at & (dictionary->slot_count - 1)];
        if (!*slot) return slot;
        const char *held = dictionary->words.items[*slot - 1];
        if (strncmp(held, word.start, size) == 0 && !held[size]) return slot;
    }
}

static bool index_words(hm_dictionary *dictionary, size_t slot_count) {
    int32_t *slots = HM_NEW(dictionary->words.arena, int32_t, slot_count);
    if (!slots) return false;
    dictionary->slots = slots;
    dictionary->slot_count = slot_count;
    for (int i = 0; i < dictionary->words.count; i++)
        *slot_of(dictionary, hm_span_of(dictionary->words.items[i])) = i + 1;
    return true;
}

int32_t hm_dictionary_find(const hm_dictionary *dictionary, hm_span word) {
    return dictionary->slots ? *slot_of(dictionary, word) - 1 : -1;
}

int32_t hm_dictionary_add(hm_dictionary *dictionary, hm_span word) {
    hm_words *words = &dictionary->words;
    const bool crowded = 2 * (size_t)words->count >= dictionary->slot_count;
    if (crowded && !index_words(dictionary, dictionary->slot_count ? 2 * dictionary->slot_count : 64)) return -1;
    int32_t *slot = slot_of(dictionary, word);
    if (!*slot) {
        hm_words_add(words, hm_span_copy(words->arena, word));
        if (!words->arena->failed) *slot = words->count;
    }
    return *slot - 1;
}

static int by_bytes(const void *a, const void *b) { return strcmp(*(const char *const *)a, *(const char *const *)b); }

const int32_t *hm_dictionary_sort(hm_dictionary *dictionary) {
    const hm_words *words = &dictionary->words;
    int32_t *numbers = HM_NEW(words->arena, int32_t, words->count);
    const char **sorted = HM_NEW(words->arena, const char *, words->count);
    if (words->arena->failed) return NULL;
    for (int i = 0; i < words->count; i++) sorted[i] = words->items[i];
    qsort(sorted, (size_t)words->count, sizeof *sorted, by_bytes);
    for (int i = 0; i < words->count; i++) numbers[hm_dictionary_find(dictionary, hm_span_of(sorted[i]))] = i;
    for (int i = 0; i < words->count; i++) words->items[i] = sorted[i];
    return index_words(dictionary, dictionary->slot_count) ? numbers : NULL;
}

static hm_status add_lines(hm_dictionary *dictionary, const hm_text *text, hm_error *error) {
    for (const char *line = text->start; line[strspn(line, " \t\n")]; line = hm_next_line(line)) {
        const hm_span word = hm_span_trim((hm_span){line, hm_next_line(line) - 1});
        if (word.start == word.end) return hm_text_refuse(text, line, error, "it is empty; each line names one thing");
        const int32_t next = dictionary->words.count, number = hm_dictionary_add(dictionary, word);
        if (number < 0) return hm_out_of_memory(error);
        if (number < next)
            return hm_text_refuse(text, line, error, "\"%.*s\" is also on line %d", HM_SHOWN(word), number + 1);
    }
    return dictionary->words.count ? HM_OK : hm_fail(error, HM_BAD_INPUT, "%s: it holds no names", text->path);
}

hm_status hm_dictionary_read(hm_dictionary *dictionary, const char *path, hm_error *error) {
    hm_text text;
    hm_status status = hm_text_load(path, &text, error);
    if (status == HM_OK) status = add_lines(dictionary, &text, error);
    free(text.start);
    return status;
}
