#include "slurm/queue.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/process.h"
#include "base/shape.h"
#include "base/word_list.h"
#include "run/squeue.h"

/* With no width, a field is as long as it needs. The last one may hold the separator. */
static const char FORMAT[] = "JobArrayID:|,State:|,Reason:|,TimeLeft:|,TimeLimit:|,PreemptTime:|,RestartCnt:|,WorkDir:";

static bool parse_line(char *line, hm_queued *job) {
    const char *fields[7];
    for (size_t i = 0; i < HM_COUNT(fields); i++) fields[i] = strsep(&line, "|");
    if (!line) return false;
    *job = (hm_queued){fields[0],
                       fields[1],
                       fields[2],
                       fields[3],
                       fields[4],
                       line,
                       .preempted = fields[5][0] >= '0' && fields[5][0] <= '9',
                       .restarts = (int)strtol(fields[6], NULL, 10)};
    return true;
}

hm_status hm_queue_read(hm_arena *arena, const char *id, hm_queue *queue, hm_error *error) {
    const char *whose = id ? hm_format(arena, "--jobs=%s", id) : hm_format(arena, "--user=%u", getuid());
    const char *answer = NULL;
    HM_TRY(hm_ask_squeue(arena, (hm_strings){(const char *const[]){whose, "--Format", FORMAT}, 3}, &answer, error));
    int lines = 1;
    for (const char *c = answer; *c; c++) lines += *c == '\n';
    hm_queued *jobs = HM_NEW(arena, hm_queued, lines);
    HM_TRY(hm_arena_check(arena, error));
    *queue = (hm_queue){jobs, 0};
    for (char *rest = (char *)answer; rest;) queue->count += parse_line(strsep(&rest, "\n"), &jobs[queue->count]);
    return HM_OK;
}

const hm_queued *hm_queue_find(const hm_queue *queue, const char *id) {
    for (int i = 0; id && i < queue->count; i++)
        if (strcmp(queue->jobs[i].id, id) == 0) return &queue->jobs[i];
    return NULL;
}

bool hm_queued_is_alive(const hm_queued *job) {
    static const char *const ENDED[] = {"BOOT_FAIL", "CANCELLED",     "COMPLETED", "DEADLINE", "FAILED",
                                        "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "REVOKED",  "TIMEOUT"};
    for (size_t i = 0; job && i < HM_COUNT(ENDED); i++)
        if (strcmp(job->state, ENDED[i]) == 0) return false;
    return job;
}

hm_status hm_queue_submit(hm_arena *arena, hm_strings arguments, const char **id, hm_error *error) {
    hm_words words = {.arena = arena};
    hm_words_add_all(&words, (const char *const[]){"sbatch", "--parsable"}, 2);
    hm_words_add_all(&words, arguments.items, arguments.count);
    /* A new job inherits the environment, where those of the job that submits it would pass for its own. */
    static const char *const JOBS_OWN[] = {"SLURM_", "SLURMD_", "SRUN_", "PMI_", "PMIX_", NULL};
    static const char *const USERS_OWN[] = {"SLURM_CONF", "SLURM_MPI_TYPE=", NULL};
    char *const *environment = getenv("SLURM_JOB_ID") ? hm_environment_without(arena, JOBS_OWN, USERS_OWN) : NULL;
    const char *answer = NULL;
    HM_TRY(hm_arena_check(arena, error));
    HM_TRY(hm_process_ask(arena, words.items, environment, &answer, error));
    const char *last_line = strrchr(answer, '\n') ? strrchr(answer, '\n') + 1 : answer; /* sites add banners */
    *id = hm_format(arena, "%.*s", (int)strspn(last_line, "0123456789"), last_line);
    return **id ? HM_OK : hm_fail(error, HM_FAILED, "sbatch gave no job id, but said: %s", answer);
}
