/* Text as one format: reads it whole, and chooses its parser by the key `format`, or by content and name. */
#include <stdlib.h>

#include "base/files.h"
#include "data/readers/options.h"
#include "data/readers/text/parsers.h"
#include "job/words.h"

typedef struct {
    const char *name, *title;
    hm_parser *parse;
    const char *const *options; /* that it heeds, of those that hm_refuse_idle_options knows */
    const char *const *endings; /* of files' names, which settle the format */
} text_format;

#define TABLE "a table", hm_parse_table, HM_WORDS("id", "header", "skip", "separator", "decimal")
#define NONE HM_WORDS(NULL)

enum { CSV, TSV, SVMLIGHT, LDAC, MARKET, FASTA, DOCUMENTS };
static const text_format FORMATS[] = {
    [CSV] = {"csv", TABLE, HM_WORDS(".csv")},
    [TSV] = {"tsv", TABLE, HM_WORDS(".tsv")},
    [SVMLIGHT] = {"svmlight", "svmlight", hm_parse_svmlight, HM_WORDS("key", "width", "zero_based"),
                  HM_WORDS(".svm", ".svmlight", ".libsvm")},
    [LDAC] = {"ldac", "LDA-C", hm_parse_ldac, HM_WORDS("width", "zero_based"), HM_WORDS(".ldac", ".lda-c")},
    [MARKET] = {"mtx", "Matrix Market", hm_parse_market, NONE, HM_WORDS(".mtx")},
    [FASTA] = {"fasta", "FASTA", hm_parse_fasta, HM_WORDS("alphabet"), HM_WORDS(".fasta", ".fa", ".a2m", ".a3m")},
    [DOCUMENTS] = {"text", "text", hm_parse_documents, HM_WORDS("width"), NONE},
};

static const text_format *named_format(const hm_parsing *parsing) {
    const char *said = parsing->options->format, *path = parsing->text->path;
    if (hm_ends_with(path, ".gz"))
        path = hm_format(parsing->scratch, "%.*s", (int)(strlen(path) - strlen(".gz")), path);
    for (const text_format *format = FORMATS; format < FORMATS + HM_COUNT(FORMATS); format++) {
        if (said && strcmp(said, format->name) == 0) return format;
        for (const char *const *ending = format->endings; !said && *ending; ending++)
            if (hm_ends_with(path, *ending)) return format;
    }
    return NULL;
}

static hm_status choose_format(const hm_parsing *parsing, const text_format **format) {
    *format = named_format(parsing);
    if (*format) return HM_OK;
    const char *first = parsing->text->start + strspn(parsing->text->start, " \t\n");
    if (*first && hm_span_is(hm_token_at(first), "%%matrixmarket")) {
        *format = &FORMATS[MARKET];
    } else if (*first == '>') {
        *format = &FORMATS[FASTA];
    } else if (hm_text_has_pairs(parsing->text)) {
        bool counted = false;
        HM_TRY(hm_pairs_are_counted(parsing, &counted));
        *format = &FORMATS[counted ? LDAC : SVMLIGHT];
    } else {
        *format = &FORMATS[CSV];
    }
    return HM_OK;
}

static hm_status parse(const hm_parsing *parsing) {
    const text_format *format = NULL;
    HM_TRY(choose_format(parsing, &format));
    HM_TRY(hm_refuse_idle_options(parsing->reader, format->title, format->options, parsing->error));
    HM_TRY(format->parse(parsing));
    HM_TRY(hm_arena_check(parsing->scratch, parsing->error));
    return hm_arena_check(&parsing->reader->arena, parsing->error);
}

static hm_status open_text(hm_reader *reader, const char *key, hm_error *error) {
    (void)key;
    hm_text text;
    hm_arena scratch = {0};
    hm_status status = hm_text_read(&reader->stream, &text, error);
    if (status == HM_OK) status = parse(&(hm_parsing){reader, &reader->reading->options, &text, &scratch, error});
    free(text.start);
    hm_arena_free(&scratch);
    return status;
}

const hm_reader_format hm_reader_text = {.name = "CSV, TSV, svmlight, LDA-C, Matrix Market, FASTA",
                                         .has_keys = true,
                                         .recognises = hm_stream_is_text,
                                         .open = open_text,
                                         .next = hm_held_next};
