/* What a text format supplies. A new one is a file here and a row of the table in choose.c. */
#pragma once
#include "data/readers/held.h"
#include "data/readers/text/text.h"

/* The text and the scratch arena last until the parser returns. */
typedef struct {
    hm_reader *reader;
    const hm_read_options *options;
    const hm_text *text;
    hm_arena *scratch;
    hm_error *error;
} hm_parsing;

#define hm_parsing_refuse(parsing, at, ...) hm_text_refuse((parsing)->text, at, (parsing)->error, __VA_ARGS__)

/* Ends in one of the functions of held.h. */
typedef hm_status hm_parser(const hm_parsing *parsing);
hm_parser hm_parse_table, hm_parse_svmlight, hm_parse_ldac, hm_parse_market, hm_parse_fasta, hm_parse_documents;

/* Fills the reader's dictionary with the model's words, unless the source has `names`. */
HM_MUST_CHECK hm_status hm_adopt_known_words(const hm_parsing *parsing);
/* Whether the reader's dictionary was given, and is not to be found in the file. */
static inline bool hm_has_given_words(const hm_parsing *parsing) {
    return parsing->options->names || parsing->options->known_words.count;
}
/* Calls a parser under a locale in which the C library reads UTF-8. */
HM_MUST_CHECK hm_status hm_parse_in_unicode(const hm_parsing *parsing, hm_parser *parse);

/* Whether the first lines hold INDEX:VALUE pairs. */
bool hm_text_has_pairs(const hm_text *text);
/* Tells LDA-C from svmlight by whether the lines start with their number of pairs. */
HM_MUST_CHECK hm_status hm_pairs_are_counted(const hm_parsing *parsing, bool *counted);
