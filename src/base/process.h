/* Running other programs, without a shell. `words` ends with NULL, and its first is looked up in PATH. */
#pragma once
#include <sys/types.h>

#include "base/arena.h"

HM_MUST_CHECK hm_status hm_process_start(const char *const *words, pid_t *process, hm_error *error);
/* An exit status as a shell gives it, from that of waitpid: 128 + N for signal N. */
int hm_process_status(int wait_status);

/* Runs it to its end, and returns its standard output without the last new line. If it fails, the error is what it said
 * on standard error. `environment` is NULL for this process's own. */
HM_MUST_CHECK hm_status hm_process_ask(hm_arena *arena, const char *const *words, char *const *environment,
                                       const char **output, hm_error *error);

/* This process's environment, for another program. Both lists end with NULL: variables that start with a word of the
 * first are left out, unless they start with one of the second. */
char *const *hm_environment_without(hm_arena *arena, const char *const *dropped, const char *const *kept);
