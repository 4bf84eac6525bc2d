#include "data/readers/file_set.h"

#include <ctype.h>
#include <errno.h>
#include <glob.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/shape.h"
#include "base/strings.h"
#include "base/word_list.h"
#include "data/readers/text/text.h"

static const char ID[] = "{id}", BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";

static bool is_file(const char *path) { return hm_exists(path) && !hm_is_folder(path); }
static int by_bytes(const void *a, const void *b) { return strcmp(*(const char *const *)a, *(const char *const *)b); }

/* A name's last ending before any ".gz"; its end if it has none. */
static const char *ending_of(const char *path) {
    const char *name = basename(path), *end = name + strlen(name) - (hm_ends_with(name, ".gz") ? 3 : 0);
    const char *dot = memrchr(name, '.', (size_t)(end - name));
    return dot && dot != name ? dot : end;
}

static bool has_ending(const char *path, const char *wanted) {
    const char *ending = ending_of(path);
    return strncasecmp(ending, wanted, strlen(wanted)) == 0 && !isalnum((unsigned char)ending[strlen(wanted)]);
}

bool hm_is_picture_or_volume(const char *path) {
    return has_ending(path, ".png") || has_ending(path, ".pgm") || has_ending(path, ".nii") || has_ending(path, ".hdr");
}

/* NULL if all differ. */
static const char *repeated(hm_arena *arena, hm_strings texts) {
    const char **sorted = HM_NEW(arena, const char *, texts.count);
    if (!sorted || !texts.items) return NULL;
    memcpy(sorted, texts.items, (size_t)texts.count * sizeof *sorted);
    qsort(sorted, (size_t)texts.count, sizeof *sorted, by_bytes);
    for (int i = 1; i < texts.count; i++)
        if (strcmp(sorted[i - 1], sorted[i]) == 0) return sorted[i];
    return NULL;
}

static hm_strings ids_from_names(hm_arena *arena, hm_strings paths) {
    hm_words ids = {.arena = arena};
    for (int i = 0; i < paths.count; i++) {
        const char *name = basename(paths.items[i]);
        hm_words_add(&ids, hm_format(arena, "%.*s", (int)(ending_of(name) - name), name));
    }
    const hm_strings all = {ids.items, ids.count};
    return repeated(arena, all) ? (hm_strings){0} : all;
}

const char *hm_partner_file(hm_arena *arena, const char *path, const char *from, const char *to) {
    const char *plain = hm_format(arena, "%.*s", (int)strlen(path) - (hm_ends_with(path, ".gz") ? 3 : 0), path);
    if (!hm_ends_with(plain, from)) return NULL;
    const char *partner = hm_format(arena, "%.*s%s", (int)(strlen(plain) - strlen(from)), plain, to);
    if (!hm_exists(partner)) partner = hm_format(arena, "%s.gz", partner);
    return hm_exists(partner) ? partner : NULL;
}

bool hm_names_several_files(const char *path) {
    return hm_exists(path) ? hm_is_folder(path) : strpbrk(path, "*?[") || strstr(path, ID);
}

/* The length of the folders at a pattern's start that exist as they are written, whatever characters they hold. */
static size_t literal_length(hm_arena *arena, const char *pattern) {
    size_t length = 0;
    for (const char *slash = strchr(pattern, '/'); slash; slash = strchr(slash + 1, '/'))
        if (hm_is_folder(hm_format(arena, "%.*s/", (int)(slash - pattern), pattern)))
            length = (size_t)(slash - pattern) + 1;
    return length;
}

static const char *as_glob(hm_arena *arena, const char *pattern, size_t literal) {
    char *made = HM_NEW(arena, char, 2 * strlen(pattern) + 1), *end = made;
    for (size_t i = 0; made && pattern[i]; i++) {
        const bool is_id = i >= literal && hm_starts_with(pattern + i, ID);
        if (pattern[i] == '\\' || (i < literal && strchr("*?[", pattern[i]))) *end++ = '\\';
        *end++ = (char)(is_id ? '*' : pattern[i]);
        if (is_id) i += strlen(ID) - 1;
    }
    return made ? made : "";
}

/* A basic regular expression. Its one group is the id, and each later {id} must match the same text. Without {id}, each
 * run of wildcards is a group. */
static const char *as_expression(hm_arena *arena, const char *pattern) {
    const char *made = "^", *first_id = strstr(pattern, ID);
    bool in_group = false;
    for (const char *at = pattern; *at; at++) {
        const bool negated = at[0] == '[' && at[1] == '!';
        const char *set_end = at[0] == '[' && at[1 + negated] ? strchr(at + 2 + negated, ']') : NULL;
        if (!first_id && in_group != (set_end || *at == '*' || *at == '?')) {
            in_group = !in_group;
            made = hm_format(arena, "%s\\%c", made, in_group ? '(' : ')');
        }
        if (hm_starts_with(at, ID)) {
            made = hm_format(arena, "%s%s", made, at == first_id ? "\\([^/][^/]*\\)" : "\\1");
            at += strlen(ID) - 1;
        } else if (set_end) {
            at += 1 + negated;
            made = hm_format(arena, "%s[%s%.*s]", made, negated ? "^" : "", (int)(set_end - at), at);
            at = set_end;
        } else if (*at == '*' || *at == '?') {
            made = hm_format(arena, "%s[^/]%s", made, *at == '*' ? "*" : "");
        } else {
            made = hm_format(arena, "%s%s%c", made, strchr(".[\\^$", *at) ? "\\" : "", *at);
        }
    }
    return hm_format(arena, "%s%s$", made, in_group ? "\\)" : "");
}

/* Keeps the paths that match. */
static hm_status capture_ids(hm_arena *arena, const char *pattern, size_t literal, hm_words *paths,
                             hm_strings *captured, hm_error *error) {
    regex_t expression;
    if (regcomp(&expression, as_expression(arena, pattern + literal), 0) != 0)
        return hm_fail(error, HM_BAD_INPUT, "%s: the pattern's brackets make no sense", pattern);
    hm_words ids = {.arena = arena};
    for (int i = 0; i < paths->count; i++) {
        const char *rest = paths->items[i] + strnlen(paths->items[i], literal);
        regmatch_t found[2];
        if (regexec(&expression, rest, HM_COUNT(found), found, 0) != 0 || found[1].rm_so < 0) continue;
        paths->items[ids.count] = paths->items[i];
        hm_words_add(&ids, hm_format(arena, "%.*s", found[1].rm_eo - found[1].rm_so, rest + found[1].rm_so));
    }
    regfree(&expression);
    paths->count = ids.count;
    *captured = (hm_strings){ids.items, ids.count};
    const char *twice = repeated(arena, *captured);
    return twice ? hm_fail(error, HM_BAD_INPUT, "%s: more than one file has the id \"%s\"", pattern, twice) : HM_OK;
}

/* The groups' texts, up to the name's ending, joined by slashes. One that repeats the last is left out. */
static const char *wildcard_text(hm_arena *arena, const regex_t *expression, const char *path) {
    enum { MOST_GROUPS = 16 };
    regmatch_t found[1 + MOST_GROUPS];
    const char *id = "", *last = "";
    if (regexec(expression, path, HM_COUNT(found), found, 0) != 0) return id;
    for (size_t i = 1; i < HM_COUNT(found) && found[i].rm_so >= 0; i++) {
        const int64_t size = hm_min(found[i].rm_eo, ending_of(path) - path) - found[i].rm_so;
        const char *text = hm_format(arena, "%.*s", (int)hm_max(0, size), path + found[i].rm_so);
        if (!*text || strcmp(text, last) == 0) continue;
        id = hm_format(arena, "%s%s%s", id, *id ? "/" : "", text);
        last = text;
    }
    return id;
}

/* None unless each file has one of its own. */
static hm_strings ids_from_wildcards(hm_arena *arena, const char *pattern, hm_strings paths) {
    const size_t literal = literal_length(arena, pattern);
    regex_t expression;
    if (regcomp(&expression, as_expression(arena, pattern + literal), 0) != 0) return (hm_strings){0};
    hm_words ids = {.arena = arena};
    for (int i = 0; i < paths.count; i++) {
        const char *id = wildcard_text(arena, &expression, paths.items[i] + strnlen(paths.items[i], literal));
        if (*id) hm_words_add(&ids, id);
    }
    regfree(&expression);
    const hm_strings all = {ids.items, ids.count};
    return all.count < paths.count || repeated(arena, all) ? (hm_strings){0} : all;
}

hm_strings hm_ids_of_files(hm_arena *arena, const hm_file_set *files) {
    const hm_strings matched = files->glob ? ids_from_wildcards(arena, files->glob, files->paths) : files->ids;
    return matched.count ? matched : ids_from_names(arena, files->paths);
}

/* A folder that cannot be read would leave its files out in silence. */
static int stop_unless_absent(const char *folder, int cause) {
    (void)folder;
    return cause != ENOENT && cause != ENOTDIR;
}

hm_status hm_find_files(hm_arena *arena, const char *path, hm_file_set *files, hm_error *error) {
    const bool is_folder = hm_is_folder(path);
    const char *pattern = is_folder ? hm_format(arena, "%s%s*", path, hm_ends_with(path, "/") ? "" : "/") : path;
    const size_t literal = literal_length(arena, pattern);
    glob_t found = {0};
    hm_words paths = {.arena = arena};
    const int code = glob(as_glob(arena, pattern, literal), GLOB_NOSORT | GLOB_MARK, stop_unless_absent, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (is_folder ? hm_is_picture_or_volume(found.gl_pathv[i]) : !hm_ends_with(found.gl_pathv[i], "/"))
            hm_words_add(&paths, hm_format(arena, "%s", found.gl_pathv[i]));
    globfree(&found);
    *files = (hm_file_set){.paths = {paths.items, paths.count}};
    if (code == GLOB_NOSPACE) return hm_out_of_memory(error);
    if (code == GLOB_ABORTED) return hm_fail(error, HM_BAD_INPUT, "%s: a folder cannot be read", path);
    if (paths.count > 0) qsort(paths.items, (size_t)paths.count, sizeof *paths.items, by_bytes);
    if (strstr(pattern + literal, ID))
        HM_TRY(capture_ids(arena, pattern, literal, &paths, &files->ids, error));
    else if (!is_folder)
        files->glob = pattern;
    HM_TRY(hm_arena_check(arena, error));
    files->paths = (hm_strings){paths.items, paths.count};
    if (paths.count > 0) return HM_OK;
    return hm_fail(error, HM_BAD_INPUT, "%s: %s", path,
                   is_folder ? "it is a folder with no PNG, PGM or NIfTI files; name others with a glob, such as *.npy"
                             : "no file matches");
}

/* The path on the first line of `text` that is not blank; NULL if there is none. */
static const char *listed_path(hm_arena *arena, const char *list, const char *text) {
    text += strspn(text, " \t\r\n");
    int length = (int)strcspn(text, "\r\n");
    while (length > 0 && isblank((unsigned char)text[length - 1])) length--;
    if (length == 0) return NULL;
    return hm_format(arena, "%.*s%.*s", *text == '/' ? 0 : (int)(basename(list) - list), list, length, text);
}

bool hm_is_list_of_files(const char *path, const char *text) {
    hm_arena scratch = {0};
    if (hm_starts_with(text, BYTE_ORDER_MARK)) text += strlen(BYTE_ORDER_MARK);
    const char *first = listed_path(&scratch, path, text), *ending = first ? ending_of(first) : "";
    /* A lost first file must not turn the list into a table or into documents. */
    const bool is_list =
        ending[0] == '.' && isalpha((unsigned char)ending[1]) &&
        (is_file(first) || (!strpbrk(basename(first), " \t,;") && strcspn(text, "\t,;\r\n") == strcspn(text, "\r\n") &&
                            (hm_is_picture_or_volume(first) || has_ending(first, ".npy"))));
    hm_arena_free(&scratch);
    return is_list;
}

hm_status hm_read_list_of_files(hm_arena *arena, const char *path, hm_file_set *files, hm_error *error) {
    hm_text text;
    hm_words paths = {.arena = arena};
    const hm_status status = hm_text_load(path, &text, error);
    for (const char *line = text.start; status == HM_OK && *line; line = hm_next_line(line))
        if (*hm_skip_blanks(line) != '\n') hm_words_add(&paths, listed_path(arena, path, line));
    free(text.start);
    *files = (hm_file_set){.paths = {paths.items, paths.count}};
    HM_TRY(status);
    HM_TRY(hm_arena_check(arena, error));
    return paths.count ? HM_OK : hm_fail(error, HM_BAD_INPUT, "%s: it lists no files", path);
}
