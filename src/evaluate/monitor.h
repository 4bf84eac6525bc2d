/* Cheap signs of how training goes, on a fixed sample of a split's rows. None of them is a likelihood. */
#pragma once
#include "evaluate/agreement.h"

/* Means over the rows. */
typedef struct {
    double free_energy;
    double reconstruction_error; /* squared, summed over a row, between it and its mean given one hidden draw */
    double hidden_activity;      /* the mean of the hidden units' means */
    double pseudo_likelihood;    /* NaN unless asked for */
} hm_readings;

typedef struct hm_monitor hm_monitor;

hm_monitor *hm_monitor_new(hm_arena *arena, const hm_cluster *cluster, const hm_model *model, const hm_dataset *data,
                           int64_t rows, bool pseudo_likelihood, int64_t seed);
/* Its rows, which each reading loads. */
hm_batch_share hm_monitor_rows(const hm_monitor *monitor);
/* Collective. The same bits on any ranks, and no effect on training. */
HM_MUST_CHECK hm_status hm_monitor_read(hm_monitor *monitor, hm_readings *readings, hm_error *error);
