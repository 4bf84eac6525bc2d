/* The way from text to a job: read, override, check, fill in, and write out again. */
#include "job/job.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "job/check.h"
#include "job/fill.h"
#include "job/override.h"
#include "job/rules.h"
#include "job/yaml_text.h"

/* Numbers have a decimal point, whatever locale the calling program has set. */
static hm_status check_in_c_locale(const hm_checker *checker, hm_node *root, const hm_setting *description) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain) return hm_out_of_memory(checker->error);
    locale_t callers = uselocale(plain);
    const hm_status status = hm_check_node(checker, root, description);
    uselocale(callers);
    freelocale(plain);
    HM_TRY(hm_arena_check(checker->arena, checker->error));
    return status;
}

static hm_status build(const hm_checker *checker, hm_node *root, hm_place origin, hm_strings overrides, hm_job *job) {
    if (root->kind == HM_NODE_NULL) return hm_refuse(checker->error, origin, "the job is empty");
    for (int i = 0; i < overrides.count; i++) HM_TRY(hm_override_apply(checker, root, overrides.items[i]));
    HM_TRY(check_in_c_locale(checker, root, &hm_job_description));
    hm_fill_job(checker->arena, root, job);
    HM_TRY(hm_yaml_write(checker->arena, root, &job->yaml, checker->error));
    return hm_arena_check(checker->arena, checker->error);
}

hm_status hm_job_parse(hm_arena *arena, const char *text, const char *origin, hm_strings overrides, hm_job *job,
                       hm_error *error) {
    const hm_checker checker = {arena, error, .default_name = "job"};
    const hm_place place = {.origin = hm_format(arena, "%s", origin), .folder = "."};
    hm_node *root = NULL;
    HM_TRY(hm_yaml_read(arena, text, strlen(text), place, &root, error));
    return build(&checker, root, place, overrides, job);
}

static hm_status read_start(const char *path, const char *what, char *text, size_t most, size_t *size,
                            hm_error *error) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return hm_fail(error, HM_BAD_INPUT, "%s: is %s, not a %s file", path,
                       S_ISDIR(status.st_mode) ? "a folder" : "a pipe or a device", what);
    FILE *file = fopen(path, "rb");
    if (!file) return hm_fail(error, HM_BAD_INPUT, "%s: cannot open the %s: %s", path, what, strerror(errno));
    *size = fread(text, 1, most, file);
    const int failure = ferror(file) ? errno : 0;
    fclose(file);
    return failure ? hm_fail(error, HM_FAILED, "%s: cannot read the %s: %s", path, what, strerror(failure)) : HM_OK;
}

static hm_status read_tree(hm_arena *arena, const char *path, const char *what, hm_place *origin, hm_node **root,
                           hm_error *error) {
    *origin = (hm_place){.origin = hm_format(arena, "%s", path),
                         .folder = hm_format(arena, "%.*s.", (int)(basename(path) - path), path)};
    size_t size = 0;
    const size_t too_large = HM_YAML_MAX_BYTES + 1;
    char *text = malloc(too_large);
    hm_status status = text ? read_start(path, what, text, too_large, &size, error) : hm_out_of_memory(error);
    if (status == HM_OK) status = hm_yaml_read(arena, text, size, *origin, root, error);
    free(text);
    return status;
}

hm_status hm_job_load(hm_arena *arena, const char *path, hm_strings overrides, hm_job *job, hm_error *error) {
    const char *name = basename(path), *dot = strrchr(name, '.');
    const int stem_length = (int)(dot && dot > name ? (size_t)(dot - name) : strlen(name));
    const hm_checker checker = {arena, error, .default_name = hm_format(arena, "%.*s", stem_length, name)};
    hm_place origin;
    hm_node *root = NULL;
    HM_TRY(read_tree(arena, path, "job", &origin, &root, error));
    return build(&checker, root, origin, overrides, job);
}

hm_status hm_slurm_settings_load(hm_arena *arena, const char *config, const hm_job *job, hm_slurm_settings *settings,
                                 hm_error *error) {
    hm_place origin;
    hm_node *root = NULL;
    if (config) HM_TRY(read_tree(arena, config, "config", &origin, &root, error));
    if (root && root->kind == HM_NODE_NULL) root = NULL;
    if (root) HM_TRY(check_in_c_locale(&(hm_checker){.arena = arena, .error = error}, root, &hm_config_description));
    *settings = hm_fill_slurm(arena, root, job->tree);
    return hm_arena_check(arena, error);
}

hm_status hm_feed_parse(hm_arena *arena, const char *text, hm_feed *feed, hm_error *error) {
    const hm_place place = hm_argument_place(arena, text);
    const int letters = (int)strspn(text, HM_NAME_LETTERS);
    const bool named = letters > 0 && text[letters] == '=';
    const char *source = hm_format(arena, "%s", named ? text + letters + 1 : text);
    if (!*source) return hm_refuse(error, place, "no file is named; write NAME=FILE");
    /* Only the mapping is YAML, so a file's name needs no quoting beyond the shell's. */
    hm_node plain = {.kind = HM_NODE_SCALAR, .text = source, .place = place, .name_place = place}, *node = &plain;
    if (*source == '{' && strncmp(source, "{id}", 4) != 0)
        HM_TRY(hm_yaml_read_value(arena, source, place, &node, error));
    node->name = "the source";
    HM_TRY(check_in_c_locale(&(hm_checker){.arena = arena, .error = error}, node, &hm_source_description));
    *feed = (hm_feed){named ? hm_format(arena, "%.*s", letters, text) : NULL, .source = hm_fill_source(arena, node)};
    return hm_arena_check(arena, error);
}
