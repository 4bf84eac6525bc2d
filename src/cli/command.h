/* The commands of `harmonium`. Each is a table of its options, from which both the parser and the help are made. */
#pragma once
#include <harmonium/harmonium.h>
#include <stdio.h>

typedef enum {
    OPTION_AT,
    OPTION_CHAINS,
    OPTION_COUNT,
    OPTION_DATA,
    OPTION_JSON,
    OPTION_LAYER,
    OPTION_MEANS,
    OPTION_METHOD,
    OPTION_OUTPUT,
    OPTION_PREPROCESSED,
    OPTION_SEED,
    OPTION_SPLIT,
    OPTION_STEPS,
    OPTION_STOP_AFTER,
    OPTION_SWEEPS,
    OPTIONS,
} option_id;

typedef struct {
    option_id id;
    const char *help; /* NULL ends a list */
} option_use;

typedef struct {
    const struct command *command; /* NULL for the program itself */
    bool wants_help, wants_version;
    hm_strings operands, data;
    const char *texts[OPTIONS]; /* NULL for an option not given */
    int64_t numbers[OPTIONS];   /* 0 likewise */
} arguments;

typedef struct command {
    const char *name, *operands, *summary, *details;
    bool many_operands;
    const option_use *options;
    hm_status (*run)(hm_context *context, const arguments *given, hm_error *error);
} command;

/* Ends with an entry that has no name. */
extern const command COMMANDS[];

/* `room` has space for 2 * argc words, and must outlive the arguments. */
hm_status parse_arguments(int argc, char **argv, const char **room, arguments *given, hm_error *error);
void print_help(FILE *out, const command *chosen);
