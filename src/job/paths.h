/* Paths as jobs write them: ${VAR} is a variable, $${ is a plain ${, and ~/ starts at ${HOME}. */
#pragma once
#include "base/arena.h"

/* The colon between FILE and KEY, or NULL: the first that follows a file's ending, such as ".h5", or a variable. */
const char *hm_path_key_colon(const char *source);

/* Makes `path` independent of the working folder. A relative one starts from `folder`, which is a real name. */
HM_MUST_CHECK hm_status hm_path_anchor(hm_arena *arena, const char *folder, const char *path, const char **anchored,
                                       hm_error *error);
