#include "run/deadline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/duration.h"
#include "base/process.h"
#include "base/word_list.h"

static const double MARGIN_SHARE = 0.1, SHORTEST_MARGIN = 5, LONGEST_MARGIN = 120;

const char *hm_own_slurm_job(hm_arena *arena) {
    const char *array = getenv("SLURM_ARRAY_JOB_ID"), *task = getenv("SLURM_ARRAY_TASK_ID");
    return array && task ? hm_format(arena, "%s_%s", array, task) : getenv("SLURM_JOB_ID");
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

hm_status hm_ask_squeue(hm_arena *arena, hm_strings options, const char **answer, hm_error *error) {
    static const char *const HABITS[] = {"SQUEUE_", "SLURM_TIME_FORMAT=", NULL}, *const NONE[] = {NULL};
    hm_words words = {.arena = arena};
    hm_words_add_all(&words, (const char *const[]){"squeue", "--noheader", "--all", "--array", "--states=all"}, 5);
    hm_words_add_all(&words, options.items, options.count);
    char *const *environment = hm_environment_without(arena, HABITS, NONE);
    HM_TRY(hm_arena_check(arena, error));
    return hm_process_ask(arena, words.items, environment, answer, error);
}

/* Negative if there is no limit, or it is unknown. */
static double seconds_left(void) {
    hm_arena scratch = {0};
    hm_error ignored;
    const char *job = hm_own_slurm_job(&scratch), *end = getenv("SLURM_JOB_END_TIME"), *answer = NULL;
    const hm_strings question = {(const char *const[]){"--jobs", job, "--format=%L"}, 3};
    double left = -1;
    if (job && hm_ask_squeue(&scratch, question, &answer, &ignored) == HM_OK)
        left = hm_duration_seconds(answer);
    else if (job && end) /* set from SLURM 23.02 on, and not updated when the limit changes */
        left = strtod(end, NULL) - (double)time(NULL);
    hm_arena_free(&scratch);
    return left;
}

void hm_deadline_watch(hm_deadline *deadline) {
    if (!deadline->asked) {
        const double left = seconds_left();
        if (left >= 0)
            deadline->stop_at = hm_now() + left - fmin(fmax(MARGIN_SHARE * left, SHORTEST_MARGIN), LONGEST_MARGIN);
    }
    deadline->asked = true;
    deadline->looked_at = hm_now();
}

bool hm_deadline_is_near(hm_deadline *deadline) {
    if (deadline->stop_at == 0) return false;
    const double now = hm_now();
    deadline->longest_gap = fmax(deadline->longest_gap, now - deadline->looked_at);
    deadline->looked_at = now;
    return now + 2 * deadline->longest_gap >= deadline->stop_at;
}
