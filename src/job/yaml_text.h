/* Between YAML text and trees of nodes. */
#pragma once
#include "job/node.h"

enum {
    HM_YAML_MAX_BYTES = 1 << 20,
    HM_YAML_MAX_DEPTH = 64,
    HM_YAML_MAX_NODES = 100000, /* values, with aliases expanded */
    HM_YAML_MAX_TEXT = 4096,    /* bytes in one key or scalar */
};

#define HM_HINT_COLON "; put a space after the colon, as in \"epochs: 5\""
#define HM_HINT_BACKSLASH "; a backslash is an escape inside double quotes, so use single quotes"

/* Reads one document, with aliases and merge keys expanded. Each node's place is its line and column in `origin`. */
HM_MUST_CHECK hm_status hm_yaml_read(hm_arena *arena, const char *text, size_t size, hm_place origin, hm_node **root,
                                     hm_error *error);
/* The same for a short value, all of whose nodes get `place` as it is. */
HM_MUST_CHECK hm_status hm_yaml_read_value(hm_arena *arena, const char *text, hm_place place, hm_node **root,
                                           hm_error *error);

/* Writes a checked tree so that readers of YAML 1.1 and 1.2 agree on each value's type. */
HM_MUST_CHECK hm_status hm_yaml_write(hm_arena *arena, const hm_node *root, const char **text, hm_error *error);
