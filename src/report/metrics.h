/* metrics.jsonl: one line for each measurement. Every call is local. */
#pragma once
#include "evaluate/monitor.h"
#include "evaluate/tracker.h"
#include "infer/ladder.h"
#include "report/json.h"

typedef struct {
    hm_tracked log_z;
    double likelihoods[HM_SPLITS]; /* NaN where a split has none */
    int64_t best_update;           /* by the validation rows, in this stage; 0 for none */
} hm_tracking;

typedef struct {
    int64_t update; /* over all stages */
    int stage;
    const char *layer; /* that it pretrains, or NULL */
    double epoch, rate, seconds, largest_weight;
    const hm_readings *splits[HM_SPLITS]; /* these three are NULL where not measured */
    const hm_agreement *agreement;
    const hm_tracking *tracking;
    hm_ladder_reading ladder; /* without rungs, unless the sampler tempers */
} hm_measurement;

/* Appends a line, and adds its bytes to `length`. */
HM_MUST_CHECK hm_status hm_metrics_append(const char *path, const hm_measurement *measurement, int64_t *length,
                                          hm_error *error);
/* Drops what was written after the file had this length, which a checkpoint recorded; sets it to what is left. */
HM_MUST_CHECK hm_status hm_metrics_rewind(const char *path, int64_t *length, hm_error *error);
/* Puts the lines on the disk, before a checkpoint counts on them. */
HM_MUST_CHECK hm_status hm_metrics_sync(const char *path, hm_error *error);
/* Sets `latest` to the last line, or NULL. Returns the seconds that an update has lately taken, or NaN. */
double hm_metrics_latest(const char *path, json_t **latest);
