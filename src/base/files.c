#include "base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char DRAFT_SUFFIX[] = ".part";

/* Up to and including the last slash. */
static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

/* From errno. A wrong path is the user's to mend; anything else is the machine's failure. */
static hm_status cannot(const char *action, const char *path, hm_error *error) {
    if (errno == ENOENT || errno == ENOTDIR || errno == EACCES || errno == ENAMETOOLONG || errno == EROFS)
        return hm_fail(error, HM_BAD_INPUT, "%s: cannot %s: %s", path, action, strerror(errno));
    return hm_fail(error, HM_FAILED, "%s: cannot %s: %s", path, action, strerror(errno));
}

static bool sync_path(const char *path) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    const bool synced = fsync(file) == 0 || errno == EINVAL; /* some file systems cannot sync a folder */
    const int cause = errno;
    close(file);
    errno = cause;
    return synced;
}

hm_status hm_draft_begin(hm_draft *draft, const char *path, hm_error *error) {
    struct stat existing;
    draft->draft[0] = '\0';
    if (stat(path, &existing) == 0 && !S_ISREG(existing.st_mode))
        return hm_fail(error, HM_BAD_INPUT, "%s: cannot write: it is not a regular file", path);
    const int folder = folder_length(path);
    char name[PATH_MAX];
    if (snprintf(name, sizeof name, "%.*s.%s.%d%s", folder, path, path + folder, getpid(), DRAFT_SUFFIX) >= PATH_MAX)
        return hm_fail(error, HM_BAD_INPUT, "%.100s...: the path is too long", path);
    const int file = open(name, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (file < 0) return cannot("write", path, error);
    snprintf(draft->path, sizeof draft->path, "%s", path);
    memcpy(draft->draft, name, sizeof name);
    if (close(file) == 0) return HM_OK;
    const hm_status status = cannot("write", path, error);
    hm_draft_discard(draft);
    return status;
}

hm_status hm_draft_publish(hm_draft *draft, hm_error *error) {
    char folder[PATH_MAX + 1];
    snprintf(folder, sizeof folder, "%.*s.", folder_length(draft->path), draft->path);
    if (!sync_path(draft->draft) || rename(draft->draft, draft->path) != 0) return cannot("write", draft->path, error);
    draft->draft[0] = '\0';
    return sync_path(folder) ? HM_OK : cannot("write", draft->path, error);
}

void hm_draft_discard(hm_draft *draft) {
    if (draft->draft[0]) unlink(draft->draft);
    draft->draft[0] = '\0';
}

/* `ending` is what follows the stem in a draft's name, such as ".h5.PID.part". */
static bool writer_is_gone(const char *ending) {
    const char *dot = strchr(ending + 1, '.');
    char program[64];
    snprintf(program, sizeof program, "/proc/%ld/exe", dot ? strtol(dot + 1, NULL, 10) : 0);
    return !hm_exists(program) && errno == ENOENT;
}

/* With a stem, only the abandoned drafts whose names start with it. */
static void sweep(const char *folder, const char *stem, size_t length) {
    DIR *listing = opendir(folder);
    if (!listing) return;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        const char *name = entry->d_name;
        if (name[0] != '.' || !hm_ends_with(name, DRAFT_SUFFIX)) continue;
        if (!stem || (strncmp(name + 1, stem, length + 1) == 0 && writer_is_gone(name + 1 + length)))
            unlinkat(dirfd(listing), name, 0);
    }
    closedir(listing);
}

void hm_drafts_sweep(const char *folder) { sweep(folder, NULL, 0); }

void hm_drafts_sweep_like(const char *path) {
    char folder[PATH_MAX];
    const int length = folder_length(path);
    const char *name = path + length, *ending = strrchr(name, '.');
    if (ending && snprintf(folder, sizeof folder, "%.*s.", length, path) < PATH_MAX)
        sweep(folder, name, (size_t)(ending - name));
}

bool hm_file_holds(const char *path, const char *text) {
    FILE *file = fopen(path, "re");
    if (!file) return false;
    while (*text && getc(file) == (unsigned char)*text) text++;
    const bool same = !*text && getc(file) == EOF && !ferror(file);
    fclose(file);
    return same;
}

hm_status hm_write_text(const char *path, const char *text, hm_error *error) {
    if (hm_file_holds(path, text)) return HM_OK;
    hm_draft draft;
    HM_TRY(hm_draft_begin(&draft, path, error));
    FILE *file = fopen(draft.draft, "we");
    bool written = file && fputs(text, file) >= 0;
    if (file && fclose(file) != 0) written = false;
    const hm_status status = written ? hm_draft_publish(&draft, error) : cannot("write", path, error);
    hm_draft_discard(&draft);
    return status;
}

hm_status hm_make_folder(const char *path, hm_error *error) {
    char part[PATH_MAX];
    if (snprintf(part, sizeof part, "%s/", path) >= PATH_MAX)
        return hm_fail(error, HM_BAD_INPUT, "%.100s...: the path is too long", path);
    for (char *slash = strchr(part + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (!hm_exists(part) && mkdir(part, 0777) != 0 && errno != EEXIST)
            return cannot("make the folder", path, error);
        *slash = '/';
    }
    return hm_is_folder(path) ? HM_OK : hm_fail(error, HM_BAD_INPUT, "%s: exists, and is not a folder", path);
}

hm_status hm_absolute_path(hm_arena *arena, const char *path, const char **absolute, hm_error *error) {
    char here[PATH_MAX] = "";
    if (*path != '/' && !getcwd(here, sizeof here)) return cannot("find the working folder", path, error);
    while (strncmp(path, "./", 2) == 0) path += 2;
    if (strcmp(path, ".") == 0) path = "";
    *absolute = hm_format(arena, "%s%s%s", here, *here && *path ? "/" : "", path);
    for (char *end = (char *)*absolute + strlen(*absolute); end > *absolute + 1 && end[-1] == '/';) *--end = '\0';
    return hm_arena_check(arena, error);
}

bool hm_exists(const char *path) { return access(path, F_OK) == 0; }

bool hm_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool hm_ends_with(const char *text, const char *suffix) {
    const size_t length = strlen(text), wanted = strlen(suffix);
    return length >= wanted && strcasecmp(text + length - wanted, suffix) == 0;
}
