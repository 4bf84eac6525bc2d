/* Rows of data for some of a model's layers, and the way from them into kernel buffers. Every call is local. */
#pragma once
#include "data/matrix.h"
#include "kernel/kernel.h"

typedef struct {
    int64_t rows;                     /* 0 for a split that the job does not have */
    const hm_matrix *const *matrices; /* by layer; NULL where a layer has no data */
    int layer_count;
    const int64_t *subset; /* which rows of the matrices, ascending; NULL for all */
} hm_dataset;

static inline int64_t hm_dataset_stored_row(const hm_dataset *data, int64_t row) {
    return data->subset ? data->subset[row] : row;
}

/* Identifies the values and their order, wherever the files are and whatever their format. */
uint64_t hm_dataset_fingerprint(const hm_dataset *data);
/* Of a layer that has data: whether every value is 0 or 1, and whether any value or row is missing. */
bool hm_dataset_is_binary(const hm_dataset *data, int layer);
bool hm_dataset_has_gaps(const hm_dataset *data, int layer);
/* The first layer whose rows are probabilities and stay so, or -1. */
int hm_dataset_layer_of_probabilities(const hm_dataset *data);
/* Each column's mean over the rows and two more, one of 0s and one of 1s: so no mean is 0 or 1. */
HM_MUST_CHECK hm_status hm_dataset_smoothed_means(const hm_dataset *data, int layer, float *means, hm_error *error);

/* Fills buffers with chosen rows. */
typedef struct {
    const hm_dataset *data;
    int64_t *rows; /* the caller sets these before a fetch */
    float *row;
    hm_buffer *probabilities; /* by layer */
} hm_loader;

hm_loader hm_loader_new(hm_arena *arena, const hm_dataset *data, int64_t capacity);
/* Makes the first `count` of `rows` ready to load. */
HM_MUST_CHECK hm_status hm_loader_fetch(hm_loader *loader, int64_t count, hm_error *error);
/* Loads as many ready rows as `out` has. Where it is bits and the data is not, the bits are drawn. A value that is
 * missing is loaded as 0, and is a 1 in the bits `gaps`, which may be NULL. */
void hm_loader_load(hm_loader *loader, int layer, hm_noise noise, hm_buffer *out, hm_buffer *gaps);
