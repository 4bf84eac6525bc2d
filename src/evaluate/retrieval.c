#include "evaluate/retrieval.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/product.h"

enum { QUERIES_AT_ONCE = 32 };

static void normalise(float *vector, const double *mean, int64_t width) {
    double squares = 0;
    for (int64_t i = 0; i < width; i++) squares += (vector[i] - mean[i]) * (vector[i] - mean[i]);
    const double scale = squares > 0 ? 1 / sqrt(squares) : 0;
    for (int64_t i = 0; i < width; i++) vector[i] = (float)((vector[i] - mean[i]) * scale);
}

int64_t hm_embedding_normalise(hm_embedding *embedding, const hm_dataset *data, double *mean) {
    const int64_t width = embedding->width;
    int64_t count = 0;
    double total = 0;
    memset(mean, 0, (size_t)width * sizeof *mean);
    for (int64_t row = 0; row < data->rows; row++) {
        const float *vector = embedding->vectors + row * width;
        if (isnan(*vector)) embedding->classes[row] = NAN;
        if (isnan(embedding->classes[row])) continue;
        const double weight = hm_dataset_weight(data, row);
        for (int64_t i = 0; i < width; i++) mean[i] += weight * vector[i];
        total += weight;
        count++;
    }
    for (int64_t i = 0; total > 0 && i < width; i++) mean[i] /= total;
    for (int64_t row = 0; row < data->rows; row++) {
        float *vector = embedding->vectors + row * width;
        if (isnan(embedding->classes[row]))
            memset(vector, 0, (size_t)width * sizeof *vector);
        else
            normalise(vector, mean, width);
    }
    return count;
}

/* The weights of the items from one hit's cosine up to the next hit's. */
typedef struct {
    double hits, all;
} band;

struct hm_retriever {
    const hm_dataset *data;
    const float *classes;
    hm_multiplier *multiplier;
    float *cosines; /* by query, then by item */
    float *cuts;    /* those of a query's hits, falling */
    band *bands;
};

hm_retriever *hm_retriever_new(hm_arena *arena, const hm_dataset *data, const hm_embedding *items) {
    hm_retriever *self = HM_NEW(arena, hm_retriever, 1);
    const hm_product *product = hm_product_new(arena, items->vectors, items->width, data->rows, true);
    if (!self || !product) return NULL;
    *self = (hm_retriever){data,
                           items->classes,
                           hm_multiplier_new(arena, product, true),
                           HM_NEW(arena, float, (QUERIES_AT_ONCE * data->rows)),
                           HM_NEW(arena, float, data->rows),
                           HM_NEW(arena, band, data->rows)};
    return self;
}

static int falling(const void *a, const void *b) {
    const float first = *(const float *)a, second = *(const float *)b;
    return (first < second) - (first > second);
}

/* The first cut that the cosine reaches, given that it reaches the last. */
static int64_t band_of(float cosine, const float *cuts, int64_t count) {
    int64_t first = 0;
    for (; count > 1; count -= count / 2) first += cuts[first + count / 2 - 1] > cosine ? count / 2 : 0;
    return first;
}

/* Only the hits need sorting. */
static double average_precision(hm_retriever *self, const float *cosines, float class) {
    int64_t count = 0;
    for (int64_t item = 0; item < self->data->rows; item++)
        if (self->classes[item] == class) self->cuts[count++] = cosines[item];
    if (!count) return NAN;
    qsort(self->cuts, (size_t)count, sizeof *self->cuts, falling);
    memset(self->bands, 0, (size_t)count * sizeof *self->bands);
    for (int64_t item = 0; item < self->data->rows; item++) {
        if (isnan(self->classes[item]) || cosines[item] < self->cuts[count - 1]) continue;
        band *own = &self->bands[band_of(cosines[item], self->cuts, count)];
        const double weight = hm_dataset_weight(self->data, item);
        own->all += weight;
        own->hits += self->classes[item] == class ? weight : 0;
    }
    band above = {0};
    double sum = 0;
    for (const band *each = self->bands; each < self->bands + count; each++) {
        above = (band){above.hits + each->hits, above.all + each->all};
        if (each->hits > 0) sum += each->hits * above.hits / above.all;
    }
    return above.hits > 0 ? sum / above.hits : NAN;
}

void hm_average_precisions(hm_retriever *self, const hm_embedding *queries, hm_range rows, double *precisions) {
    for (int64_t r = 0; r < rows.count; r++) {
        const int64_t row = rows.first + r, place = r % QUERIES_AT_ONCE;
        if (place == 0)
            hm_multiply(self->multiplier, queries->vectors + row * queries->width,
                        hm_min(QUERIES_AT_ONCE, rows.count - r), self->cosines);
        precisions[r] = average_precision(self, self->cosines + place * self->data->rows, queries->classes[row]);
    }
}
