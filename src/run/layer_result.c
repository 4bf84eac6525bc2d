#include "run/layer_result.h"

#include <inttypes.h>
#include <math.h>

#include "data/column_names.h"
#include "run/coding.h"

hm_strings hm_ids_of_rows(hm_arena *arena, const hm_dataset *data) {
    const char **ids = data && (data->ids.count || data->subset) ? HM_NEW(arena, const char *, data->rows) : NULL;
    for (int64_t row = 0; ids && row < data->rows; row++)
        ids[row] =
            data->ids.count ? hm_dataset_id(data, row) : hm_format(arena, "%" PRId64, hm_dataset_record(data, row));
    return (hm_strings){ids, ids ? (int)data->rows : 0};
}

/* The value that is white in a picture, or NaN for the largest. */
static double white_of(const hm_layer *layer, bool undoes) {
    if (layer->units->form == HM_SPINS && !undoes) return NAN;
    const double most = undoes && layer->units->are_grouped ? (double)(layer->states - 1) : hm_layer_domain(layer).most;
    const double white = most * (undoes ? hm_pipeline_undone_scale(layer->pipeline) : 1);
    return isfinite(white) ? white : NAN;
}

/* SITE=STATE for each unit, with the names and words that are known. */
static const char *const *names_of_states(hm_arena *arena, const hm_layer *layer) {
    const hm_strings names = hm_split_column_names(arena, layer->unit_names), words = hm_words_of_states(arena, layer);
    const int sites = (int)hm_layer_sites(layer);
    const char **columns = HM_NEW(arena, const char *, layer->size);
    for (int i = 0; columns && i < sites; i++) {
        const char *site = names.count == sites ? names.items[i]
                           : sites == 1         ? layer->name
                                                : hm_format(arena, "%s_%d", layer->name, i);
        for (int k = 0; k < layer->states; k++)
            columns[i * layer->states + k] =
                words.count ? hm_format(arena, "%s=%s", site, words.items[k]) : hm_format(arena, "%s=%d", site, k);
    }
    return columns;
}

hm_layer_result hm_layer_result_new(hm_arena *arena, const hm_layer *layer, const hm_dataset *data, int64_t rows,
                                    int64_t slab_rows, bool undoes) {
    undoes &= layer->pipeline && hm_pipeline_length(layer->pipeline) > 0;
    const hm_shape *row = undoes ? hm_pipeline_undone_shape(layer->pipeline) : &layer->shape;
    hm_layer_result self = {
        .result = {layer->name, .type = HM_FLOAT32, .shape = {row->axes + 1, {rows}}, .white = white_of(layer, undoes),
                   .ids = hm_ids_of_rows(arena, data)},
        .layer = layer,
        .undoing = undoes ? hm_runner_new_undoing(arena, layer->pipeline, true) : NULL,
        .values = undoes ? HM_NEW(arena, float, (slab_rows * layer->size)) : NULL,
    };
    for (int axis = 0; axis < row->axes; axis++) self.result.shape.size[axis + 1] = row->size[axis];
    const hm_strings names = hm_split_column_names(arena, layer->unit_names);
    if (names.count == hm_shape_product(row, 0)) self.result.columns = names.items;
    if (!layer->units->are_grouped) return self;
    if (!undoes) self.result.columns = names_of_states(arena, layer);
    if (undoes && hm_pipeline_undone_scale(layer->pipeline) == 1) {
        self.result.words = hm_words_of_states(arena, layer);
        self.result.word_columns = (hm_range){0, hm_shape_product(row, 0)};
    }
    return self;
}

void hm_layer_result_read(const hm_layer_result *self, const hm_buffer *states, int64_t rows, float *out) {
    hm_layer_read(self->layer, states, (hm_range){0, rows}, self->undoing ? self->values : out);
    if (!self->undoing) return;
    for (int64_t i = 0; self->layer->units->form == HM_SPINS && i < rows * self->layer->size; i++)
        self->values[i] = (self->values[i] + 1) / 2; /* the steps end in bits */
    hm_runner_undo(self->undoing, self->values, rows, out);
}
