/* How to read a source's file: the keys beside `file` and `key`. Whatever is left at 0 was not said. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include <harmonium/string_list.h>

typedef enum { HM_UNSAID, HM_NO, HM_YES } hm_answer;

typedef struct {
    const bool *marks;
    int64_t count;
} hm_row_marks;

typedef struct {
    const char *format; /* of a text file */
    hm_strings columns; /* names, indices and ranges */
    const char *id;     /* the name or index of a table's column */
    const char *names;  /* a file of words, one to a line */
    const char *alphabet;
    int64_t skip;  /* lines before a table */
    int64_t width; /* of a file that does not state it; of documents, the commonest words to keep */
    hm_answer header, zero_based;
    bool transpose;
    char separator, decimal; /* ' ' separates by runs of blanks */

    /* No keys set these; the caller does. */
    bool zero_based_by_default; /* the model was trained on a source that said so */
    /* The file may settle what its numbers mean, by the words or the index 0 that it happens to hold. Of a model's
     * data only the training file may, and only by its words, since the model keeps those for the next file. */
    bool finds_words, keeps_base;
    /* The model's classes or vocabulary. They stand in for `names` in a table with words and in documents, and any
     * source that has other words is refused. */
    hm_strings known_words;
    const char *units_without_sites; /* those that the rows are for, if FASTA has no meaning for them */
    hm_row_marks choosers;           /* the documents in which the commonest words are counted; none for all */
} hm_read_options;
