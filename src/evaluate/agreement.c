#include "evaluate/agreement.h"

#include <math.h>
#include <string.h>

enum { MOST_UNITS = 128, MOST_PAIRS = MOST_UNITS * (MOST_UNITS - 1) / 2, SAMPLES = 2 };

typedef struct {
    int layer;
    int64_t unit, site;
} place;

struct hm_comparer {
    const hm_cluster *cluster;
    hm_batch_share samples[SAMPLES];
    place places[MOST_UNITS];
    int count;
    float *row, *all;
    double products[MOST_UNITS][MOST_UNITS], means[SAMPLES][MOST_UNITS], covariances[SAMPLES][MOST_PAIRS];
};

static place place_of(const hm_model *model, int64_t unit) {
    for (int i = 0;; i++) {
        const hm_layer *layer = &model->layers[i];
        if (layer->side != HM_VISIBLE) continue;
        if (unit < layer->size)
            return (place){i, unit, layer->units->have_lengths ? unit : unit / hm_layer_site_size(layer)};
        unit -= layer->size;
    }
}

hm_comparer *hm_comparer_new(hm_arena *arena, const hm_cluster *cluster, hm_batch_share rows, hm_batch_share chains) {
    hm_comparer *comparer = HM_NEW(arena, hm_comparer, 1);
    if (!comparer) return NULL;
    const hm_model *model = rows.batch->model;
    const int64_t units = hm_model_side_size(model, HM_VISIBLE);
    comparer->cluster = cluster;
    comparer->samples[0] = rows;
    comparer->samples[1] = chains;
    comparer->count = (int)hm_min(units, MOST_UNITS);
    /* Anywhere in its own stretch, or the choice could fall in step with the states of a site. */
    for (int i = 0; i < comparer->count; i++) {
        const hm_range stretch = hm_share_of(i, comparer->count, units);
        comparer->places[i] = place_of(model, stretch.first + i % stretch.count);
    }
    comparer->row = HM_NEW(arena, float, hm_model_widest_layer(model));
    comparer->all = HM_NEW(arena, float, hm_max(rows.count, chains.count) * comparer->count);
    return comparer;
}

/* Shares may be of any sizes, so each rank puts its rows in their places among zeros, and the sum is exact. */
static void collect(hm_comparer *comparer, hm_batch_share sample) {
    const size_t values = (size_t)(sample.count * comparer->count);
    float *mine = comparer->all + sample.batch->rows.first * comparer->count;
    memset(comparer->all, 0, values * sizeof *comparer->all);
    for (int64_t r = 0; r < sample.batch->rows.count; r++)
        for (int i = 0; i < comparer->count; i++) {
            const int layer = comparer->places[i].layer;
            if (i == 0 || layer != comparer->places[i - 1].layer)
                hm_layer_read(&sample.batch->model->layers[layer], &sample.batch->layers[layer].state, (hm_range){r, 1},
                              comparer->row);
            mine[r * comparer->count + i] = comparer->row[comparer->places[i].unit];
        }
    hm_cluster_sum_reals(comparer->cluster, comparer->all, values);
}

/* Returns the number of pairs. */
static int find_moments(hm_comparer *comparer, int64_t rows, double *means, double *covariances) {
    int pairs = 0;
    memset(means, 0, sizeof comparer->means[0]);
    memset(comparer->products, 0, sizeof comparer->products);
    for (const float *row = comparer->all; row < comparer->all + rows * comparer->count; row += comparer->count)
        for (int i = 0; i < comparer->count; i++) {
            means[i] += row[i];
            for (int j = 0; row[i] != 0 && j < i; j++) comparer->products[i][j] += (double)row[i] * row[j];
        }
    for (int i = 0; i < comparer->count; i++) {
        means[i] /= (double)rows;
        for (int j = 0; j < i; j++)
            if (comparer->places[i].layer != comparer->places[j].layer ||
                comparer->places[i].site != comparer->places[j].site)
                covariances[pairs++] = comparer->products[i][j] / (double)rows - means[i] * means[j];
    }
    return pairs;
}

static double pearson(const double *x, const double *y, int count) {
    double x_mean = 0, y_mean = 0, xx = 0, xy = 0, yy = 0;
    for (int i = 0; i < count; i++) {
        x_mean += x[i] / count;
        y_mean += y[i] / count;
    }
    for (int i = 0; i < count; i++) {
        xx += (x[i] - x_mean) * (x[i] - x_mean);
        xy += (x[i] - x_mean) * (y[i] - y_mean);
        yy += (y[i] - y_mean) * (y[i] - y_mean);
    }
    return xx > 0 && yy > 0 ? xy / sqrt(xx * yy) : NAN;
}

hm_agreement hm_comparer_read(hm_comparer *comparer) {
    int pairs = 0;
    for (int i = 0; i < SAMPLES; i++) {
        collect(comparer, comparer->samples[i]);
        pairs = find_moments(comparer, comparer->samples[i].count, comparer->means[i], comparer->covariances[i]);
    }
    return (hm_agreement){pearson(comparer->means[0], comparer->means[1], comparer->count),
                          pearson(comparer->covariances[0], comparer->covariances[1], pairs)};
}
