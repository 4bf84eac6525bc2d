#include "run/migration.h"

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include "data/preprocess/pipeline.h"
#include "data/source.h"
#include "data/survey.h"

enum { SLAB_VALUES = 1 << 15 };

/* Format 1 had one input, from 0 to 1 and with no gaps. It hashed all rows in the smallest storage that held them,
 * after each slab had been through the smallest that held the slabs so far. */
static hm_status hash_rows(hm_arena *scratch, hm_reader *reader, const hm_layer *layer, uint64_t *hash,
                           hm_error *error) {
    const int64_t rows = hm_reader_shape(reader)->size[0], columns = hm_shape_product(hm_reader_shape(reader), 1);
    const int64_t slab_rows = hm_divide_up(SLAB_VALUES, columns);
    const hm_range steps = {0, hm_pipeline_length(layer->pipeline)};
    float *slab = HM_NEW(scratch, float, slab_rows *columns), *encoded = HM_NEW(scratch, float, columns + 1);
    XXH3_state_t *states = HM_NEW(scratch, XXH3_state_t, HM_FLOATS + 1);
    HM_TRY(hm_arena_check(scratch, error));
    for (int storage = 0; storage <= HM_FLOATS; storage++)
        XXH3_64bits_reset_withSeed(&states[storage], (uint64_t)columns * 4 + storage);
    hm_encoding so_far = {.columns = columns};
    for (int64_t first = 0; first < rows; first += slab_rows) {
        const int64_t count = hm_min(slab_rows, rows - first) * columns;
        HM_TRY(hm_reader_next(reader, slab, count / columns, error));
        HM_TRY(hm_pipeline_apply_to_values(layer->pipeline, steps, slab, count, error));
        if (hm_survey(slab, count, hm_layer_domain(layer), &so_far) >= 0 || so_far.has_gaps)
            return hm_fail(error, HM_BAD_INPUT, "format 1 had no such values");
        for (float *row = slab; row < slab + count; row += columns)
            for (hm_encoding each = so_far; each.storage <= HM_FLOATS; each.storage++) {
                hm_encode(each, row, 1, encoded);
                XXH3_64bits_update(&states[each.storage], encoded, hm_encoded_bytes(each));
                hm_row_values(each, (hm_row){.encoded = encoded}, 0, row);
            }
    }
    *hash = XXH3_64bits_digest(&states[so_far.storage]);
    return HM_OK;
}

static bool has_format_1_fingerprint(const hm_inputs *inputs, uint64_t fingerprint) {
    const hm_dataset *train = &inputs->splits[HM_TRAIN];
    const hm_layer *layer = &inputs->model->layers[0];
    const hm_source source = hm_inputs_source(inputs, 0, &inputs->job->splits[HM_TRAIN].feeds[0].source);
    hm_arena scratch = {0};
    hm_reader *reader = NULL;
    hm_error differs;
    uint64_t rows = 0;
    const bool hashed =
        hm_source_open(&scratch, &source, hm_shape_product(&layer->shape, 0), &reader, &differs) == HM_OK &&
        hash_rows(&scratch, reader, layer, &rows, &differs) == HM_OK;
    hm_reader_close(reader);
    hm_arena_free(&scratch);
    const uint64_t subset = train->subset ? XXH3_64bits(train->subset, (size_t)train->rows * sizeof *train->subset) : 0;
    return hashed && XXH3_64bits_withSeed(&rows, sizeof rows, subset) == fingerprint;
}

bool hm_is_trained_on(const hm_snapshot *saved, const hm_inputs *inputs) {
    const hm_dataset *train = &inputs->splits[HM_TRAIN];
    if (saved->format == 1 && saved->train_fingerprint && train->rows)
        return has_format_1_fingerprint(inputs, saved->train_fingerprint);
    return hm_dataset_fingerprint(train) == saved->train_fingerprint;
}
