#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/word_list.h"

static hm_status spawn(const char *const *words, const posix_spawn_file_actions_t *actions, char *const *environment,
                       pid_t *process, hm_error *error) {
    const int failure =
        posix_spawnp(process, words[0], actions, NULL, (char *const *)words, environment ? environment : environ);
    if (failure == ENOENT) return hm_fail(error, HM_FAILED, "cannot run %s: it is not in PATH", words[0]);
    return failure ? hm_fail(error, HM_FAILED, "cannot run %s: %s", words[0], strerror(failure)) : HM_OK;
}

hm_status hm_process_start(const char *const *words, pid_t *process, hm_error *error) {
    return spawn(words, NULL, NULL, process, error);
}

int hm_process_status(int wait_status) {
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

static char *text_of(hm_arena *arena, int file) {
    const off_t size = lseek(file, 0, SEEK_END);
    char *text = size < 0 ? NULL : hm_alloc(arena, (size_t)size + 1, 1);
    if (!text || pread(file, text, (size_t)size, 0) != size) return NULL;
    if (size > 0 && text[size - 1] == '\n') text[size - 1] = '\0';
    return text;
}

static hm_status run_into(hm_arena *arena, const char *const *words, char *const *environment, const int files[2],
                          const char **output, hm_error *error) {
    posix_spawn_file_actions_t actions;
    pid_t process = 0;
    int ended = 0;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, files[0], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, files[1], STDERR_FILENO);
    const hm_status status = spawn(words, &actions, environment, &process, error);
    posix_spawn_file_actions_destroy(&actions);
    HM_TRY(status);
    if (TEMP_FAILURE_RETRY(waitpid(process, &ended, 0)) < 0)
        return hm_fail(error, HM_FAILED, "cannot wait for %s: %s", words[0], strerror(errno));
    char *said = text_of(arena, files[ended != 0]);
    if (!said) return hm_out_of_memory(error);
    *output = said;
    if (ended == 0) return HM_OK;
    for (char *end = strchr(said, '\n'); end; end = strchr(end, '\n')) *end = ' ';
    return hm_fail(error, HM_FAILED, "%s exited with status %d: %s", words[0], hm_process_status(ended), said);
}

hm_status hm_process_ask(hm_arena *arena, const char *const *words, char *const *environment, const char **output,
                         hm_error *error) {
    const int files[] = {memfd_create("output", MFD_CLOEXEC), memfd_create("errors", MFD_CLOEXEC)};
    const hm_status status = files[0] < 0 || files[1] < 0
                                 ? hm_fail(error, HM_FAILED, "cannot run %s: %s", words[0], strerror(errno))
                                 : run_into(arena, words, environment, files, output, error);
    for (int i = 0; i < 2; i++)
        if (files[i] >= 0) close(files[i]);
    return status;
}

static bool starts_with_any(const char *text, const char *const *starts) {
    while (*starts && strncmp(text, *starts, strlen(*starts)) != 0) starts++;
    return *starts;
}

char *const *hm_environment_without(hm_arena *arena, const char *const *dropped, const char *const *kept) {
    hm_words variables = {.arena = arena};
    for (char **variable = environ; *variable; variable++)
        if (!starts_with_any(*variable, dropped) || starts_with_any(*variable, kept))
            hm_words_add(&variables, *variable);
    return (char *const *)variables.items;
}
