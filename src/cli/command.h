/* The commands of `harmonium`. Each is a table of its options, from which both the parser and the help are made. */
#pragma once
#include <harmonium/harmonium.h>
#include <stdio.h>

#include "base/arena.h"

typedef enum {
    OPTION_AT,
    OPTION_CHAINS,
    OPTION_COUNT,
    OPTION_DATA,
    OPTION_DRY_RUN,
    OPTION_EVALUATE,
    OPTION_FULL,
    OPTION_GIVEN,
    OPTION_JSON,
    OPTION_LABELS,
    OPTION_LAUNCHER,
    OPTION_LAYER,
    OPTION_MEANS,
    OPTION_METHOD,
    OPTION_METRIC,
    OPTION_OUTPUT,
    OPTION_PREPROCESSED,
    OPTION_SCRIPT,
    OPTION_SEED,
    OPTION_SPLIT,
    OPTION_STEPS,
    OPTION_STOP_AFTER,
    OPTION_SWEEPS,
    OPTION_TARGET,
    OPTION_TEMPERATURES,
    OPTION_TOP,
    OPTIONS,
} option_id;

typedef struct {
    option_id id;
    const char *help; /* NULL ends a list */
} option_use;

typedef struct {
    const struct command *command; /* NULL for the program itself */
    bool wants_help, wants_version;
    hm_strings words; /* the command's name and all that follows it */
    hm_strings operands, data;
    hm_strings inputs;          /* --given, cut at its commas */
    const char *texts[OPTIONS]; /* NULL for an option not given */
    int64_t numbers[OPTIONS];   /* 0 likewise */
} arguments;

typedef enum {
    ONE_RUN,
    MANY_RUNS,
    JOB_AND_OVERRIDES,
    SOURCES,
    ANOTHER_COMMAND, /* every word that is not one of this command's own options, as it is */
} operand_kind;

typedef struct command {
    const char *name, *operands, *summary, *details;
    operand_kind kind;
    const option_use *options;
    /* One of these: on all ranks, or in one process without MPI, returning an exit status or, with an error, -1. */
    hm_status (*run)(hm_context *context, const arguments *given, hm_error *error);
    int (*run_alone)(const hm_listener *listener, const arguments *given, hm_error *error);
    bool computes, resumable;
} command;

/* Ends with an entry that has no name. */
extern const command COMMANDS[];

/* NULL if there is none. */
const command *find_command(const char *name);
hm_job_request job_request(const arguments *given);

/* `words` start with the command's name. The arguments live in the arena. */
hm_status parse_arguments(hm_arena *arena, hm_strings words, arguments *given, hm_error *error);
void print_help(FILE *out, const command *chosen);

/* cluster_commands.c */
int run_submit(const hm_listener *listener, const arguments *given, hm_error *error);
int run_launch(const hm_listener *listener, const arguments *given, hm_error *error);
int run_status(const hm_listener *listener, const arguments *given, hm_error *error);
