#include "evaluate/errors.h"

#include <math.h>

#include "base/numbers.h"

static double share(double part, int64_t count) { return count ? part / (double)count : NAN; }

double hm_classification_error(const hm_layer *layer, const float *predicted, const float *truth) {
    int64_t sites = 0, likeliest = 0;
    double wrong = 0;
    for (int64_t first = 0; first < layer->size; first += layer->states) {
        if (isnan(truth[first])) continue;
        hm_find_largest(predicted + first, layer->states, 1, &likeliest);
        wrong += truth[first + likeliest] == 0;
        sites++;
    }
    return share(wrong, sites);
}

double hm_precision(const hm_layer *layer, float *predicted, const float *truth, int64_t top, int64_t *places) {
    for (int64_t i = 0; i < layer->size; i++) predicted[i] = isnan(truth[i]) ? NAN : predicted[i];
    const int64_t found = hm_find_largest(predicted, layer->size, top, places);
    double hits = 0;
    for (int64_t i = 0; i < found; i++) hits += truth[places[i]] > 0;
    return share(hits, found);
}

static double total(const float *values, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++) sum += values[i];
    return sum;
}

double hm_fill_in_error(const hm_layer *layer, const float *predicted, const float *truth) {
    const double length = layer->units->have_lengths ? total(predicted, layer->size) : 0;
    const double scale = length > 0 ? total(truth, layer->size) / length : 1;
    double squares = 0;
    int64_t known = 0;
    for (int64_t i = 0; i < layer->size; i++) {
        if (isnan(truth[i])) continue;
        const double miss = scale * predicted[i] - truth[i];
        squares += miss * miss;
        known++;
    }
    return share(squares, known);
}
