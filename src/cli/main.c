/* The `harmonium` command: the library's first client, and the only part that prints, exits or handles signals. */
#include <signal.h>
#include <stdlib.h>

#include "cli/command.h"
#include "cli/console.h"

static void on_signal(int number) {
    (void)number;
    hm_request_stop();
}

/* Handlers stay until exit, since a scheduler sends its signals more than once. */
static void handle_signals(void) {
    const struct sigaction stop = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &stop, NULL);
    sigaction(SIGUSR1, &stop, NULL);
    sigaction(SIGINT, &stop, NULL);
    signal(SIGXFSZ, SIG_IGN); /* so that a limit on file sizes is an error like a full disk */
}

/* Even a wrong command line starts MPI, so that one rank reports it. */
static hm_status run(const arguments *given, hm_status parsed, hm_error *error) {
    console screen;
    const hm_listener listener = console_listener(&screen, given->texts[OPTION_JSON]);
    hm_context *context = NULL;
    handle_signals();
    hm_status status = hm_context_open(&listener, &context, error);
    if (status == HM_OK) status = parsed == HM_OK ? given->command->run(context, given, error) : parsed;
    if (status != HM_OK && hm_context_rank(context) == 0) console_say(&screen, error->message);
    hm_context_close(context);
    return status;
}

int main(int argc, char **argv) {
    arguments given;
    hm_error error = {0};
    const char **room = calloc(2 * (size_t)argc + 1, sizeof *room);
    if (!room) return HM_FAILED;
    hm_status status = parse_arguments(argc, argv, room, &given, &error);
    if (status == HM_OK && given.wants_version)
        printf("harmonium %s\n", hm_version());
    else if (status == HM_OK && given.wants_help)
        print_help(stdout, given.command);
    else
        status = run(&given, status, &error);
    free(room);
    if (status != HM_OK || (fflush(stdout) == 0 && !ferror(stdout))) return (int)status;
    fputs("harmonium: cannot write the results to standard output\n", stderr);
    return HM_FAILED;
}
