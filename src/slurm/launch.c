/* What a batch script runs: it starts the ranks, waits for them, and queues the job again while there is more to do. */
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/process.h"
#include "base/word_list.h"
#include "run/folder.h"
#include "run/plan.h"
#include "run/squeue.h"
#include "slurm/requeue.h"
#include "slurm/ticket.h"

enum { MOST_STALLS = 3, QUERY_TRIES = 3, POLL_MICROSECONDS = 100000, SECONDS_BETWEEN_QUERIES = 3 };
enum { STILL_RUNNING = -1 }; /* in place of an exit status */

typedef struct {
    hm_arena arena;
    hm_context context;
    const hm_launch_request *request;
    const char *job;
    hm_words runs; /* the folders where progress is saved */
    const char *ticket_path;
    hm_ticket ticket;
    bool ticket_is_saved;
} attempt;

static int number_in(const char *variable, int otherwise) {
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

static hm_status find_runs(attempt *self, hm_error *error) {
    const hm_launch_request *request = self->request;
    hm_arena *arena = &self->arena;
    if (request->job) {
        hm_training_plan plan = {0};
        const bool resumes = strcmp(request->words.items[0], "resume") == 0;
        const hm_status status =
            resumes ? hm_plan_read_run(&plan, request->job, error) : hm_plan_read_job(&plan, request->job, error);
        if (status == HM_OK) hm_words_add(&self->runs, hm_format(arena, "%s", plan.output));
        hm_training_plan_free(&plan);
        HM_TRY(status);
    }
    for (int i = 0; i < request->runs.count; i++) {
        const char *run = request->runs.items[i];
        if (!hm_is_folder(run)) run = hm_folder_around(arena, run);
        if (run) hm_words_add(&self->runs, run);
    }
    return hm_arena_check(arena, error);
}

static const char *progress_now(attempt *self) {
    return hm_progress_mark(&self->arena, (hm_strings){self->runs.items, self->runs.count});
}

static void save_ticket(attempt *self) {
    hm_error fault;
    self->ticket_is_saved = hm_ticket_write(&self->arena, self->ticket_path, &self->ticket, &fault) == HM_OK;
    if (!self->ticket_is_saved) hm_note(&self->context, "%s", fault.message);
}

/* Stalls are counted when an attempt begins, since the one before may have died without a word. */
static hm_status begin_attempt(attempt *self, hm_error *error) {
    hm_arena *arena = &self->arena;
    const hm_strings words = self->request->words;
    uint64_t hash = 0;
    for (int i = 0; i < words.count; i++) hash = XXH3_64bits_withSeed(words.items[i], strlen(words.items[i]), hash);
    const char *work = self->request->job ? "train" : hm_format(arena, "%s-%016" PRIx64, words.items[0], hash);
    self->ticket_path = hm_ticket_path(arena, self->runs.items[0], work);
    const hm_ticket last = hm_ticket_read(arena, self->ticket_path);
    const bool follows = strcmp(last.job, self->job) == 0;
    self->ticket = (hm_ticket){self->job, follows ? last.logs : "", progress_now(self), 0, ""};
    if (follows && strcmp(last.progress, self->ticket.progress) == 0) self->ticket.stalls = last.stalls + 1;
    if (self->ticket.stalls >= MOST_STALLS) self->ticket.outcome = "too many attempts in a row saved no progress";
    save_ticket(self);
    return *self->ticket.outcome ? hm_fail(error, HM_FAILED, "giving up: %s", self->ticket.outcome) : HM_OK;
}

/* srun does not inherit the job's CPUs for each task in every version, nor does the srun inside mpirun. */
static hm_status launcher_words(attempt *self, hm_words *words, hm_error *error) {
    const char *launcher = self->request->launcher ? self->request->launcher : "srun";
    const char *cpus = getenv("SLURM_CPUS_PER_TASK");
    const int tasks = number_in("SLURM_NTASKS", number_in("SLURM_JOB_NUM_NODES", 1));
    if (cpus) setenv("SRUN_CPUS_PER_TASK", cpus, 1);
    if (cpus) setenv("OMP_NUM_THREADS", cpus, 0);
    if (strcmp(launcher, "mpirun") == 0) {
        const char *count = hm_format(&self->arena, "%d", tasks);
        hm_words_add_all(words, (const char *const[]){"mpirun", "--bind-to", "none", "-n", count}, 5);
        return HM_OK;
    }
    if (strcmp(launcher, "srun") != 0)
        return hm_fail(error, HM_BAD_INPUT, "the launcher is srun or mpirun, not \"%s\"", launcher);
    /* Without the first, ranks wait for ever on one that died; without the second, Open MPI cannot start. */
    hm_words_add_all(words, (const char *const[]){"srun", "--kill-on-bad-exit=1"}, 2);
    if (!getenv("SLURM_MPI_TYPE") && tasks > 1) hm_words_add(words, "--mpi=pmix");
    return HM_OK;
}

static hm_status read_own_job(attempt *self, const hm_queued **job, hm_error *error) {
    for (int tries = 1;; tries++, sleep(1)) {
        hm_queue queue = {0};
        const hm_status status = hm_queue_read(&self->arena, self->job, &queue, error);
        *job = hm_queue_find(&queue, self->job);
        if (*job) return HM_OK;
        if (tries < QUERY_TRIES) continue;
        return status == HM_OK ? hm_fail(error, HM_FAILED, "squeue does not list job %s", self->job) : status;
    }
}

static hm_status queue_again(attempt *self, const hm_queued *job, hm_error *error) {
    const char *successor = NULL;
    const hm_status status = hm_queue_again(&self->arena, self->request, job, &successor, error);
    if (status != HM_OK) {
        self->ticket.outcome = hm_format(&self->arena, "it could not be queued again: %s", error->message);
        save_ticket(self);
    } else if (strcmp(successor, self->job) != 0) {
        self->ticket.job = successor;
        save_ticket(self);
        hm_note(&self->context, "the job cannot be requeued, so it goes on as job %s", successor);
    }
    return status;
}

static hm_status follow_up(attempt *self, const hm_queued *job, int exit_status, hm_error *error) {
    hm_arena *arena = &self->arena;
    const char *reason = NULL;
    hm_sequel sequel = hm_choose_sequel(exit_status, job, number_in("SLURM_RESTART_COUNT", 0), &reason);
    const bool ended = exit_status != STILL_RUNNING, stalled = strcmp(progress_now(self), self->ticket.progress) == 0;
    const bool last_chance = (ended && self->ticket.stalls + 1 >= MOST_STALLS) || !self->ticket_is_saved;
    if (sequel == HM_QUEUE_AGAIN && stalled && last_chance) {
        sequel = HM_LET_IT_END;
        reason = hm_format(arena, "%s, and too many attempts in a row saved no progress", reason);
    }
    hm_note(&self->context, "%s: %s%s", ended ? hm_format(arena, "exit status %d", exit_status) : "still stopping",
            reason,
            sequel == HM_QUEUE_AGAIN  ? "; queueing again"
            : sequel == HM_LET_IT_END ? "; not queueing again"
                                      : "");
    if (sequel == HM_LET_IT_END) {
        self->ticket.outcome = reason;
        save_ticket(self);
    }
    return sequel == HM_QUEUE_AGAIN ? queue_again(self, job, error) : HM_OK;
}

/* Once SLURM is ending the job, it will kill this process along with any rank that hangs or saves slowly.
 * So what comes next cannot wait for them. Returns whether that is settled. */
static bool follow_up_early(attempt *self) {
    const hm_queued *job = NULL;
    hm_error fault;
    if (read_own_job(self, &job, &fault) != HM_OK || strcmp(job->state, "COMPLETING") != 0) return false;
    if (follow_up(self, job, STILL_RUNNING, &fault) != HM_OK) hm_note(&self->context, "%s", fault.message);
    return true;
}

/* Either launcher passes SIGUSR1 on to the ranks, whereas on SIGTERM it would kill them before they had saved. */
static int wait_for_ranks(attempt *self, pid_t launcher, bool *settled) {
    int ended = 0;
    for (double next_query = 0; waitpid(launcher, &ended, WNOHANG) == 0; usleep(POLL_MICROSECONDS)) {
        if (!self->runs.count || !hm_wants_to_stop(&self->context) || hm_now() < next_query) continue;
        if (next_query == 0)
            kill(launcher, SIGUSR1);
        else if (!*settled)
            *settled = follow_up_early(self);
        next_query = hm_now() + SECONDS_BETWEEN_QUERIES;
    }
    return hm_process_status(ended);
}

static hm_status run_ranks(attempt *self, hm_words *words, int *exit_status, hm_error *error) {
    const hm_launch_request *request = self->request;
    hm_words_add(words, request->program);
    hm_words_add_all(words, request->words.items, request->words.count);
    pid_t launcher = 0;
    HM_TRY(hm_arena_check(&self->arena, error));
    HM_TRY(hm_process_start(words->items, &launcher, error));
    bool settled = !self->runs.count || (request->job && request->job->stop_after);
    *exit_status = wait_for_ranks(self, launcher, &settled);
    if (*exit_status == 0 && self->runs.count && !request->job) unlink(self->ticket_path);
    if (*exit_status == 0 || settled) return HM_OK;
    const hm_queued *job = NULL;
    HM_TRY(read_own_job(self, &job, error));
    return follow_up(self, job, *exit_status, error);
}

static hm_status launch(attempt *self, int *exit_status, hm_error *error) {
    hm_words words = {.arena = &self->arena};
    self->job = hm_own_slurm_job(&self->arena);
    if (!self->job)
        return hm_fail(error, HM_BAD_INPUT, "launch belongs in a SLURM batch script; try `harmonium submit`");
    HM_TRY(launcher_words(self, &words, error));
    HM_TRY(find_runs(self, error));
    if (self->runs.count) HM_TRY(begin_attempt(self, error));
    return run_ranks(self, &words, exit_status, error);
}

hm_status hm_launch(const hm_listener *listener, const hm_launch_request *request, int *exit_status, hm_error *error) {
    attempt self = {.context = hm_context_for_rehearsal(listener), .request = request};
    self.runs.arena = &self.arena;
    const hm_status status = launch(&self, exit_status, error);
    hm_arena_free(&self.arena);
    return status;
}
