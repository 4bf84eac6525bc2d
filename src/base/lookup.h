#pragma once
#include <string.h>

/* The entry of this name in a table: a list of pointers, ending with NULL, to structs whose first member is their name.
 * NULL if there is none. */
#define HM_LOOK_UP(table, name) ((__typeof__(*(table)))hm_look_up((const void *const *)(table), name))

static inline const void *hm_look_up(const void *const *table, const char *name) {
    while (*table && strcmp(*(const char *const *)*table, name) != 0) table++;
    return *table;
}
