#include "evaluate/pseudo.h"

#include <math.h>

#include "base/numbers.h"

enum { MOST_PASSES = 32 };

struct hm_pseudo {
    hm_batch *batch;
    hm_totals *totals;
    float *row;
    double *changed, *normalisers, *sums; /* by row */
};

static bool is_listed(const hm_layer *layer) { return layer->side == HM_VISIBLE && layer->units->radix; }

bool hm_has_pseudo_likelihood(const hm_model *model) {
    for (int i = 0; i < model->layer_count; i++)
        if (is_listed(&model->layers[i])) return true;
    return false;
}

hm_pseudo *hm_pseudo_new(hm_arena *arena, hm_batch *batch) {
    hm_pseudo *pseudo = HM_NEW(arena, hm_pseudo, 1);
    const int64_t rows = batch->rows.count, widest = hm_model_widest_layer(batch->model);
    if (pseudo)
        *pseudo = (hm_pseudo){batch,
                              hm_totals_new(arena, rows, widest),
                              HM_NEW(arena, float, widest),
                              HM_NEW(arena, double, rows),
                              HM_NEW(arena, double, rows),
                              HM_NEW(arena, double, rows)};
    return pseudo;
}

/* Makes each row its original with one site in another state. The global row r takes the site `shift` + r. */
static void change_site(hm_pseudo *pseudo, int index, int64_t shift, int digit) {
    const hm_layer *layer = &pseudo->batch->model->layers[index];
    hm_batch_layer *states = &pseudo->batch->layers[index];
    const int64_t width = hm_layer_site_size(layer), sites = layer->size / width;
    for (int64_t r = 0; r < pseudo->batch->rows.count; r++) {
        hm_buffer_read(&states->spare, (hm_range){r, 1}, pseudo->row);
        layer->units->spell(digit, layer->states,
                            pseudo->row + (shift + pseudo->batch->rows.first + r) % sites * width);
        hm_buffer_write(&states->state, (hm_range){r, 1}, pseudo->row);
    }
}

static void add_layer(hm_pseudo *pseudo, int index, const double *log_weights) {
    const hm_layer *layer = &pseudo->batch->model->layers[index];
    hm_batch_layer *states = &pseudo->batch->layers[index];
    const int radix = layer->units->radix(layer->states);
    const int64_t rows = pseudo->batch->rows.count, sites = layer->size / hm_layer_site_size(layer);
    const int64_t taken = hm_min(sites, hm_max(1, MOST_PASSES / radix));
    hm_buffer_copy(&states->spare, &states->state);
    for (int64_t k = 0; k < taken; k++) {
        for (int64_t r = 0; r < rows; r++) pseudo->normalisers[r] = -INFINITY;
        for (int digit = 0; digit < radix; digit++) {
            change_site(pseudo, index, k * sites / taken, digit);
            hm_batch_log_weights(pseudo->batch, pseudo->totals, pseudo->changed);
            for (int64_t r = 0; r < rows; r++)
                pseudo->normalisers[r] = hm_log_sum_exp((double[]){pseudo->normalisers[r], pseudo->changed[r]}, 2);
        }
        for (int64_t r = 0; r < rows; r++)
            pseudo->sums[r] += (log_weights[r] - pseudo->normalisers[r]) * (double)sites / (double)taken;
    }
    hm_buffer_copy(&states->state, &states->spare);
}

const double *hm_pseudo_likelihoods(hm_pseudo *pseudo, const double *log_weights) {
    for (int64_t r = 0; r < pseudo->batch->rows.count; r++) pseudo->sums[r] = 0;
    for (int i = 0; i < pseudo->batch->model->layer_count; i++)
        if (is_listed(&pseudo->batch->model->layers[i])) add_layer(pseudo, i, log_weights);
    return pseudo->sums;
}
