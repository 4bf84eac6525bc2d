/* The first look at any file that is to be read, so that every format gives the same messages. */
#pragma once
#include <stdint.h>

#include "base/arena.h"
#include <harmonium/string_list.h>

/* HM_BAD_INPUT unless `path` is a regular file that may be read and is not empty. Never blocks, as opening a pipe does.
 */
HM_MUST_CHECK hm_status hm_input_file_size(const char *path, int64_t *bytes, hm_error *error);

/* For a message: "the file has x, y", or with no keys "the file has no KIND". */
const char *hm_list_of_keys(hm_arena *arena, hm_strings keys, const char *kind);
