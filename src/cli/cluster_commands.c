/* submit, launch and status. The first two take another command's words, and read them with its own parser. */
#include <harmonium/slurm.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/word_list.h"
#include "cli/command.h"

typedef struct {
    hm_arena arena;
    char program[PATH_MAX];
    arguments inner;
} nested;

static hm_status read_inner(nested *self, hm_strings words, hm_error *error) {
    if (!realpath("/proc/self/exe", self->program))
        return hm_fail(error, HM_FAILED, "cannot find this program's own file");
    if (!words.items) return hm_fail(error, HM_BAD_INPUT, "name a command");
    HM_TRY(parse_arguments(&self->arena, words, &self->inner, error));
    if (self->inner.command && self->inner.command->computes && !self->inner.wants_help) return HM_OK;
    return hm_fail(error, HM_BAD_INPUT, "%s needs no cluster; run it as it is", words.items[0]);
}

static hm_status rehearse(hm_context *context, const void *user, hm_error *error) {
    const arguments *inner = user;
    return inner->command->run(context, inner, error);
}

static hm_status submit(nested *self, const hm_listener *listener, const arguments *given, hm_error *error) {
    const command *named = find_command(given->operands.items[0]);
    const bool trains = !named || named->kind == JOB_AND_OVERRIDES, dry_run = given->texts[OPTION_DRY_RUN];
    hm_words words = {.arena = &self->arena}, overrides = {.arena = &self->arena};
    if (!named) hm_words_add(&words, "train");
    for (int i = 0; i < given->operands.count; i++) {
        const char *word = given->operands.items[i];
        hm_words_add(
            !trains && strncmp(word, "slurm.", strlen("slurm.")) == 0 && strchr(word, '=') ? &overrides : &words, word);
    }
    HM_TRY(hm_arena_check(&self->arena, error));
    HM_TRY(read_inner(self, (hm_strings){words.items, words.count}, error));
    const arguments *inner = &self->inner;
    if (trains) {
        if (inner->texts[OPTION_JSON])
            return hm_fail(error, HM_BAD_INPUT, "for JSON, use `harmonium status RUN --json`");
        const hm_submit_training_request request = {self->program, job_request(inner),
                                                    inner->command == find_command("resume"),
                                                    given->texts[OPTION_EVALUATE], dry_run};
        return hm_submit_training(listener, &request, error);
    }
    if (given->texts[OPTION_EVALUATE]) return hm_fail(error, HM_BAD_INPUT, "--evaluate goes with training");
    const hm_submit_command_request request = {
        self->program, inner->words, inner->operands.items[0], {overrides.items, overrides.count}, dry_run,
        rehearse,      inner};
    return hm_submit_command(listener, &request, error);
}

int run_submit(const hm_listener *listener, const arguments *given, hm_error *error) {
    nested self = {0};
    const hm_status status = submit(&self, listener, given, error);
    hm_arena_free(&self.arena);
    return status == HM_OK ? 0 : -1;
}

static hm_status launch(nested *self, const hm_listener *listener, const arguments *given, int *exit_status,
                        hm_error *error) {
    HM_TRY(read_inner(self, given->operands, error));
    const arguments *inner = &self->inner;
    const hm_job_request job = job_request(inner);
    const bool trains = inner->command->kind == JOB_AND_OVERRIDES;
    const hm_launch_request request = {
        .program = self->program,
        .words = inner->words,
        .launcher = given->texts[OPTION_LAUNCHER],
        .script = given->texts[OPTION_SCRIPT],
        .job = trains ? &job : NULL,
        .runs = !trains && inner->command->resumable ? inner->operands : (hm_strings){0},
    };
    return hm_launch(listener, &request, exit_status, error);
}

int run_launch(const hm_listener *listener, const arguments *given, hm_error *error) {
    nested self = {0};
    int exit_status = 0;
    const hm_status status = launch(&self, listener, given, &exit_status, error);
    hm_arena_free(&self.arena);
    return status == HM_OK ? exit_status : -1;
}

int run_status(const hm_listener *listener, const arguments *given, hm_error *error) {
    return hm_run_status(listener, given->operands, error) == HM_OK ? 0 : -1;
}
