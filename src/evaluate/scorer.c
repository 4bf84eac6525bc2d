#include "evaluate/scorer.h"

#include <math.h>

#include "infer/directed.h"

hm_scorer hm_scorer_new(hm_arena *arena, const hm_model *model, const hm_dataset *data, int64_t data_seed) {
    hm_scorer scorer = {
        .batch = hm_batch_new(arena, hm_model_machine(model), data, HM_FOR_RESULTS, (hm_range){0, HM_SLAB_ROWS}),
        .loader = hm_loader_new(arena, data, HM_SLAB_ROWS),
        .totals = hm_totals_new(arena, HM_SLAB_ROWS, hm_model_widest_layer(model)),
        .key = hm_key_new(data_seed, HM_FOR_EVALUATING),
    };
    scorer.mean_field = hm_mean_field_new(arena, &scorer.batch, HM_PRECISE, 0);
    return scorer;
}

void hm_scorer_weigh(hm_scorer *scorer, double *values) {
    if (scorer->batch.model->source)
        hm_belief_bounds(&scorer->batch, hm_key_at(scorer->key, -2), scorer->totals, values);
    else
        hm_weigh_inputs(&scorer->batch, scorer->mean_field, NULL, scorer->totals, values);
}

hm_status hm_scorer_run(hm_scorer *scorer, hm_range rows, double *values, hm_error *error) {
    HM_TRY(hm_batch_load_range(&scorer->batch, &scorer->loader, rows, scorer->key, error));
    hm_scorer_weigh(scorer, values);
    for (int64_t r = 0; r < rows.count; r++) {
        if (isnan(values[r])) values[r] = -INFINITY; /* an overflow must not pass for a gap */
        if (hm_batch_row_has_gaps(&scorer->batch, r)) values[r] = NAN;
    }
    return HM_OK;
}

hm_status hm_log_weights_of_rows(hm_arena *arena, const hm_cluster *cluster, const hm_model *model,
                                 const hm_dataset *data, int64_t data_seed, double **values, hm_error *error) {
    const hm_range share = hm_cluster_share(cluster, data->rows);
    hm_scorer scorer = hm_scorer_new(arena, model, data, data_seed);
    double *mine = HM_NEW(arena, double, share.count);
    *values = HM_NEW(arena, double, data->rows);
    hm_status status = hm_arena_check(arena, error);
    for (int64_t at = 0; status == HM_OK && at < share.count; at += HM_SLAB_ROWS)
        status = hm_scorer_run(&scorer, (hm_range){share.first + at, hm_min(HM_SLAB_ROWS, share.count - at)}, mine + at,
                               error);
    HM_TRY(hm_cluster_agree(cluster, status, error));
    hm_cluster_join(cluster, mine, *values, data->rows, sizeof *mine);
    return HM_OK;
}

/* The patches of a record are not independent, so their mean is one value, which weighs as much as they all do. */
hm_status hm_average_rows(const hm_dataset *data, double *values, hm_average *average, hm_error *error) {
    hm_arena scratch = {0};
    const int64_t patches = hm_max(1, data->patches);
    double *weights = HM_NEW(&scratch, double, data->rows / patches), largest = -INFINITY;
    HM_TRY(hm_arena_check(&scratch, error));
    int64_t records = 0, rows = 0;
    for (int64_t first = 0; first < data->rows; first += patches) {
        double sum = 0;
        int64_t whole = 0;
        for (const double *value = values + first; value < values + first + patches; value++)
            if (!isnan(*value)) sum += *value, whole++, largest = fmax(largest, *value);
        if (!whole) continue;
        weights[records] = hm_dataset_weight(data, first) * (double)whole;
        values[records++] = sum / (double)whole;
        rows += whole;
    }
    const hm_average mean = rows ? hm_average_of(values, weights, records) : (hm_average){0};
    *average = (hm_average){mean.value, mean.standard_error, rows ? largest : 0, rows};
    hm_arena_free(&scratch);
    return HM_OK;
}

hm_status hm_mean_log_weight(const hm_cluster *cluster, const hm_model *model, const hm_dataset *data,
                             int64_t data_seed, hm_average *average, hm_error *error) {
    hm_arena arena = {0};
    double *all = NULL;
    hm_status status = hm_log_weights_of_rows(&arena, cluster, model, data, data_seed, &all, error);
    if (status == HM_OK) status = hm_cluster_agree(cluster, hm_average_rows(data, all, average, error), error);
    hm_arena_free(&arena);
    return status;
}
