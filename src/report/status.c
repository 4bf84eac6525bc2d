#include "report/status.h"

#include <string.h>

#include "base/duration.h"

enum { RUN, STATE, PROGRESS, TIME_LEFT, RECONSTRUCTION, LIKELIHOOD, SLURM, COLUMNS };
static const char *const HEADINGS[COLUMNS] = {
    "run", "state", "progress", "time left", "reconstruction", "log-likelihood", "SLURM"};

static const char *tracked_cell(hm_arena *arena, const json_t *metrics, const char *split) {
    const double value = hm_json_get_number(json_object_get(metrics, split), "log_likelihood");
    const bool trusted = json_is_true(json_object_get(json_object_get(metrics, "log_z"), "trusted"));
    return isnan(value) ? "-" : hm_format(arena, "%.2f %s, tracked%s", value, split, trusted ? "" : ", in doubt");
}

static const char *likelihood_cell(hm_arena *arena, const json_t *evaluation) {
    const double value = hm_json_get_number(json_object_get(evaluation, "log_likelihood"), "value");
    const bool converged = json_is_true(json_object_get(json_object_get(evaluation, "log_z"), "converged"));
    if (isnan(value)) return "-";
    return hm_format(arena, "%.2f %s%s", value, hm_json_get_text(evaluation, "data"),
                     converged ? "" : ", not converged");
}

static const char *slurm_cell(hm_arena *arena, const json_t *slurm) {
    if (!slurm) return "-";
    const char *cell = hm_json_get_text(slurm, "job");
    static const char *const PARTS[][3] = {{"state", " ", ""}, {"reason", " (", ")"}, {"time_left", ", ", " left"}};
    for (size_t i = 0; i < HM_COUNT(PARTS); i++)
        if (json_object_get(slurm, PARTS[i][0]))
            cell = hm_format(arena, "%s%s%s%s", cell, PARTS[i][1], hm_json_get_text(slurm, PARTS[i][0]), PARTS[i][2]);
    return cell;
}

static void fill_cells(hm_arena *arena, const json_t *run, const char *cells[COLUMNS]) {
    const json_t *metrics = json_object_get(run, "metrics");
    const char *split = json_object_get(metrics, "valid") ? "valid" : "train";
    const double error = hm_json_get_number(json_object_get(metrics, split), "reconstruction_error");
    const double left = hm_json_get_number(run, "seconds_left");
    const long long update = hm_json_get_integer(run, "update"), updates = hm_json_get_integer(run, "updates");
    cells[RUN] = hm_json_get_text(run, "run");
    cells[STATE] = hm_json_get_text(run, "state");
    cells[PROGRESS] = updates ? hm_format(arena, "%lld%% of %lld", 100 * update / updates, updates) : "-";
    cells[TIME_LEFT] = left > 0 ? hm_duration_text(arena, left) : "-";
    cells[RECONSTRUCTION] = isnan(error) ? "-" : hm_format(arena, "%.4g %s", error, split);
    const json_t *evaluation = json_object_get(run, "evaluation");
    cells[LIKELIHOOD] = evaluation ? likelihood_cell(arena, evaluation) : tracked_cell(arena, metrics, split);
    cells[SLURM] = slurm_cell(arena, json_object_get(run, "slurm"));
}

/* Why a run is not going on by itself. */
static void describe_trouble(FILE *out, const json_t *run) {
    const json_t *slurm = json_object_get(run, "slurm");
    const char *state = hm_json_get_text(run, "state"), *cause = hm_json_get_text(run, "message");
    if (strcmp(state, "failed") != 0 && strcmp(state, "killed") != 0 && strcmp(state, "stopped") != 0) return;
    if (!*cause) cause = hm_json_get_text(slurm, "outcome");
    if (*cause) fprintf(out, "%s: %s\n", hm_json_get_text(run, "run"), cause);
    if (json_object_get(slurm, "log"))
        fprintf(out, "%s: see %s\n", hm_json_get_text(run, "run"), hm_json_get_text(slurm, "log"));
}

static void describe_folds(FILE *out, const json_t *runs) {
    json_t *shown = json_object();
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *folds = json_object_get(json_array_get(runs, i), "folds");
        const char *name = hm_json_get_text(folds, "runs");
        if (!folds || json_object_get(shown, name)) continue;
        json_object_set_new(shown, name, json_true());
        const long long count = hm_json_get_integer(folds, "count"), all = hm_json_get_integer(folds, "of");
        fprintf(out, "%s: log-likelihood %.2f, the mean of %lld folds", name,
                hm_json_get_number(folds, "log_likelihood"), count);
        if (count < all) fprintf(out, " out of %lld", all);
        if (count > 1) fprintf(out, ", with standard error %.2f", hm_json_get_number(folds, "standard_error"));
        fputc('\n', out);
    }
    json_decref(shown);
}

void hm_describe_status(FILE *out, const json_t *result) {
    hm_arena arena = {0};
    const size_t runs = json_array_size(result);
    const char *(*rows)[COLUMNS] = hm_alloc(&arena, runs + 1, sizeof *rows);
    if (!rows) return;
    int widths[COLUMNS] = {0};
    memcpy(rows[0], HEADINGS, sizeof HEADINGS);
    for (size_t i = 0; i < runs; i++) fill_cells(&arena, json_array_get(result, i), rows[i + 1]);
    for (size_t i = 0; i <= runs; i++)
        for (int column = 0; column < SLURM; column++)
            widths[column] = (int)hm_max(widths[column], (int64_t)strlen(rows[i][column]) + 2);
    for (size_t i = 0; i <= runs; i++) {
        for (int column = 0; column < COLUMNS; column++) fprintf(out, "%-*s", widths[column], rows[i][column]);
        fputc('\n', out);
    }
    describe_folds(out, result);
    for (size_t i = 0; i < runs; i++) describe_trouble(out, json_array_get(result, i));
    hm_arena_free(&arena);
}
