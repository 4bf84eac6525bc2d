#include "evaluate/path.h"

void hm_path_make_origin(hm_model *model) {
    for (const hm_entry *entry = model->arrays.entries; entry < model->arrays.entries + model->arrays.count; entry++)
        if (entry->shape.axes > 1) hm_buffer_fill(entry->buffer, 0); /* weights */
    for (hm_layer *layer = model->layers; layer < model->layers + model->layer_count; layer++) {
        if (!layer->data_mean.data) continue;
        hm_buffer_copy(&layer->own.terms[0], &layer->independent.terms[0]);
        hm_layer_commit(layer);
    }
    hm_model_refresh(model);
}

void hm_path_leave_origin(hm_batch *chains, hm_key key, hm_totals *totals) {
    hm_batch_update(chains, HM_KEPT, &(hm_pass){.draws = true, .key = key, .tally = {totals, HM_NORMALISER, 1}});
    hm_batch_add_own_terms(chains, HM_KEPT, NULL, -1, totals);
}

void hm_path_reach_origin(hm_batch *chains, hm_totals *totals) {
    hm_batch_update(chains, HM_KEPT, &(hm_pass){.tally = {totals, HM_NORMALISER, -1}});
    hm_batch_add_own_terms(chains, HM_KEPT, NULL, 1, totals);
}

void hm_path_visit(hm_batch *chains, hm_key key, hm_totals *totals) {
    hm_batch_add_own_terms(chains, HM_KEPT, NULL, 1, totals);
    hm_batch_add_inner(chains, HM_KEPT, false, 1, totals);
    hm_batch_update(chains, HM_SUMMED,
                    &(hm_pass){.draws = true, .key = key, .repeats = true, .tally = {totals, HM_NORMALISER, 1}});
    hm_batch_update(chains, HM_KEPT, &(hm_pass){.draws = true, .key = key});
    hm_batch_add_log_weight(chains, HM_KEPT, false, -1, totals);
}
