#include "model/copies.h"

#include <string.h>

hm_model hm_model_like(hm_arena *arena, const hm_model *model) {
    hm_model copy = *model;
    copy.layers = HM_NEW(arena, hm_layer, model->layer_count);
    copy.connections = HM_NEW(arena, hm_connection, model->connection_count);
    if (arena->failed) return (hm_model){0};
    for (int i = 0; i < model->layer_count; i++) copy.layers[i] = hm_layer_description(&model->layers[i]);
    for (int i = 0; i < model->connection_count; i++) copy.connections[i] = model->connections[i];
    hm_model_allocate(arena, &copy);
    for (int i = 0; i < model->layer_count; i++)
        if (copy.layers[i].lengths)
            memcpy(copy.layers[i].lengths, model->layers[i].lengths, HM_LENGTH_QUANTILES * sizeof(int32_t));
    return copy;
}

void hm_model_copy(hm_model *out, const hm_model *model) { hm_model_interpolate(out, model, model, 0); }

void hm_model_interpolate(hm_model *out, const hm_model *from, const hm_model *to, float share) {
    for (int i = 0; i < out->arrays.count; i++)
        if (out->arrays.entries[i].buffer) /* all but the rows' lengths, which never change */
            hm_kernel_interpolate(out->arrays.entries[i].buffer, from->arrays.entries[i].buffer,
                                  to->arrays.entries[i].buffer, share);
    hm_model_refresh(out);
}

void hm_model_register(const hm_model *model, const char *prefix, hm_registry *state) {
    for (int i = 0; i < model->arrays.count; i++) {
        hm_entry entry = model->arrays.entries[i];
        entry.name = hm_format(state->arena, "%s%s", prefix, entry.name);
        hm_register(state, entry);
    }
}
