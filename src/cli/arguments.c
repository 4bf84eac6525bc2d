/* Reading the command line, and explaining it. */
#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/word_list.h"
#include "cli/command.h"

typedef struct {
    const char *name;
    const char *value; /* as the help shows it; NULL for a flag, "N" for a whole number */
    char letter;
} option_spelling;

static const option_spelling SPELLINGS[OPTIONS] = {
    [OPTION_AT] = {"at", "UPDATE", 0},
    [OPTION_CHAINS] = {"chains", "N", 0},
    [OPTION_COUNT] = {"count", "N", 'n'},
    [OPTION_DATA] = {"data", "NAME=FILE", 0},
    [OPTION_DRY_RUN] = {"dry-run", NULL, 0},
    [OPTION_EVALUATE] = {"evaluate", NULL, 0},
    [OPTION_FULL] = {"full", NULL, 0},
    [OPTION_GIVEN] = {"given", "NAME,...", 0},
    [OPTION_LABELS] = {"labels", "FILE", 0},
    [OPTION_LAUNCHER] = {"launcher", "NAME", 0},
    [OPTION_SCRIPT] = {"script", "FILE", 0},
    [OPTION_JSON] = {"json", NULL, 0},
    [OPTION_LAYER] = {"layer", "NAME", 0},
    [OPTION_MEANS] = {"means", NULL, 0},
    [OPTION_METHOD] = {"method", "NAME", 0},
    [OPTION_METRIC] = {"metric", "NAME", 0},
    [OPTION_OUTPUT] = {"output", "OUT", 'o'},
    [OPTION_PREPROCESSED] = {"preprocessed", NULL, 0},
    [OPTION_SEED] = {"seed", "N", 0},
    [OPTION_SPLIT] = {"split", "NAME", 0},
    [OPTION_STEPS] = {"steps", "N", 0},
    [OPTION_STOP_AFTER] = {"stop-after", "N", 0},
    [OPTION_SWEEPS] = {"sweeps", "N", 0},
    [OPTION_TARGET] = {"target", "NAME", 0},
    [OPTION_TEMPERATURES] = {"temperatures", "N", 0},
    [OPTION_TOP] = {"top", "N", 0},
};

enum { OPERAND = 1, FIRST_ID = 256 }; /* as getopt_long returns them */

__attribute__((format(printf, 3, 4))) static hm_status misuse(const arguments *given, hm_error *error,
                                                              const char *format, ...) {
    char cause[sizeof error->message / 2];
    va_list values;
    va_start(values, format);
    vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    const command *chosen = given->command;
    return hm_fail(error, HM_BAD_INPUT, "%s; see `harmonium %s%s--help`", cause, chosen ? chosen->name : "",
                   chosen ? " " : "");
}

static hm_status take_option(arguments *given, option_id id, const char *text, hm_error *error) {
    const option_spelling *spelling = &SPELLINGS[id];
    if (given->texts[id]) return misuse(given, error, "--%s is given twice", spelling->name);
    given->texts[id] = text ? text : "";
    if (!text || !spelling->value || strcmp(spelling->value, "N") != 0) return HM_OK;
    char *end = NULL;
    const int least = id == OPTION_SEED ? 0 : 1;
    errno = 0;
    given->numbers[id] = strtoll(text, &end, 10);
    if (end != text && !*end && !errno && given->numbers[id] >= least) return HM_OK;
    return misuse(given, error, "--%s takes a whole number from %d up, not \"%s\"", spelling->name, least, text);
}

/* Fills in getopt_long's two descriptions of a command's options. */
static void describe_options(const command *chosen, struct option *longs, char *letters) {
    letters = stpcpy(letters, "-:h");
    *longs++ = (struct option){"help", no_argument, NULL, 'h'};
    for (const option_use *use = chosen->options; use->help; use++) {
        const option_spelling *spelling = &SPELLINGS[use->id];
        *longs++ = (struct option){spelling->name, spelling->value ? required_argument : no_argument, NULL,
                                   FIRST_ID + (int)use->id};
        if (spelling->letter) letters += sprintf(letters, "%c:", spelling->letter);
    }
}

static option_id id_of(int code) {
    for (int id = 0; code < FIRST_ID && id < OPTIONS; id++)
        if (SPELLINGS[id].letter == code) return id;
    return code - FIRST_ID;
}

/* The words that are this command's own options, whole, with their values; the others go to `rest`. */
static hm_words own_options(hm_arena *arena, const arguments *given, hm_words *rest) {
    hm_words own = {.arena = arena};
    hm_words_add(&own, given->words.items[0]);
    for (int i = 1; i < given->words.count; i++) {
        const char *word = given->words.items[i];
        const option_spelling *match = NULL;
        for (const option_use *use = given->command->options; use->help && strncmp(word, "--", 2) == 0; use++)
            if (strcmp(hm_format(arena, "%.*s", (int)strcspn(word + 2, "="), word + 2), SPELLINGS[use->id].name) == 0)
                match = &SPELLINGS[use->id];
        hm_words_add(match || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 ? &own : rest, word);
        if (match && match->value && !strchr(word, '=') && i + 1 < given->words.count)
            hm_words_add(&own, given->words.items[++i]);
    }
    return own;
}

static hm_strings cut_at_commas(hm_arena *arena, const char *text) {
    hm_words parts = {.arena = arena};
    for (const char *end = NULL; text; text = *end ? end + 1 : NULL) {
        end = strchrnul(text, ',');
        hm_words_add(&parts, hm_format(arena, "%.*s", (int)(end - text), text));
    }
    return (hm_strings){parts.items, parts.count};
}

static hm_status parse_options(hm_arena *arena, arguments *given, hm_error *error) {
    struct option longs[OPTIONS + 2] = {0};
    char letters[2 * OPTIONS + 4];
    hm_words operands = {.arena = arena}, data = {.arena = arena}, words = {.arena = arena};
    if (given->command->kind == ANOTHER_COMMAND)
        words = own_options(arena, given, &operands);
    else
        hm_words_add_all(&words, given->words.items, given->words.count);
    if (!words.items || arena->failed) return hm_out_of_memory(error);
    const int argc = words.count;
    char **argv = (char **)words.items;
    describe_options(given->command, longs, letters);
    optind = 0;
    bool after_data = false; /* --data takes every NAME=FILE that follows it */
    for (int code = 0; (code = getopt_long(argc, argv, letters, longs, NULL)) != -1;) {
        after_data = code == FIRST_ID + OPTION_DATA || (after_data && code == OPERAND && strchr(optarg, '='));
        if (code == '?' && optopt > 0 && optopt < FIRST_ID) return misuse(given, error, "unknown option -%c", optopt);
        if (code == '?') return misuse(given, error, "unknown option %s", argv[optind - 1]);
        if (code == ':') return misuse(given, error, "%s needs a value", argv[optind - 1]);
        if (after_data)
            hm_words_add(&data, optarg);
        else if (code == OPERAND)
            hm_words_add(&operands, optarg);
        else if (code == 'h')
            given->wants_help = true;
        else if (take_option(given, id_of(code), optarg, error) != HM_OK)
            return HM_BAD_INPUT;
    }
    hm_words_add_all(&operands, words.items + optind, argc - optind);
    given->operands = (hm_strings){operands.items, operands.count};
    given->data = (hm_strings){data.items, data.count};
    given->inputs = cut_at_commas(arena, given->texts[OPTION_GIVEN]);
    if (given->wants_help) return HM_OK;
    if (operands.count == 0) return misuse(given, error, "%s needs %s", argv[0], given->command->operands);
    if (operands.count > 1 && given->command->kind == ONE_RUN)
        return misuse(given, error, "%s takes one RUN, but \"%s\" follows it", argv[0], operands.items[1]);
    return hm_arena_check(arena, error);
}

hm_status parse_arguments(hm_arena *arena, hm_strings words, arguments *given, hm_error *error) {
    *given = (arguments){.words = words};
    if (words.count < 1) return misuse(given, error, "name a command");
    const char *first = words.items[0];
    given->wants_version = strcmp(first, "--version") == 0;
    given->wants_help = strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0 || strcmp(first, "help") == 0;
    given->command = find_command(given->wants_help && words.count > 1 ? words.items[1] : first);
    if (given->wants_help || given->wants_version) return HM_OK;
    if (!given->command) return misuse(given, error, "unknown command \"%s\"", first);
    return parse_options(arena, given, error);
}

void print_help(FILE *out, const command *chosen) {
    if (!chosen) {
        fputs("Usage: harmonium COMMAND ...\n"
              "Trains and evaluates Boltzmann machines, alone or under mpirun or srun.\n\n",
              out);
        for (const command *each = COMMANDS; each->name; each++) fprintf(out, "  %-9s %s\n", each->name, each->summary);
        fputs("\nRUN is a run folder or one HDF5 file. `harmonium COMMAND --help` lists a command's options.\n"
              "Exit status: 0 done; 1 failed; 2 bad job, data or usage; 75 stopped early, to be resumed.\n",
              out);
        return;
    }
    fprintf(out, "Usage: harmonium %s %s [OPTION...]\nTo %s.\n%s\n\n", chosen->name, chosen->operands, chosen->summary,
            chosen->details);
    for (const option_use *use = chosen->options; use->help; use++) {
        const option_spelling *spelling = &SPELLINGS[use->id];
        const int width = (spelling->letter ? fprintf(out, "  -%c, ", spelling->letter) : fprintf(out, "      ")) +
                          fprintf(out, "--%s %s", spelling->name, spelling->value ? spelling->value : "");
        fprintf(out, "%*s%s\n", width < 24 ? 24 - width : 1, "", use->help);
    }
}
