#include "run/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"

enum { BEAT_SECONDS = 2, LEASE_SECONDS = 20 };

/* The file's content, as text. It has one size, so rewriting it needs no room on the disk. */
typedef struct {
    char holder[128]; /* for people */
    char machine[128];
    char token[32];
    char beat[32];
} record;

struct hm_lock {
    char path[PATH_MAX];
    int file; /* kept open for its file lock */
    record mine;
    bool held, beating, ending;
    pthread_t heart;
    pthread_mutex_t mutex;
    pthread_cond_t wake;
};

/* Fills a field with a line, padded with spaces. */
#define SET_FIELD(field, ...) pad_line(field, sizeof(field), snprintf(field, sizeof(field), __VA_ARGS__))

static void pad_line(char *field, size_t size, int length) {
    if ((size_t)length < size) memset(field + length, ' ', size - (size_t)length);
    field[size - 1] = '\n';
}

static int text_length(const char *field, size_t size) {
    while (size > 0 && (field[size - 1] == ' ' || field[size - 1] == '\n')) size--;
    return (int)size;
}

static record record_of_this_process(void) {
    record mine;
    char host[HOST_NAME_MAX + 1] = "", boot[40] = "";
    unsigned long long token = 0;
    gethostname(host, sizeof host - 1);
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (file && fscanf(file, "%39s", boot) != 1) boot[0] = '\0';
    if (file) fclose(file);
    if (getrandom(&token, sizeof token, 0) < 0) token = (unsigned long long)(hm_now() * 1e9);
    const char *job = getenv("SLURM_JOB_ID");
    SET_FIELD(mine.holder, "process %d on %s%s%.20s", getpid(), host, job ? ", SLURM job " : "", job ? job : "");
    SET_FIELD(mine.machine, "%s %s", host, boot);
    SET_FIELD(mine.token, "%016llx", token);
    SET_FIELD(mine.beat, "0");
    return mine;
}

/* Each access opens the file anew, which is when a network file system fetches or publishes changes.
 * A file that is missing or holds no whole record reads as zeros. */
static bool read_record(const char *path, record *found) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t size = file < 0 ? (errno == ENOENT ? 0 : -1) : read(file, found, sizeof *found);
    const int cause = errno;
    if (file >= 0) close(file);
    if (size != sizeof *found) memset(found, 0, sizeof *found);
    errno = cause;
    return size >= 0;
}

static bool write_record(const char *path, const record *content) {
    const int file = open(path, O_WRONLY | O_CLOEXEC);
    if (file < 0) return false;
    errno = ENOSPC; /* the cause of a short write */
    const bool written = write(file, content, sizeof *content) == sizeof *content;
    const int cause = errno;
    if (close(file) != 0) return false;
    errno = cause;
    return written;
}

static bool same_holder(const record *a, const record *b) { return memcmp(a->token, b->token, sizeof a->token) == 0; }

static bool same_machine(const record *a, const record *b) {
    return memcmp(a->machine, b->machine, sizeof a->machine) == 0;
}

static hm_status cannot_lock(const hm_lock *lock, hm_error *error) {
    const hm_status status = errno == EACCES || errno == EROFS ? HM_BAD_INPUT : HM_FAILED;
    return hm_fail(error, status, "%s: cannot lock the run folder: %s", lock->path, strerror(errno));
}

static hm_status in_use(const hm_lock *lock, const record *other, hm_error *error) {
    const int length = other->holder[0] ? text_length(other->holder, sizeof other->holder) : 0;
    return hm_fail(error, HM_BAD_INPUT, "%s: another run is writing this folder%s%.*s", lock->path, length ? ": " : "",
                   length, other->holder);
}

static void *beat(void *argument) {
    hm_lock *lock = argument;
    pthread_mutex_lock(&lock->mutex);
    for (long long count = 1; !lock->ending; count++) {
        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_sec += BEAT_SECONDS;
        if (pthread_cond_clockwait(&lock->wake, &lock->mutex, CLOCK_MONOTONIC, &until) != ETIMEDOUT) continue;
        record found;
        SET_FIELD(lock->mine.beat, "%lld", count);
        if (read_record(lock->path, &found) && same_holder(&found, &lock->mine)) write_record(lock->path, &lock->mine);
    }
    pthread_mutex_unlock(&lock->mutex);
    return NULL;
}

/* Returns once the holder has left, or has not beaten for a whole lease. */
static hm_status outwait(const hm_context *context, const hm_lock *lock, const record *holder, hm_error *error) {
    hm_note(context, "%s names %.*s; waiting up to %d s to see whether that is alive", lock->path,
            text_length(holder->holder, sizeof holder->holder), holder->holder, LEASE_SECONDS);
    for (const double end = hm_now() + LEASE_SECONDS; hm_now() < end; usleep(250000)) {
        record found;
        if (!read_record(lock->path, &found)) return cannot_lock(lock, error);
        if (!found.token[0]) break;
        if (memcmp(&found, holder, sizeof found) != 0) return in_use(lock, &found, error);
    }
    return HM_OK;
}

static bool lock_file(int file, short type) { return fcntl(file, F_OFD_SETLK, &(struct flock){.l_type = type}) == 0; }

/* Some file systems grant every request, so a file lock counts only if a second one is refused. */
static bool excludes_others(const char *path) {
    const int second = open(path, O_RDONLY | O_CLOEXEC);
    const bool refused = second >= 0 && !lock_file(second, F_RDLCK);
    if (second >= 0) close(second);
    return refused;
}

static hm_status take(const hm_context *context, hm_lock *lock, hm_error *error) {
    lock->file = open(lock->path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (lock->file < 0) return cannot_lock(lock, error);
    const bool locked = lock_file(lock->file, F_WRLCK);
    const bool contended = !locked && (errno == EAGAIN || errno == EACCES);
    const bool granted = locked && excludes_others(lock->path);
    record found;
    if (!read_record(lock->path, &found)) return cannot_lock(lock, error);
    const bool named = found.token[0], local = same_machine(&found, &lock->mine);
    if (contended && local) return in_use(lock, &found, error);
    if (contended && !named) { /* a rival is about to write its name, unless a dead node left the file lock */
        sleep(BEAT_SECONDS);
        if (!read_record(lock->path, &found)) return cannot_lock(lock, error);
        if (found.token[0]) return in_use(lock, &found, error);
    }
    if (named && !(granted && local)) HM_TRY(outwait(context, lock, &found, error));
    if (!write_record(lock->path, &lock->mine)) return cannot_lock(lock, error);
    /* Of claimants that came at once with no file lock between them, the last to write wins. */
    usleep(granted && !getenv("SLURM_JOB_ID") ? 0 : 500000);
    if (!read_record(lock->path, &found)) return cannot_lock(lock, error);
    lock->held = same_holder(&found, &lock->mine);
    return lock->held ? HM_OK : in_use(lock, &found, error);
}

hm_status hm_lock_claim(const hm_context *context, const char *path, hm_lock **claimed, hm_error *error) {
    hm_lock *lock = *claimed = malloc(sizeof *lock);
    if (!lock) return hm_out_of_memory(error);
    *lock = (hm_lock){.file = -1,
                      .mine = record_of_this_process(),
                      .mutex = PTHREAD_MUTEX_INITIALIZER,
                      .wake = PTHREAD_COND_INITIALIZER};
    snprintf(lock->path, sizeof lock->path, "%s", path);
    HM_TRY(take(context, lock, error));
    errno = pthread_create(&lock->heart, NULL, beat, lock);
    lock->beating = errno == 0;
    return lock->beating ? HM_OK : cannot_lock(lock, error);
}

hm_status hm_lock_confirm(hm_lock *lock, hm_error *error) {
    record found;
    pthread_mutex_lock(&lock->mutex);
    const hm_status status = read_record(lock->path, &found) ? HM_OK : cannot_lock(lock, error);
    pthread_mutex_unlock(&lock->mutex);
    if (status != HM_OK || same_holder(&found, &lock->mine)) return status;
    return hm_fail(error, HM_FAILED,
                   "%s: the lock was removed or taken over by another run, so this one writes no more", lock->path);
}

bool hm_lock_seems_held(const char *path) {
    record found;
    struct stat file;
    if (!read_record(path, &found) || !found.token[0] || stat(path, &file) != 0) return false;
    const record mine = record_of_this_process();
    struct flock probe = {.l_type = F_WRLCK};
    const int opened = open(path, O_RDONLY | O_CLOEXEC);
    const bool unlocked = opened >= 0 && fcntl(opened, F_OFD_GETLK, &probe) == 0 && probe.l_type == F_UNLCK;
    if (opened >= 0) close(opened);
    return !(unlocked && same_machine(&found, &mine)) && time(NULL) - file.st_mtime < LEASE_SECONDS;
}

void hm_lock_release(hm_lock *lock) {
    if (!lock) return;
    pthread_mutex_lock(&lock->mutex);
    lock->ending = true;
    pthread_cond_signal(&lock->wake);
    pthread_mutex_unlock(&lock->mutex);
    if (lock->beating) pthread_join(lock->heart, NULL);
    hm_error ignored;
    /* The file stays, since it also marks the folder as a run's. */
    if (lock->held && hm_lock_confirm(lock, &ignored) == HM_OK && ftruncate(lock->file, 0) != 0)
        write_record(lock->path, &(record){0});
    if (lock->file >= 0) close(lock->file);
    free(lock);
}
