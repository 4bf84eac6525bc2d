#include "evaluate/enumeration.h"

#include <math.h>
#include <string.h>

static int64_t sites_on(const hm_layer *layer, hm_side side) {
    return hm_layer_is_on(layer, side) ? layer->size / hm_layer_site_size(layer) : 0;
}

double hm_log2_states(const hm_model *model, hm_side side) {
    double sum = 0;
    for (const hm_layer *layer = model->layers; layer < model->layers + model->layer_count; layer++)
        if (hm_layer_is_on(layer, side))
            sum += layer->units->radix ? (double)sites_on(layer, side) * log2(layer->units->radix(layer->states))
                                       : INFINITY;
    return sum;
}

hm_digits hm_digits_from(const hm_model *model, hm_side side, int64_t first, int64_t most) {
    hm_digits digits = {{first, 0}, 1};
    int64_t site = 0;
    for (const hm_layer *layer = model->layers; layer < model->layers + model->layer_count; layer++)
        for (int64_t i = 0; i < sites_on(layer, side); i++, site++) {
            const int radix = layer->units->radix(layer->states);
            if (site < first) continue;
            if (digits.states > most / radix) return digits;
            digits.states *= radix;
            digits.sites.count++;
        }
    return digits;
}

void hm_spell_states(hm_batch *batch, hm_side side, hm_digits digits, float *row) {
    const hm_model *model = batch->model;
    for (int64_t r = 0; r < batch->rows.count; r++) {
        int64_t number = batch->rows.first + r, site = -digits.sites.first;
        for (int index = 0; index < model->layer_count; index++) {
            const hm_layer *layer = &model->layers[index];
            if (!hm_layer_is_on(layer, side)) continue;
            const int radix = layer->units->radix(layer->states);
            memset(row, 0, (size_t)layer->size * sizeof *row);
            for (int64_t i = 0; i < sites_on(layer, side); i++, site++) {
                if (site < 0 || site >= digits.sites.count) continue;
                layer->units->spell((int)(number % radix), layer->states, row + i * hm_layer_site_size(layer));
                number /= radix;
            }
            hm_buffer_write(&batch->layers[index].state, (hm_range){r, 1}, row);
        }
    }
}
