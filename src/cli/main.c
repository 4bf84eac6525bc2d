/* The `harmonium` command: the library's first client, and the only part that prints, exits or handles signals. */
#include <signal.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/console.h"

enum { GRACE_SECONDS = 2 };

static void on_signal(int number) {
    (void)number;
    hm_request_stop();
}

/* A command with no progress to save gets a moment to remove its half-written output. */
static void on_signal_with_nothing_to_save(int number) {
    on_signal(number);
    alarm(GRACE_SECONDS);
}

/* Handlers stay until exit, since a scheduler sends its signals more than once. A second Ctrl-C ends it at once. */
static void stop_on_signals(void (*handler)(int)) {
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
    sigaction(SIGINT, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART | SA_RESETHAND}, NULL);
}

/* Even a wrong command line starts MPI, so that one rank reports it. */
static int run_on_ranks(console *screen, const hm_listener *listener, const arguments *given, hm_status parsed,
                        hm_error *error) {
    hm_context *context = NULL;
    hm_status status = hm_context_open(listener, &context, error);
    if (status == HM_OK)
        status = parsed == HM_OK && given->command ? given->command->run(context, given, error) : parsed;
    if (status != HM_OK && hm_context_rank(context) == 0) console_say(screen, error->message);
    hm_context_close(context);
    return (int)status;
}

static int run(const arguments *given, hm_status parsed, hm_error *error) {
    console screen;
    const hm_listener listener = console_listener(&screen, given->texts[OPTION_JSON]);
    const command *chosen = given->command;
    signal(SIGXFSZ, SIG_IGN); /* so that a limit on file sizes is an error like a full disk */
    if (chosen && (chosen->resumable || chosen->run_alone == run_launch))
        stop_on_signals(on_signal);
    else if (chosen && (chosen->computes || chosen->kind == SOURCES))
        stop_on_signals(on_signal_with_nothing_to_save);
    if (!chosen || chosen->run) return run_on_ranks(&screen, &listener, given, parsed, error);
    const int status = parsed == HM_OK ? chosen->run_alone(&listener, given, error) : -1;
    if (status < 0) console_say(&screen, error->message);
    return status < 0 ? (int)error->status : status;
}

int main(int argc, char **argv) {
    hm_arena arena = {0};
    hm_error error = {0};
    arguments given;
    const hm_status parsed =
        parse_arguments(&arena, (hm_strings){(const char *const *)argv + 1, argc - 1}, &given, &error);
    int status = 0;
    if (parsed == HM_OK && given.wants_version)
        printf("harmonium %s\n", hm_version());
    else if (parsed == HM_OK && given.wants_help)
        print_help(stdout, given.command);
    else
        status = run(&given, parsed, &error);
    hm_arena_free(&arena);
    if (status != 0 || (fflush(stdout) == 0 && !ferror(stdout))) return status;
    fputs("harmonium: cannot write the results to standard output\n", stderr);
    return HM_FAILED;
}
