#include "evaluate/layer_rows.h"

#include <inttypes.h>
#include <math.h>

#include "evaluate/scorer.h"

bool hm_row_shows_anything(const hm_dataset *data, int64_t row) {
    for (int i = 0; i < data->layer_count; i++) {
        const hm_matrix *matrix = data->matrices[i];
        if (matrix && hm_matrix_gap_count(matrix, hm_dataset_stored_row(data, i, row)) < matrix->encoding.columns)
            return true;
    }
    return false;
}

hm_layer_rows hm_layer_rows_given(hm_arena *arena, const hm_model *model, const hm_dataset *data, int layer) {
    return (hm_layer_rows){model, data, layer, .loader = hm_loader_of_layer(arena, data, layer, HM_SLAB_ROWS)};
}

hm_layer_rows hm_layer_rows_predicted(hm_arena *arena, const hm_model *model, const hm_dataset *data, int layer,
                                      int64_t seed) {
    if (data->matrices[layer] && !hm_dataset_has_gaps(data, layer))
        return hm_layer_rows_given(arena, model, data, layer);
    return (hm_layer_rows){model, data, layer,
                           .predictor = hm_predictor_new(arena, model, data, HM_VISIBLE, layer, HM_SLAB_ROWS, seed)};
}

void hm_data_to_values(const hm_layer *layer, float *row) {
    for (int64_t i = 0; layer->units->form == HM_SPINS && i < layer->size; i++) row[i] = 2 * row[i] - 1;
}

static hm_status read_rows(hm_layer_rows *self, hm_range rows, float *values, hm_error *error) {
    const hm_layer *layer = &self->model->layers[self->layer];
    for (int64_t r = 0; r < rows.count; r++) self->loader.rows[r] = rows.first + r;
    HM_TRY(hm_loader_fetch(&self->loader, rows.count, error));
    for (int64_t r = 0; r < rows.count; r++, values += layer->size) {
        hm_row_values(self->data->matrices[self->layer]->encoding, self->loader.fetched[self->layer][r], NAN, values);
        hm_data_to_values(layer, values);
    }
    return HM_OK;
}

/* An overflow must not pass for a gap. */
static hm_status predict(hm_layer_rows *self, hm_range rows, float *values, hm_error *error) {
    const hm_layer *layer = &self->model->layers[self->layer];
    const hm_buffer *means = NULL;
    HM_TRY(hm_predict(self->predictor, rows, &means, error));
    hm_layer_read(layer, means, (hm_range){0, rows.count}, values);
    for (int64_t row = rows.first; row < rows.first + rows.count; row++, values += layer->size) {
        const bool shows = hm_row_shows_anything(self->data, row);
        for (int64_t i = 0; i < layer->size; i++) {
            if (!shows) values[i] = NAN;
            if (shows && !isfinite(values[i]))
                return hm_fail(error, HM_FAILED, "the means of \"%s\" overflow in row %" PRId64 " (counted from 0)",
                               layer->name, row);
        }
    }
    return HM_OK;
}

hm_status hm_layer_rows_read(hm_layer_rows *self, hm_range rows, float *values, hm_error *error) {
    return (self->predictor ? predict : read_rows)(self, rows, values, error);
}
