#include "run/squeue.h"

#include <stdlib.h>

#include "base/process.h"
#include "base/word_list.h"

const char *hm_own_slurm_job(hm_arena *arena) {
    const char *array = getenv("SLURM_ARRAY_JOB_ID"), *task = getenv("SLURM_ARRAY_TASK_ID");
    return array && task ? hm_format(arena, "%s_%s", array, task) : getenv("SLURM_JOB_ID");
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
