/* A layer's values in rows of data: as the rows hold them, or as the model predicts them. Every call is local. */
#pragma once
#include "infer/prediction.h"

typedef struct {
    const hm_model *model;
    const hm_dataset *data;
    int layer;
    hm_predictor *predictor; /* or NULL */
    hm_loader loader;        /* without one */
} hm_layer_rows;

/* Whether the row has any value at all. */
bool hm_row_shows_anything(const hm_dataset *data, int64_t row);

/* These only allocate, for up to HM_SLAB_ROWS rows at a time. A value that is missing is read as NaN. */
hm_layer_rows hm_layer_rows_given(hm_arena *arena, const hm_model *model, const hm_dataset *data, int layer);
/* The means given the inputs that the data has. A row that shows nothing is read as NaN. */
hm_layer_rows hm_layer_rows_predicted(hm_arena *arena, const hm_model *model, const hm_dataset *data, int layer,
                                      int64_t seed);
HM_MUST_CHECK hm_status hm_layer_rows_read(hm_layer_rows *self, hm_range rows, float *values, hm_error *error);

/* Data and its means give spins as 0 and 1. Makes those -1 and 1, and leaves other units as they are. */
void hm_data_to_values(const hm_layer *layer, float *row);
