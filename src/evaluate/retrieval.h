/* Ranks items for each query by the cosine of their vectors, and finds its average precision: the mean, over the items
 * of its class, of their share among the items that are at least as near. Every call is local. */
#pragma once
#include "data/dataset.h"

/* A vector and a class for each row of the data. A row takes no part if its class is NaN. */
typedef struct {
    float *vectors, *classes;
    int64_t width;
} hm_embedding;

/* Sets the class of each row whose vector is NaN to that too. Takes the mean of the others' vectors from each, and
 * scales it to length 1. Returns how many they are. `mean` is room for one vector. */
int64_t hm_embedding_normalise(hm_embedding *embedding, const hm_dataset *data, double *mean);

typedef struct hm_retriever hm_retriever;

/* Only allocates, and copies the items' vectors. Their classes must outlive it. An item counts by its row's weight. */
hm_retriever *hm_retriever_new(hm_arena *arena, const hm_dataset *data, const hm_embedding *items);
/* NaN for a query whose class no item has. */
void hm_average_precisions(hm_retriever *self, const hm_embedding *queries, hm_range rows, double *precisions);
