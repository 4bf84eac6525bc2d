/* A library for LD_PRELOAD that injects a fault at an exact system call. It touches only paths in FAULT_FOLDER.
 *
 *   FAULT_LOG       a file that gets a line for each call: "CALL PATH", or "!CALL PATH" where the fault strikes
 *   FAULT_AT        the fault strikes at this call, counting from 1,
 *   FAULT_CALL        among those of one kind: create, write, fsync, close, rename, mkdir, truncate or unlink,
 *   FAULT_PATH        and among those whose path holds this text
 *   FAULT_PARTIAL   a write first gets half of its bytes through
 *   FAULT_SIGNALS   the process gets these signals, such as "15 15", before the call
 *   FAULT_ERRNO     the call fails; after ENOSPC so does every later one but unlink
 *   FAULT_LOCKS     file locks are "granted" to all, hold within one "node" only, or fail with this errno
 *   FAULT_NODE      a number that stands for the machine
 *
 * Only the main thread is watched, so that the lock's heartbeat does not shift the count. */
#undef _FILE_OFFSET_BITS /* both the plain and the 64-bit names are defined here */
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))
#define ALSO_AS_64(name) extern __typeof__(name##64) name##64 __attribute__((alias(#name)))

static const char *setting(const char *name) {
    const char *text = getenv(name);
    return text ? text : "";
}

static int number(const char *name) { return (int)strtol(setting(name), NULL, 10); }

/* The path from the watched folder on, or NULL if it is elsewhere. Good until the next call. */
static const char *watched(const char *path) {
    static char whole[2 * PATH_MAX];
    char here[PATH_MAX] = "";
    const char *folder = setting("FAULT_FOLDER");
    if (!*folder || gettid() != getpid() || (*path != '/' && !getcwd(here, sizeof here))) return NULL;
    snprintf(whole, sizeof whole, "%s%s%s", here, *here ? "/" : "", path);
    const size_t length = strlen(folder);
    return strncmp(whole, folder, length) == 0 && whole[length] == '/' ? whole + length + 1 : NULL;
}

static const char *watched_file(int file) {
    char link[64], path[PATH_MAX] = "";
    const int cause = errno;
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    const bool named = readlink(link, path, sizeof path - 1) > 0 && *path == '/';
    errno = cause;
    return named ? watched(path) : NULL;
}

static void record(bool strikes, const char *call, const char *path) {
    const int cause = errno;
    const int log = REAL(open)(setting("FAULT_LOG"), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (log >= 0) {
        dprintf(log, "%s%s %s\n", strikes ? "!" : "", call, path);
        REAL(close)(log);
    }
    errno = cause;
}

static bool disk_is_full;

/* Counts a call. True if it is the chosen one. */
static bool is_chosen(const char *call, const char *path) {
    static int count;
    if (!path) return false;
    const bool counts = strstr(call, setting("FAULT_CALL")) && strstr(path, setting("FAULT_PATH"));
    const bool chosen = counts && ++count == number("FAULT_AT");
    record(chosen, call, path);
    return chosen;
}

/* True, with errno set, if the call is to fail. */
static bool strike(bool chosen, const char *path) {
    if (!path || (!chosen && !disk_is_full)) return false;
    char *rest = (char *)setting("FAULT_SIGNALS");
    while (chosen && *rest) raise((int)strtol(rest, &rest, 10));
    if (!number("FAULT_ERRNO")) return false;
    errno = number("FAULT_ERRNO");
    disk_is_full = errno == ENOSPC;
    return true;
}

static bool fails(const char *call, const char *path) { return strike(is_chosen(call, path), path); }

/* At the file's own position if the offset is negative. */
static ssize_t write_at(int file, const void *bytes, size_t size, off_t offset) {
    const char *path = watched_file(file);
    const bool chosen = is_chosen("write", path), partial = chosen && number("FAULT_PARTIAL") && size > 1;
    if (!partial && strike(chosen, path)) return -1;
    if (partial) size /= 2;
    const ssize_t written = offset < 0 ? REAL(write)(file, bytes, size) : REAL(pwrite)(file, bytes, size, offset);
    if (partial) strike(chosen, path);
    return written;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
ssize_t write(int file, const void *bytes, size_t size) { return write_at(file, bytes, size, -1); }

ssize_t pwrite(int file, const void *bytes, size_t size, off_t offset) { return write_at(file, bytes, size, offset); }
ALSO_AS_64(pwrite);

int open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return (flags & O_CREAT) && fails("create", watched(path)) ? -1 : REAL(open)(path, flags, mode);
}
ALSO_AS_64(open);

/* The file is closed even so, as on Linux. Closing a file that was only read reports nothing. */
int close(int file) {
    const int cause = errno;
    const bool writes = (REAL(fcntl)(file, F_GETFL) & O_ACCMODE) != O_RDONLY;
    errno = cause;
    if (!writes || !fails("close", watched_file(file))) return REAL(close)(file);
    REAL(close)(file);
    errno = number("FAULT_ERRNO");
    return -1;
}

int fsync(int file) { return fails("fsync", watched_file(file)) ? -1 : REAL(fsync)(file); }

int ftruncate(int file, off_t size) { return fails("truncate", watched_file(file)) ? -1 : REAL(ftruncate)(file, size); }
ALSO_AS_64(ftruncate);

int rename(const char *from, const char *to) { return fails("rename", watched(to)) ? -1 : REAL(rename)(from, to); }

int mkdir(const char *path, mode_t mode) { return fails("mkdir", watched(path)) ? -1 : REAL(mkdir)(path, mode); }

int unlink(const char *path) {
    const char *inside = watched(path);
    return is_chosen("unlink", inside) && strike(true, inside) ? -1 : REAL(unlink)(path);
}

/* stdio makes its system calls where they cannot be intercepted, so a stream that writes is rebuilt on those above. */
static int file_of(const void *cookie) { return *(const int *)cookie; }

static ssize_t stream_read(void *cookie, char *bytes, size_t size) { return read(file_of(cookie), bytes, size); }

static ssize_t stream_write(void *cookie, const char *bytes, size_t size) {
    size_t done = 0;
    for (ssize_t count = 0; done < size && (count = write(file_of(cookie), bytes + done, size - done)) > 0;)
        done += (size_t)count;
    return (ssize_t)done;
}

static int stream_seek(void *cookie, off64_t *offset, int whence) {
    *offset = lseek(file_of(cookie), *offset, whence);
    return *offset < 0 ? -1 : 0;
}

static int stream_close(void *cookie) {
    const int file = file_of(cookie);
    free(cookie);
    return close(file);
}

FILE *fopen(const char *path, const char *mode) {
    if (*mode == 'r' || !watched(path)) return REAL(fopen)(path, mode);
    const int flags = (strchr(mode, '+') ? O_RDWR : O_WRONLY) | (*mode == 'a' ? O_APPEND : O_TRUNC);
    const int file = open(path, flags | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0) return NULL;
    int *cookie = malloc(sizeof *cookie);
    if (!cookie) abort();
    *cookie = file;
    FILE *stream =
        fopencookie(cookie, mode, (cookie_io_functions_t){stream_read, stream_write, stream_seek, stream_close});
    if (!stream) abort();
    stream->_fileno = file; /* for fileno() */
    return stream;
}
ALSO_AS_64(fopen);

int fcntl(int file, int command, ...) {
    va_list rest;
    va_start(rest, command);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    const char *locks = setting("FAULT_LOCKS");
    if ((command != F_OFD_SETLK && command != F_OFD_GETLK) || !*locks || !watched_file(file))
        return REAL(fcntl)(file, command, argument);
    struct flock *lock = argument;
    if (strcmp(locks, "node") == 0) { /* each node has a byte of its own */
        lock->l_start = number("FAULT_NODE");
        lock->l_len = 1;
        return REAL(fcntl)(file, command, lock);
    }
    if (strcmp(locks, "granted") == 0) {
        if (command == F_OFD_GETLK) lock->l_type = F_UNLCK;
        return 0;
    }
    errno = number("FAULT_LOCKS");
    return -1;
}
ALSO_AS_64(fcntl);

int gethostname(char *name, size_t size) {
    if (!number("FAULT_NODE")) return REAL(gethostname)(name, size);
    snprintf(name, size, "node%d", number("FAULT_NODE"));
    return 0;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
