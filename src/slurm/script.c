#include "slurm/script.h"

#include <stdlib.h>
#include <string.h>

#include "base/duration.h"
#include "base/files.h"
#include "slurm/queue.h"

/* SLURM may send its warning a minute early, so a short job would get it as soon as it started. */
enum { WARNING_SECONDS = 120, SHORTEST_WARNED_JOB = 15 * 60 };

static const char *config_path(hm_arena *arena) {
    const char *named = getenv("HARMONIUM_CONFIG"), *base = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
    if (named && *named) return named;
    const char *usual = base && *base ? hm_format(arena, "%s/harmonium/config.yaml", base)
                                      : hm_format(arena, "%s/.config/harmonium/config.yaml", home ? home : "");
    return hm_exists(usual) ? usual : NULL;
}

hm_status hm_settings_for(hm_arena *arena, const hm_job *job, hm_slurm_settings *settings, hm_error *error) {
    return hm_slurm_settings_load(arena, config_path(arena), job, settings, error);
}

/* One word for the shell, whatever it holds. */
static void put_word(FILE *out, const char *word) {
    static const char PLAIN[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-./=:";
    if (*word && !word[strspn(word, PLAIN)]) {
        fprintf(out, " %s", word);
        return;
    }
    fputs(" '", out);
    for (; *word; word++) fprintf(out, *word == '\'' ? "'\\''" : "%c", *word);
    fputc('\'', out);
}

/* sbatch reads quotes and backslashes by rules of its own, and expands nothing. `option` is --NAME or --NAME=VALUE. */
static void put_directive(FILE *out, const char *option) {
    const size_t name = strcspn(option, "=");
    fprintf(out, "#SBATCH %.*s", (int)name, option);
    if (option[name]) {
        const char *value = option + name + 1, *quote = !*value || strpbrk(value, " \"'#\\") ? "\"" : "";
        fprintf(out, "=%s", quote);
        for (; *value; value++) fprintf(out, *value == '"' || *value == '\\' ? "\\%c" : "%c", *value);
        fputs(quote, out);
    }
    fputc('\n', out);
}

/* In a log's name % starts a pattern, and a backslash turns all patterns off. */
static hm_status log_pattern(hm_arena *arena, const hm_script *script, const char **pattern, hm_error *error) {
    char *escaped = HM_NEW(arena, char, 2 * strlen(script->folder) + 1), *end = escaped;
    if (!escaped) return hm_out_of_memory(error);
    for (const char *c = script->folder; *c; c++) {
        if (*c == '\\' || (unsigned char)*c < ' ')
            return hm_fail(error, HM_BAD_INPUT,
                           "%s: SLURM cannot write a log under a path with a backslash or a control character",
                           script->folder);
        if (*c == '%') *end++ = '%';
        *end++ = *c;
    }
    *pattern = hm_format(arena, "%s/%s.log", escaped, script->tasks.count ? "%A_%a" : "%j");
    return HM_OK;
}

static void put_directives(hm_arena *arena, FILE *out, const hm_script *script, const char *log) {
    const hm_slurm_settings *settings = script->settings;
    const bool warns = settings->time && hm_duration_seconds(settings->time) >= SHORTEST_WARNED_JOB;
    const char *limit = settings->concurrent ? hm_format(arena, "%%%s", settings->concurrent) : "";
    const char *const directives[][2] = {
        {"job-name", script->name},
        {"output", log},
        {"open-mode", "append"},
        {"array", script->tasks.count ? hm_format(arena, "0-%d%s", script->tasks.count - 1, limit) : NULL},
        {"nodes", settings->nodes},
        {"ntasks-per-node", settings->tasks_per_node},
        {"cpus-per-task", settings->cpus_per_task},
        {"gpus-per-node", settings->gpus},
        {"mem", settings->memory},
        {"time", settings->time},
        {"partition", settings->partition},
        {"account", settings->account},
        {"qos", settings->qos},
        {"constraint", settings->constraint},
        {"signal", warns ? hm_format(arena, "B:USR1@%d", WARNING_SECONDS) : NULL},
    };
    for (size_t i = 0; i < HM_COUNT(directives); i++)
        if (directives[i][1]) put_directive(out, hm_format(arena, "--%s=%s", directives[i][0], directives[i][1]));
    put_directive(out, "--requeue");
    for (int i = 0; i < settings->options.count; i++) put_directive(out, settings->options.items[i]);
}

static void put_body(FILE *out, const hm_script *script, const char *working_folder) {
    const hm_slurm_settings *settings = script->settings;
    fputs("\nset -e\ncd", out);
    put_word(out, working_folder);
    fputs("\nexport OMP_NUM_THREADS=${SLURM_CPUS_PER_TASK:-1}\n", out);
    if (settings->mpi) fprintf(out, "export SLURM_MPI_TYPE=%s\n", settings->mpi);
    for (int i = 0; i < settings->setup.count; i++) fprintf(out, "%s\n", settings->setup.items[i]);
    for (int i = 0; i < script->tasks.count; i++) {
        fputs(i == 0 ? "tasks=(\n " : " ", out);
        put_word(out, script->tasks.items[i]);
        fputs(i + 1 == script->tasks.count ? "\n)\n" : "\n", out);
    }
    fputs("exec", out);
    put_word(out, script->program);
    fprintf(out, " launch --launcher %s --script \"$0\"", settings->launcher);
    for (int i = 0; i < script->words.count; i++) put_word(out, script->words.items[i]);
    fputs(script->tasks.count ? " \"${tasks[SLURM_ARRAY_TASK_ID]}\"\n" : "\n", out);
}

hm_status hm_script_text(hm_arena *arena, const hm_script *script, const char **text, hm_error *error) {
    const char *log = NULL, *working_folder = NULL;
    HM_TRY(log_pattern(arena, script, &log, error));
    HM_TRY(hm_absolute_path(arena, ".", &working_folder, error));
    char *made = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&made, &size);
    if (!out) return hm_out_of_memory(error);
    fputs("#!/bin/bash\n", out);
    put_directives(arena, out, script, log);
    put_body(out, script, working_folder);
    const bool whole = fclose(out) == 0;
    *text = whole ? hm_format(arena, "%s", made) : "";
    free(made);
    return whole ? hm_arena_check(arena, error) : hm_out_of_memory(error);
}

hm_status hm_script_submit(hm_arena *arena, const hm_script *script, const char *text, const char **job,
                           hm_error *error) {
    const char *path = hm_format(arena, "%s/%s.sbatch", script->folder, script->words.items[0]);
    HM_TRY(hm_make_folder(script->folder, error));
    HM_TRY(hm_write_text(path, text, error));
    return hm_queue_submit(arena, (hm_strings){&path, 1}, job, error);
}

static void describe(FILE *out, const json_t *result) {
    if (!json_object_get(result, "job")) {
        fputs(hm_json_get_text(result, "script"), out);
        return;
    }
    const size_t runs = json_array_size(json_object_get(result, "runs"));
    fprintf(out, "submitted job %s", hm_json_get_text(result, "job"));
    if (runs > 1) fprintf(out, ", an array of %zu runs", runs);
    fprintf(out, "; logs go to %s\n", hm_json_get_text(result, "logs"));
}

hm_status hm_script_deliver(const hm_context *context, const hm_script *script, const char *text, const char *job,
                            json_t *runs, hm_error *error) {
    return hm_deliver(context,
                      json_pack("{ss* so* so so*}", "job", job, "script", job ? NULL : hm_json_path(text), "logs",
                                hm_json_path(script->folder), "runs", runs),
                      describe, error);
}
