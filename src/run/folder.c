#include "run/folder.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"

static const char PREFIX[] = "update-";

hm_folder hm_folder_at(hm_arena *arena, const char *root) {
    int length = (int)strlen(root);
    while (length > 1 && root[length - 1] == '/') length--;
    root = hm_format(arena, "%.*s", length, root);
    return (hm_folder){
        .root = root,
        .job = hm_format(arena, "%s/job.yaml", root),
        .model = hm_format(arena, "%s/model.h5", root),
        .best = hm_format(arena, "%s/archive/best.h5", root),
        .metrics = hm_format(arena, "%s/metrics.jsonl", root),
        .state = hm_format(arena, "%s/state.json", root),
        .origin = hm_format(arena, "%s/origin.txt", root),
        .slurm = hm_format(arena, "%s/slurm", root),
        .lock = hm_format(arena, "%s/.lock", root),
        .checkpoints = hm_format(arena, "%s/checkpoints", root),
        .archive = hm_format(arena, "%s/archive", root),
        .evaluations = hm_format(arena, "%s/evaluations", root),
    };
}

bool hm_folder_is_run(const hm_folder *folder) {
    return hm_exists(folder->job) && (hm_exists(folder->lock) || hm_exists(folder->metrics)) &&
           (hm_is_folder(folder->checkpoints) || hm_exists(folder->model));
}

const char *hm_folder_around(hm_arena *arena, const char *file) {
    char path[PATH_MAX];
    if (!realpath(file, path)) return NULL;
    char *directory = dirname(path);
    if (hm_ends_with(directory, "/checkpoints") || hm_ends_with(directory, "/archive")) directory = dirname(directory);
    const hm_folder folder = hm_folder_at(arena, directory);
    return hm_folder_is_run(&folder) ? folder.root : NULL;
}

const char *hm_file_of_update(hm_arena *arena, const char *directory, int64_t update) {
    return hm_format(arena, "%s/%s%015" PRId64 ".h5", directory, PREFIX, update);
}

static int is_file_of_update(const struct dirent *entry) {
    const char *name = entry->d_name, *digits = name + strlen(PREFIX);
    return strncmp(name, PREFIX, strlen(PREFIX)) == 0 && strspn(digits, "0123456789") == 15 &&
           strcmp(digits + 15, ".h5") == 0;
}

hm_status hm_list_updates(hm_arena *arena, const char *directory, hm_updates *updates, hm_error *error) {
    struct dirent **entries = NULL;
    const int count = scandir(directory, &entries, is_file_of_update, alphasort);
    *updates = (hm_updates){0};
    if (count < 0)
        return errno == ENOENT ? HM_OK : hm_fail(error, HM_FAILED, "%s: cannot list: %s", directory, strerror(errno));
    int64_t *items = HM_NEW(arena, int64_t, count);
    for (int i = 0; i < count; i++) {
        if (items) items[i] = strtoll(entries[i]->d_name + strlen(PREFIX), NULL, 10);
        free(entries[i]);
    }
    free(entries);
    if (!items) return hm_out_of_memory(error);
    *updates = (hm_updates){items, count};
    return HM_OK;
}
