/* The files that reading a path would open, found without parsing any data. */
#pragma once
#include "base/word_list.h"

/* Adds the path, the members of a folder, glob, pattern or list, and the other file of each NIfTI pair. What is missing
 * or cannot be read adds no more than its own name. */
void hm_add_files_behind(hm_words *files, const char *path);
