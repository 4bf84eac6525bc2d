#include "slurm/requeue.h"

#include <stdlib.h>
#include <string.h>

#include "base/process.h"
#include "base/shape.h"
#include "base/strings.h"
#include "base/word_list.h"

static hm_sequel because(const char **reason, const char *text, hm_sequel sequel) {
    *reason = text;
    return sequel;
}

/* A job that SLURM is ending shows as COMPLETING, whatever the cause. Requeueing would bring a cancelled one back, so
 * only a known cause allows it. The exit status then says nothing: mpirun exits 1 on SIGTERM. */
hm_sequel hm_choose_sequel(int exit_status, const hm_queued *job, int restarts, const char **reason) {
    if (job->restarts > restarts) return because(reason, "SLURM has requeued the job", HM_ALREADY_QUEUED_AGAIN);
    if (exit_status == HM_BAD_INPUT) return because(reason, "the job or its data is wrong", HM_LET_IT_END);
    if (hm_is(job->state, "RUNNING")) {
        if (exit_status == HM_FAILED) return because(reason, "the command failed", HM_LET_IT_END);
        return because(reason, exit_status == HM_STOPPED ? "there is more to do" : "a rank was lost", HM_QUEUE_AGAIN);
    }
    if (hm_is(job->reason, "TimeLimit")) return because(reason, "the time limit struck", HM_QUEUE_AGAIN);
    if (hm_is(job->reason, "NodeDown")) return because(reason, "a node failed", HM_QUEUE_AGAIN);
    if (job->preempted) return because(reason, "the job was preempted", HM_QUEUE_AGAIN);
    return because(reason, "the job was cancelled", HM_LET_IT_END);
}

static hm_status submit_again(hm_arena *arena, const hm_launch_request *request, const hm_queued *job,
                              const char **successor, hm_error *error) {
    /* These may have been on sbatch's command line, and so be missing from the script. */
    static const char *const INHERITED[][2] = {
        {"job-name", "SLURM_JOB_NAME"},
        {"partition", "SLURM_JOB_PARTITION"},
        {"account", "SLURM_JOB_ACCOUNT"},
        {"qos", "SLURM_JOB_QOS"},
        {"nodes", "SLURM_JOB_NUM_NODES"},
        {"ntasks", "SLURM_NTASKS"},
        {"array", "SLURM_ARRAY_TASK_ID"},
        {"cpus-per-task", "SLURM_CPUS_PER_TASK"},
        {"ntasks-per-node", "SLURM_NTASKS_PER_NODE"},
    };
    hm_words words = {.arena = arena};
    for (size_t i = 0; i < HM_COUNT(INHERITED); i++)
        if (getenv(INHERITED[i][1]))
            hm_words_add(&words, hm_format(arena, "--%s=%s", INHERITED[i][0], getenv(INHERITED[i][1])));
    hm_words_add(&words, hm_format(arena, "--time=%s", job->time_limit));
    hm_words_add(&words, hm_format(arena, "--chdir=%s", job->working_folder));
    hm_words_add(&words, hm_format(arena, "--dependency=afterany:%s", job->id));
    hm_words_add(&words, request->script);
    hm_words_add_all(&words, request->words.items + 1, request->words.count - 1);
    HM_TRY(hm_queue_submit(arena, (hm_strings){words.items, words.count}, successor, error));
    const char *task = getenv("SLURM_ARRAY_TASK_ID");
    if (task) *successor = hm_format(arena, "%s_%s", *successor, task);
    return HM_OK;
}

hm_status hm_queue_again(hm_arena *arena, const hm_launch_request *request, const hm_queued *job,
                         const char **successor, hm_error *error) {
    const char *said = NULL;
    *successor = job->id;
    if (hm_process_ask(arena, (const char *const[]){"scontrol", "requeue", job->id, NULL}, NULL, &said, error) == HM_OK)
        return HM_OK;
    /* Requeueing signals this job's processes, and scontrol may be among them. */
    hm_queue now;
    hm_error ignored;
    if (hm_queue_read(arena, job->id, &now, &ignored) == HM_OK && now.count && now.jobs[0].restarts > job->restarts)
        return HM_OK;
    if (request->script) return submit_again(arena, request, job, successor, error);
    hm_error_prefix(error, "cannot requeue, and there is no --script to submit again");
    return HM_FAILED;
}
