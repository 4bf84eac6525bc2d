/* The files that a folder, a glob, a pattern with {id} or a list of paths stands for. */
#pragma once
#include "base/arena.h"
#include <harmonium/string_list.h>

typedef struct {
    hm_strings paths; /* at least one; in a list's own order, or else by their bytes */
    hm_strings ids;   /* what {id} matched in each, with none twice; empty without {id} */
    const char *glob; /* that found them, if it has no {id} */
} hm_file_set;

/* By name, so that a folder may also hold notes, and a damaged picture is not passed over. */
bool hm_is_picture_or_volume(const char *path);
/* Whether the path is a folder, a glob or a pattern. The name of a file that exists is none of these. */
bool hm_names_several_files(const char *path);
/* After a failure, `files` has those that were found. */
HM_MUST_CHECK hm_status hm_find_files(hm_arena *arena, const char *path, hm_file_set *files, hm_error *error);

/* Whether `text`, the start of the file `path`, looks like a list of paths, one to a line. */
bool hm_is_list_of_files(const char *path, const char *text);
/* Relative paths start from the list's folder. */
HM_MUST_CHECK hm_status hm_read_list_of_files(hm_arena *arena, const char *path, hm_file_set *files, hm_error *error);

/* The other file of a pair, gzipped or not. NULL if the path lacks the ending `from`, or there is no such file. */
const char *hm_partner_file(hm_arena *arena, const char *path, const char *from, const char *to);

/* What {id} or a glob's wildcards matched, or else the names without folder and ending. Empty if two are the same. */
hm_strings hm_ids_of_files(hm_arena *arena, const hm_file_set *files);
