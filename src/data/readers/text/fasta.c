/* Aligned FASTA: a line `>ID description`, then the sequence on any number of lines. A letter's class is its place in
 * the alphabet. A2M and A3M write insertions, which are no sites, in lower case, and A2M pads them with dots. */
#include <inttypes.h>
#include <math.h>

#include "data/readers/text/parsers.h"
#include "job/alphabet.h"

enum { AMBIGUOUS = UINT8_MAX };

typedef struct {
    const char *header;
    hm_span letters; /* with the ends of lines */
} sequence;

typedef struct {
    int64_t upper, lower, dots, others;
} census;

static bool is_letter(char c) { return !hm_ends_token(c); }
static bool is_insertion(char c) { return hm_is_lower(c) || c == '.'; }

static sequence sequence_at(const char *header) {
    const char *start = hm_next_line(header), *end = start;
    while (*end && *end != '>') end = hm_next_line(end);
    return (sequence){header, {start, end}};
}

static census census_of(hm_span letters) {
    census found = {0};
    for (const char *c = letters.start; c < letters.end; c++) {
        found.upper += hm_is_upper(*c);
        found.lower += hm_is_lower(*c);
        found.dots += *c == '.';
        found.others += is_letter(*c) && !hm_is_upper(*c) && !is_insertion(*c);
    }
    return found;
}

static int64_t sites_of(sequence each, bool has_insertions) {
    const census found = census_of(each.letters);
    return found.upper + found.others + (has_insertions ? 0 : found.lower + found.dots);
}

/* The first sequence whose length is not the first one's, or NULL. */
static const sequence *first_unaligned(const sequence *sequences, int count, bool has_insertions) {
    const int64_t sites = sites_of(sequences[0], has_insertions);
    for (int i = 1; i < count; i++)
        if (sites_of(sequences[i], has_insertions) != sites) return &sequences[i];
    return NULL;
}

/* Lower case marks insertions only beside upper case, and only if the rest is then aligned. */
static hm_status align(const hm_parsing *parsing, const sequence *sequences, int count, bool *has_insertions) {
    bool mixed = false;
    for (int i = 0; i < count && !mixed; i++) {
        const census found = census_of(sequences[i].letters);
        mixed = found.upper && found.lower;
    }
    const sequence *odd_without_insertions = mixed ? first_unaligned(sequences, count, true) : NULL;
    *has_insertions = mixed && !odd_without_insertions;
    const sequence *odd = *has_insertions ? NULL : first_unaligned(sequences, count, false);
    if (!odd) return HM_OK;
    if (mixed) odd = odd_without_insertions;
    return hm_parsing_refuse(
        parsing, odd->header,
        "\"%.*s\" has %" PRId64 " sites, but the first sequence has %" PRId64 "; the sequences must be aligned",
        HM_SHOWN(hm_token_at(odd->header + 1)), sites_of(*odd, mixed), sites_of(sequences[0], mixed));
}

/* The source's, or else the model's words if they are letters. */
static const char *alphabet_of(const hm_parsing *parsing) {
    const hm_strings known = parsing->options->known_words;
    if (parsing->options->alphabet) return parsing->options->alphabet;
    char *letters = HM_NEW(parsing->scratch, char, known.count + 1);
    int count = 0;
    for (; letters && count < known.count && strlen(known.items[count]) == 1; count++)
        letters[count] = *known.items[count];
    return count && count == known.count && hm_alphabet_letters(letters) ? letters : "protein";
}

static bool has_all(const char *letters, const char *wanted) { return !wanted[strspn(wanted, letters)]; }

/* IUPAC's codes for one of several letters, and for the two rare amino acids. */
static const char *ambiguity_codes(const char *letters) {
    if (has_all(letters, "ACDEFGHIKLMNPQRSTVWY")) return "xbzjuo";
    return has_all(letters, "ACGT") || has_all(letters, "ACGU") ? "nxryswkmbdhv" : "";
}

/* `classes` gets each byte's class plus 1, or AMBIGUOUS, by its lower case. */
static void index_alphabet(const hm_parsing *parsing, const char *letters, uint8_t classes[256]) {
    hm_reader *reader = parsing->reader;
    hm_words words = {.arena = &reader->arena};
    for (const char *c = ambiguity_codes(letters); *c; c++) classes[(uint8_t)*c] = AMBIGUOUS;
    for (const char *c = letters; *c; c++) {
        classes[(uint8_t)hm_to_lower(*c)] = (uint8_t)(c - letters + 1);
        hm_words_add(&words, hm_span_copy(&reader->arena, (hm_span){c, c + 1}));
    }
    if (!classes['.']) classes['.'] = classes['-'];
    reader->words = (hm_strings){words.items, words.count};
}

static hm_status find_sequences(const hm_parsing *parsing, sequence **sequences, int *count) {
    const char *at = parsing->text->start;
    while (*hm_skip_blanks(at) == '\n' || *at == '#' || *at == ';') at = hm_next_line(at);
    if (*at != '>') return hm_parsing_refuse(parsing, at, "FASTA starts with a line such as >NAME");
    *sequences = HM_NEW(parsing->scratch, sequence, hm_text_count(hm_text_all(parsing->text), '>'));
    if (!*sequences) return hm_out_of_memory(parsing->error);
    for (*count = 0; *at; at = (*sequences)[(*count)++].letters.end) (*sequences)[*count] = sequence_at(at);
    return HM_OK;
}

hm_status hm_parse_fasta(const hm_parsing *parsing) {
    hm_reader *reader = parsing->reader;
    if (parsing->options->units_without_sites)
        return hm_reader_refuse(reader, parsing->error,
                                "FASTA holds a letter for each site, which %s units cannot take; use `units: softmax`",
                                parsing->options->units_without_sites);
    const char *alphabet = alphabet_of(parsing), *letters = hm_alphabet_letters(alphabet);
    if (!letters)
        return hm_reader_refuse(reader, parsing->error, "`alphabet` is " HM_ALPHABETS ", not \"%s\"", alphabet);
    uint8_t classes[256] = {0};
    sequence *sequences = NULL;
    int count = 0;
    bool has_insertions = false;
    index_alphabet(parsing, letters, classes);
    HM_TRY(find_sequences(parsing, &sequences, &count));
    HM_TRY(align(parsing, sequences, count, &has_insertions));
    const int64_t sites = sites_of(sequences[0], has_insertions);
    float *values = HM_NEW(&reader->arena, float, (count * sites));
    const char **ids = HM_NEW(&reader->arena, const char *, count);
    if (!values || !ids) return hm_out_of_memory(parsing->error);
    for (int64_t row = 0; row < count; row++) {
        ids[row] = hm_span_copy(&reader->arena, hm_token_at(sequences[row].header + 1));
        int64_t site = 0;
        for (const char *c = sequences[row].letters.start; c < sequences[row].letters.end; c++) {
            if (!is_letter(*c) || (has_insertions && is_insertion(*c))) continue;
            const int number = classes[(uint8_t)hm_to_lower(*c)];
            if (!number)
                return hm_parsing_refuse(parsing, c,
                                         "\"%c\" at site %" PRId64 " (counted from 1) of \"%s\" is not in the alphabet "
                                         "%s; `alphabet` may list other letters",
                                         (uint8_t)*c > '~' ? '?' : *c, site + 1, ids[row], letters);
            values[row * sites + site++] = number == AMBIGUOUS ? NAN : (float)(number - 1);
            reader->ambiguous_letters += number == AMBIGUOUS;
        }
    }
    reader->ids = (hm_strings){ids, count};
    return hm_hold_dense(reader, &(hm_shape){2, {count, sites}}, values, parsing->error);
}
