#include "job/paths.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/strings.h"
#include "job/job.h"
#include "job/rules.h"

const char *hm_path_key_colon(const char *source) {
    for (const char *c = source; *c; c++) {
        const char *end = NULL;
        if (c[0] == '.' && isalpha((unsigned char)c[1])) end = c + 1 + strspn(c + 1, HM_NAME_LETTERS);
        if (c[0] == '}') end = c + 1;
        if (end && *end == ':') return end;
    }
    return NULL;
}

static hm_status append(char path[PATH_MAX], size_t *length, const char *text, size_t size, hm_error *error) {
    if (*length + size >= PATH_MAX) return hm_fail(error, HM_BAD_INPUT, "a path has at most %d bytes", PATH_MAX - 1);
    memcpy(path + *length, text, size);
    *length += size;
    path[*length] = '\0';
    return HM_OK;
}

/* Without `look_up`, variables are only checked for their syntax, and count as empty. */
static hm_status expand(hm_arena *arena, const char *path, bool look_up, char expanded[PATH_MAX], hm_error *error) {
    size_t length = 0;
    expanded[0] = '\0';
    while (*path) {
        if (!hm_starts_with(path, "${")) {
            const bool escaped = hm_starts_with(path, "$${");
            HM_TRY(append(expanded, &length, path + escaped, 1 + escaped, error));
            path += escaped ? 3 : 1;
            continue;
        }
        const int letters = (int)strspn(path + 2, HM_NAME_LETTERS);
        if (letters == 0 || path[2 + letters] != '}')
            return hm_fail(error, HM_BAD_INPUT, "%s is not a variable such as ${DATA}; for a plain ${ write $${",
                           hm_quote(arena, path));
        const char *name = hm_format(arena, "%.*s", letters, path + 2);
        const char *value = look_up ? getenv(name) : "";
        if (!value || (look_up && !*value))
            return hm_fail(error, HM_BAD_INPUT, "the variable %s is %s", name, value ? "empty" : "not set");
        HM_TRY(append(expanded, &length, value, strlen(value), error));
        path += letters + 3;
    }
    return HM_OK;
}

const char *hm_path_literal(hm_arena *arena, const char *name) {
    char *path = HM_NEW(arena, char, 2 * strlen(name) + 1), *end = path;
    for (; path && *name; *end++ = *name++)
        if (hm_starts_with(name, "${")) *end++ = '$';
    return path ? path : "";
}

hm_status hm_path_anchor(hm_arena *arena, const char *folder, const char *path, const char **anchored,
                         hm_error *error) {
    char scratch[PATH_MAX], joined[PATH_MAX];
    size_t length = 0;
    HM_TRY(expand(arena, path, false, scratch, error));
    if (hm_starts_with(path, "~/")) path = hm_format(arena, "${HOME}%s", path + 1);
    if (*path != '/' && !hm_starts_with(path, "${")) {
        if (!realpath(folder, scratch))
            return hm_fail(error, HM_BAD_INPUT, "cannot find the folder \"%s\": %s", folder, strerror(errno));
        const char *literal = hm_path_literal(arena, scratch);
        HM_TRY(append(joined, &length, literal, strlen(literal), error));
        if (length > 1) HM_TRY(append(joined, &length, "/", 1, error));
        while (hm_starts_with(path, "./")) path += 2;
    }
    HM_TRY(append(joined, &length, path, strlen(path), error));
    *anchored = hm_format(arena, "%s", joined);
    return hm_arena_check(arena, error);
}

hm_status hm_source_path(hm_arena *arena, const hm_source *source, const char **path, hm_error *error) {
    char expanded[PATH_MAX];
    if (expand(arena, source->file, true, expanded, error) != HM_OK) {
        hm_error_prefix(error, "%s", source->place ? source->place : source->file);
        return HM_BAD_INPUT;
    }
    *path = hm_format(arena, "%s", expanded);
    return hm_arena_check(arena, error);
}
