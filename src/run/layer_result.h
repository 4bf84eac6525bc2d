/* A layer's states or means as a result: with its names and the rows' ids, and in the data's own units. Local. */
#pragma once
#include "data/dataset.h"
#include "data/preprocess/pipeline.h"
#include "data/writers/writer.h"
#include "model/layer.h"

typedef struct {
    hm_result result;
    const hm_layer *layer;
    hm_runner *undoing; /* NULL to leave the values as the layer has them */
    float *values;
} hm_layer_result;

/* For `rows` rows in all, read at most `slab_rows` at a time. `data` is what they were computed from, or NULL.
 * With `undoes`, an input's preprocessing is undone. The caller checks the arena. */
hm_layer_result hm_layer_result_new(hm_arena *arena, const hm_layer *layer, const hm_dataset *data, int64_t rows,
                                    int64_t slab_rows, bool undoes);
void hm_layer_result_read(const hm_layer_result *self, const hm_buffer *states, int64_t rows, float *out);

/* One for each row. Without any, rows that are only some of a file's get their numbers in it, and others none. */
hm_strings hm_ids_of_rows(hm_arena *arena, const hm_dataset *data);
