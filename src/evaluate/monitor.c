#include "evaluate/monitor.h"

#include <math.h>

#include "evaluate/pseudo.h"
#include "infer/mean_field.h"

enum { FILLING_SWEEPS = 10 };

struct hm_monitor {
    const hm_cluster *cluster;
    int64_t rows;
    hm_key key;
    hm_batch batch;
    hm_mean_field *mean_field;
    hm_loader loader;
    hm_totals *totals;
    hm_pseudo *pseudo; /* or NULL */
    double *log_weights;
    float *state, *mean;     /* one row of a layer */
    hm_readings *mine, *all; /* by row */
};

hm_monitor *hm_monitor_new(hm_arena *arena, const hm_cluster *cluster, const hm_model *model, const hm_dataset *data,
                           int64_t rows, bool pseudo_likelihood, int64_t seed) {
    hm_monitor *monitor = HM_NEW(arena, hm_monitor, 1);
    if (!monitor) return NULL;
    rows = hm_min(rows, data->rows);
    const hm_range share = hm_cluster_share(cluster, rows);
    const int64_t widest = hm_model_widest_layer(model);
    *monitor = (hm_monitor){
        .cluster = cluster,
        .rows = rows,
        .key = hm_key_new(seed, HM_FOR_MONITORING),
        .batch = hm_batch_new(arena, model, data, HM_FOR_RESULTS, share),
        .loader = hm_loader_new(arena, data, share.count),
        .totals = hm_totals_new(arena, share.count, widest),
        .log_weights = HM_NEW(arena, double, share.count),
        .state = HM_NEW(arena, float, widest),
        .mean = HM_NEW(arena, float, widest),
        .mine = HM_NEW(arena, hm_readings, share.count),
        .all = HM_NEW(arena, hm_readings, rows),
    };
    monitor->mean_field = hm_mean_field_new(arena, &monitor->batch, HM_ROUGH, 0);
    if (pseudo_likelihood) monitor->pseudo = hm_pseudo_new(arena, &monitor->batch);
    return monitor;
}

hm_batch_share hm_monitor_rows(const hm_monitor *monitor) { return (hm_batch_share){&monitor->batch, monitor->rows}; }

static hm_readings read_row(hm_monitor *monitor, int64_t row) {
    const hm_model *model = monitor->batch.model;
    const float *state = monitor->state, *mean = monitor->mean;
    double squares = 0, activity = 0;
    for (int i = 0; i < model->layer_count; i++) {
        const int64_t size = model->layers[i].size;
        hm_layer_read(&model->layers[i], &monitor->batch.layers[i].mean, (hm_range){row, 1}, monitor->mean);
        if (model->layers[i].side == HM_HIDDEN) {
#pragma omp simd reduction(+ : activity)
            for (int64_t unit = 0; unit < size; unit++) activity += mean[unit];
            continue;
        }
        hm_layer_read(&model->layers[i], &monitor->batch.layers[i].state, (hm_range){row, 1}, monitor->state);
#pragma omp simd reduction(+ : squares)
        for (int64_t unit = 0; unit < size; unit++) squares += (state[unit] - mean[unit]) * (state[unit] - mean[unit]);
    }
    return (hm_readings){-monitor->log_weights[row], squares, activity / (double)hm_model_side_size(model, HM_HIDDEN),
                         NAN};
}

hm_status hm_monitor_read(hm_monitor *monitor, hm_readings *readings, hm_error *error) {
    hm_batch *batch = &monitor->batch;
    const hm_status loaded = hm_batch_load_any(batch, &monitor->loader, hm_key_at(monitor->key, 0), error);
    HM_TRY(hm_cluster_agree(monitor->cluster, loaded, error));
    hm_batch_fill_gaps(batch, FILLING_SWEEPS, hm_key_at(monitor->key, 2));
    hm_weigh_inputs(batch, monitor->mean_field,
                    &(hm_pass){.draws = true, .means = true, .key = hm_key_at(monitor->key, 1)}, monitor->totals,
                    monitor->log_weights);
    hm_batch_update(batch, HM_VISIBLE, &(hm_pass){.means = true});
    for (int64_t row = 0; row < batch->rows.count; row++) monitor->mine[row] = read_row(monitor, row);
    const double *pseudo = monitor->pseudo ? hm_pseudo_likelihoods(monitor->pseudo, monitor->log_weights) : NULL;
    for (int64_t row = 0; pseudo && row < batch->rows.count; row++) monitor->mine[row].pseudo_likelihood = pseudo[row];
    hm_cluster_join(monitor->cluster, monitor->mine, monitor->all, monitor->rows, sizeof *monitor->all);
    hm_readings mean = {0};
    for (int64_t row = 0; row < monitor->rows; row++) {
        mean.free_energy += monitor->all[row].free_energy / (double)monitor->rows;
        mean.reconstruction_error += monitor->all[row].reconstruction_error / (double)monitor->rows;
        mean.pseudo_likelihood += monitor->all[row].pseudo_likelihood / (double)monitor->rows;
        mean.hidden_activity += monitor->all[row].hidden_activity / (double)monitor->rows;
    }
    if (hm_model_needs_energy(batch->model, "", &(hm_error){0}) != HM_OK) mean.free_energy = NAN;
    *readings = mean;
    return HM_OK;
}
