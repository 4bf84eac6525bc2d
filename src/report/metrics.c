#include "report/metrics.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TAIL_BYTES = 32768 };

static hm_status cannot_write(const char *path, int cause, hm_error *error) {
    return hm_fail(error, HM_FAILED, "%s: cannot write: %s", path, strerror(cause));
}

/* Closes the file, if it opened. A network file system may report a failed write only then. */
static hm_status finish(FILE *file, bool worked, const char *path, hm_error *error) {
    const int cause = errno;
    if (file && fclose(file) != 0 && worked) return cannot_write(path, errno, error);
    return worked ? HM_OK : cannot_write(path, cause, error);
}

static json_t *ladder_of(const hm_ladder_reading *ladder) {
    json_t *betas = json_array(), *rates = json_array(), *updates = ladder->taken_at ? json_array() : NULL;
    for (int rung = 0; rung < ladder->rungs; rung++) {
        json_array_append_new(betas, hm_json_number(ladder->betas[rung]));
        if (rung > 0) json_array_append_new(rates, hm_json_number(round(ladder->swap_rates[rung - 1] * 1e3) / 1e3));
        if (updates) json_array_append_new(updates, json_integer(ladder->taken_at[rung]));
    }
    return json_pack("{sI so so so*}", "round_trips", (json_int_t)ladder->round_trips, "swap_rates", rates, "betas",
                     betas, "taken_at", updates);
}

static json_t *split_of(const hm_measurement *measurement, int split) {
    const hm_readings *readings = measurement->splits[split];
    const hm_tracking *tracking = measurement->tracking;
    return json_pack("{so so so so* so*}", "free_energy", hm_json_number(readings->free_energy), "reconstruction_error",
                     hm_json_number(readings->reconstruction_error), "hidden_activity",
                     hm_json_number(readings->hidden_activity), "pseudo_likelihood",
                     isnan(readings->pseudo_likelihood) ? NULL : hm_json_number(readings->pseudo_likelihood),
                     "log_likelihood", tracking ? hm_json_number(tracking->likelihoods[split]) : NULL);
}

static void add_tracking(json_t *line, const hm_tracking *tracking) {
    const hm_tracked *log_z = &tracking->log_z;
    json_object_set_new(line, "log_z",
                        json_pack("{so so* sb ss*}", "value", hm_json_number(log_z->value), "effective_chains",
                                  isnan(log_z->effective_chains) ? NULL : hm_json_number(log_z->effective_chains),
                                  "trusted", !log_z->doubt, "doubt", log_z->doubt));
    if (tracking->best_update) json_object_set_new(line, "best_update", json_integer(tracking->best_update));
}

static char *line_of(const hm_measurement *measurement) {
    json_t *line = json_pack(
        "{sI si ss* so so so so}", "update", (json_int_t)measurement->update, "stage", measurement->stage, "layer",
        measurement->layer, "epoch", hm_json_number(measurement->epoch), "rate", hm_json_number(measurement->rate),
        "seconds", hm_json_number(measurement->seconds), "largest_weight", hm_json_number(measurement->largest_weight));
    for (int split = 0; split < HM_SPLITS; split++)
        if (measurement->splits[split]) json_object_set_new(line, hm_split_names[split], split_of(measurement, split));
    if (measurement->agreement)
        json_object_set_new(line, "agreement",
                            json_pack("{so so}", "means", hm_json_number(measurement->agreement->means), "pairs",
                                      hm_json_number(measurement->agreement->pairs)));
    if (measurement->tracking) add_tracking(line, measurement->tracking);
    if (measurement->ladder.rungs) json_object_set_new(line, "ladder", ladder_of(&measurement->ladder));
    char *text = json_dumps(line, JSON_REAL_PRECISION(7));
    json_decref(line);
    return text;
}

hm_status hm_metrics_append(const char *path, const hm_measurement *measurement, int64_t *length, hm_error *error) {
    char *line = line_of(measurement);
    if (!line) return hm_out_of_memory(error);
    FILE *file = fopen(path, "ae");
    const hm_status status = finish(file, file && fprintf(file, "%s\n", line) > 0, path, error);
    *length += (int64_t)strlen(line) + 1;
    free(line);
    return status;
}

hm_status hm_metrics_rewind(const char *path, int64_t *length, hm_error *error) {
    FILE *file = fopen(path, "a+e");
    if (!file) return cannot_write(path, errno, error);
    /* Whole lines only, in case the file is not the one that was recorded. */
    int64_t kept = 0;
    char *line = NULL;
    size_t room = 0;
    for (ssize_t size = 0; (size = getline(&line, &room, file)) > 0 && line[size - 1] == '\n'; kept += size)
        if (kept + size > *length) break;
    free(line);
    *length = kept;
    const bool read = !ferror(file) && fseeko(file, 0, SEEK_END) == 0;
    return finish(file, read && (ftello(file) == kept || ftruncate(fileno(file), kept) == 0), path, error);
}

hm_status hm_metrics_sync(const char *path, hm_error *error) {
    FILE *file = fopen(path, "ae");
    return finish(file, file && fsync(fileno(file)) == 0, path, error);
}

double hm_metrics_latest(const char *path, json_t **latest) {
    double first_update = NAN, first_seconds = NAN; /* of the lines in the tail */
    char line[TAIL_BYTES];
    *latest = NULL;
    FILE *file = fopen(path, "re");
    if (!file) return NAN;
    if (fseeko(file, -TAIL_BYTES, SEEK_END) != 0) first_update = first_seconds = 0; /* the whole file is the tail */
    while (fgets(line, sizeof line, file)) {
        json_t *parsed = json_loads(line, 0, NULL);
        if (!json_is_integer(json_object_get(parsed, "update"))) { /* cut at either end */
            json_decref(parsed);
            continue;
        }
        json_decref(*latest);
        *latest = parsed;
        if (isnan(first_update)) first_seconds = hm_json_get_number(parsed, "seconds");
        if (isnan(first_update)) first_update = hm_json_get_number(parsed, "update");
    }
    fclose(file);
    return (hm_json_get_number(*latest, "seconds") - first_seconds) /
           (hm_json_get_number(*latest, "update") - first_update);
}
