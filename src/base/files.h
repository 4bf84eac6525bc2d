/* Files that appear whole or not at all. */
#pragma once
#include <limits.h>
#include <stdbool.h>

#include "base/arena.h"

/* A file is written under the name `draft`, ".NAME.PID.part" in its own folder, and then published. */
typedef struct {
    char path[PATH_MAX], draft[PATH_MAX];
} hm_draft;

/* Creates the empty draft. HM_BAD_INPUT if `path` is too long or is not a regular file, or its folder is missing. */
HM_MUST_CHECK hm_status hm_draft_begin(hm_draft *draft, const char *path, hm_error *error);
/* Syncs the closed draft, renames it to its path, and syncs the folder. */
HM_MUST_CHECK hm_status hm_draft_publish(hm_draft *draft, hm_error *error);
/* Removes the draft. Does nothing to one that is zeroed or published. */
void hm_draft_discard(hm_draft *draft);
/* Removes the drafts that killed writers left in a folder. The caller must be that folder's only writer. */
void hm_drafts_sweep(const char *folder);
/* For a folder with several writers: removes the drafts of this file, and of those that differ from it only in their
 * ending, unless their writer still runs on this machine. */
void hm_drafts_sweep_like(const char *path);

/* Writes a whole text file through a draft, unless it holds that text already. */
HM_MUST_CHECK hm_status hm_write_text(const char *path, const char *text, hm_error *error);
/* Creates a folder and its parents, if they are missing. */
HM_MUST_CHECK hm_status hm_make_folder(const char *path, hm_error *error);
/* The file need not exist. */
HM_MUST_CHECK hm_status hm_absolute_path(hm_arena *arena, const char *path, const char **absolute, hm_error *error);
/* Whether it holds exactly this text. */
bool hm_file_holds(const char *path, const char *text);
bool hm_exists(const char *path);
bool hm_is_folder(const char *path);
/* Ignores letter case. */
bool hm_ends_with(const char *text, const char *suffix);
