#include "slurm/ticket.h"

#include <dirent.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/files.h"
#include "report/json.h"
#include "run/folder.h"

const char *hm_ticket_path(hm_arena *arena, const char *run, const char *work) {
    return hm_format(arena, "%s/%s.json", hm_folder_at(arena, run).slurm, work);
}

static const char *text_in(hm_arena *arena, const json_t *object, const char *key) {
    return hm_format(arena, "%s", hm_json_get_text(object, key));
}

hm_ticket hm_ticket_read(hm_arena *arena, const char *path) {
    json_t *saved = json_load_file(path, 0, NULL);
    const hm_ticket ticket = {text_in(arena, saved, "job"), text_in(arena, saved, "logs"),
                              text_in(arena, saved, "progress"), (int)hm_json_get_integer(saved, "stalls"),
                              text_in(arena, saved, "outcome")};
    json_decref(saved);
    return ticket;
}

hm_status hm_ticket_write(hm_arena *arena, const char *path, const hm_ticket *ticket, hm_error *error) {
    HM_TRY(hm_make_folder(hm_format(arena, "%.*s", (int)(strrchr(path, '/') - path), path), error));
    return hm_json_write(path,
                         json_pack("{ss so ss si so}", "job", ticket->job, "logs", hm_json_path(ticket->logs),
                                   "progress", ticket->progress, "stalls", ticket->stalls, "outcome",
                                   hm_json_path(ticket->outcome)),
                         error);
}

/* A sum, since a directory lists its files in no fixed order. Drafts, whose names start with a dot, do not count. */
static uint64_t mark_of(const char *directory) {
    DIR *listing = opendir(directory);
    if (!listing) return 0;
    uint64_t mark = 0;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        struct stat file;
        if (entry->d_name[0] != '.' && fstatat(dirfd(listing), entry->d_name, &file, 0) == 0)
            mark += XXH3_64bits_withSeed(entry->d_name, strlen(entry->d_name), (uint64_t)file.st_mtime);
    }
    closedir(listing);
    return mark;
}

const char *hm_progress_mark(hm_arena *arena, hm_strings runs) {
    uint64_t mark = 0;
    for (int i = 0; i < runs.count; i++) {
        const hm_folder folder = hm_folder_at(arena, runs.items[i]);
        mark += mark_of(folder.checkpoints) + mark_of(folder.evaluations) + hm_exists(folder.model);
    }
    return hm_format(arena, "%016" PRIx64, mark);
}
