/* What a batch script runs: it starts the ranks, waits for them, and queues the job again while there is more to do. */
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/files.h"
#include "base/process.h"
#include "base/word_list.h"
#include "run/deadline.h"
#include "run/folder.h"
#include "run/plan.h"
#include "slurm/requeue.h"
#include "slurm/ticket.h"

enum { MOST_STALLS = 3, QUERY_TRIES = 3, POLL_MICROSECONDS = 100000 };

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

/* Either launcher passes SIGUSR1 on to the ranks, whereas on SIGTERM it would kill them before they had saved. */
static hm_status run_ranks(attempt *self, hm_words *words, int *exit_status, hm_error *error) {
    hm_words_add(words, self->request->program);
    hm_words_add_all(words, self->request->words.items, self->request->words.count);
    pid_t launcher = 0;
    int ended = 0;
    HM_TRY(hm_arena_check(&self->arena, error));
    HM_TRY(hm_process_start(words->items, &launcher, error));
    for (bool told = !self->runs.count; waitpid(launcher, &ended, WNOHANG) == 0; usleep(POLL_MICROSECONDS)) {
        if (told || !hm_wants_to_stop(&self->context)) continue;
        kill(launcher, SIGUSR1);
        told = true;
    }
    *exit_status = hm_process_status(ended);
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

static hm_status follow_up(attempt *self, int exit_status, hm_error *error) {
    const hm_queued *job = NULL;
    const char *reason = NULL, *successor = NULL;
    HM_TRY(read_own_job(self, &job, error));
    hm_sequel sequel = hm_choose_sequel(exit_status, job, number_in("SLURM_RESTART_COUNT", 0), &reason);
    const bool stalled = strcmp(progress_now(self), self->ticket.progress) == 0;
    if (sequel == HM_QUEUE_AGAIN && stalled && (self->ticket.stalls + 1 >= MOST_STALLS || !self->ticket_is_saved)) {
        sequel = HM_LET_IT_END;
        reason = hm_format(&self->arena, "%s, and too many attempts in a row saved no progress", reason);
    }
    hm_note(&self->context, "exit status %d: %s%s", exit_status, reason,
            sequel == HM_QUEUE_AGAIN  ? "; queueing again"
            : sequel == HM_LET_IT_END ? "; not queueing again"
                                      : "");
    if (sequel == HM_LET_IT_END) self->ticket.outcome = reason;
    if (sequel == HM_QUEUE_AGAIN) HM_TRY(hm_queue_again(&self->arena, self->request, job, &successor, error));
    const bool moves = successor && strcmp(successor, self->job) != 0;
    if (moves) hm_note(&self->context, "the job cannot be requeued, so it goes on as job %s", successor);
    if (moves) self->ticket.job = successor;
    if (moves || sequel == HM_LET_IT_END) save_ticket(self);
    return HM_OK;
}

static hm_status launch(attempt *self, int *exit_status, hm_error *error) {
    hm_words words = {.arena = &self->arena};
    self->job = hm_own_slurm_job(&self->arena);
    if (!self->job)
        return hm_fail(error, HM_BAD_INPUT, "launch belongs in a SLURM batch script; try `harmonium submit`");
    HM_TRY(launcher_words(self, &words, error));
    HM_TRY(find_runs(self, error));
    if (self->runs.count) HM_TRY(begin_attempt(self, error));
    HM_TRY(run_ranks(self, &words, exit_status, error));
    const bool stops_on_purpose = self->request->job && self->request->job->stop_after;
    if (*exit_status == 0 && self->runs.count && !self->request->job) unlink(self->ticket_path);
    return *exit_status == 0 || !self->runs.count || stops_on_purpose ? HM_OK : follow_up(self, *exit_status, error);
}

hm_status hm_launch(const hm_listener *listener, const hm_launch_request *request, int *exit_status, hm_error *error) {
    attempt self = {.context = hm_context_for_rehearsal(listener), .request = request};
    self.runs.arena = &self.arena;
    const hm_status status = launch(&self, exit_status, error);
    hm_arena_free(&self.arena);
    return status;
}
