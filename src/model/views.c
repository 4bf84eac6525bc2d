#include "model/views.h"

static hm_layer *origin_of(const hm_model *view, int layer) { return &view->source->layers[view->origins[layer]]; }

static void use_bias(hm_layer *layer, hm_buffer term, hm_buffer scratch) {
    layer->own.terms[0] = term;
    layer->bias = layer->units->have_deviation ? scratch : term;
}

static void add_layer(hm_arena *arena, hm_model *view, int origin, hm_side side) {
    view->origins[view->layer_count] = origin;
    if (side == HM_VISIBLE && view->source->layers[origin].is_middle)
        view->below[view->layer_count] = hm_view_new(arena, view->source, origin);
    hm_layer *layer = &view->layers[view->layer_count++];
    *layer = view->source->layers[origin];
    layer->side = side;
    layer->summed = side == HM_HIDDEN;
    layer->follows_length &= side == HM_HIDDEN;
    layer->doubled = layer->is_middle && !view->source->directed;
    const hm_buffer scratch = hm_buffer_new(arena, HM_REALS, 1, layer->size);
    if (layer->is_middle && side == HM_HIDDEN) use_bias(layer, layer->upward_bias, scratch);
    if (layer->doubled && side == HM_VISIBLE) use_bias(layer, hm_buffer_new(arena, HM_REALS, 1, layer->size), scratch);
    layer->lateral = layer->is_middle = false;
}

hm_model *hm_view_new(hm_arena *arena, const hm_model *source, int layer) {
    hm_model *view = HM_NEW(arena, hm_model, 1);
    if (!view) return NULL;
    *view =
        (hm_model){HM_NEW(arena, hm_layer, source->layer_count), HM_NEW(arena, hm_connection, source->connection_count),
                   .source = source, .below = HM_NEW(arena, hm_model *, source->layer_count),
                   .origins = HM_NEW(arena, int, source->layer_count)};
    if (arena->failed) return NULL;
    for (const hm_connection *each = source->connections; each < source->connections + source->connection_count;
         each++) {
        if (each->upper != layer || hm_is_lateral(each)) continue;
        view->connections[view->connection_count++] = *each;
        add_layer(arena, view, each->lower, HM_VISIBLE);
    }
    for (int i = 0; i < view->connection_count; i++) {
        view->connections[i].lower = i;
        view->connections[i].upper = view->layer_count;
    }
    add_layer(arena, view, layer, HM_HIDDEN);
    return view;
}

const hm_model *hm_view_beneath(const hm_model *view, int layer) {
    const hm_model *found = view->origins[view->layer_count - 1] == layer ? view : NULL;
    for (int i = 0; !found && i < view->layer_count; i++)
        found = view->below[i] ? hm_view_beneath(view->below[i], layer) : NULL;
    return found;
}

/* What the source's bias is multiplied by, and the view's is not. */
static float length_of(const hm_model *view, int layer) {
    const bool per_word = origin_of(view, layer)->follows_length && !view->layers[layer].follows_length;
    return per_word ? view->source->layers[hm_model_layer_with_lengths(view->source)].mean_length : 1;
}

void hm_view_follow(hm_model *view) {
    for (int i = 0; i < view->layer_count; i++) {
        hm_layer *layer = &view->layers[i];
        const hm_layer *origin = origin_of(view, i);
        layer->mean_length = origin->mean_length;
        if (view->below[i]) hm_view_follow(view->below[i]);
        if (!layer->doubled || layer->side == HM_HIDDEN) continue;
        hm_kernel_blend(layer->own.terms, 0, origin->own.terms, length_of(view, i));
        hm_kernel_blend(layer->own.terms, 1, &origin->upward_bias, -length_of(view, i));
    }
}

void hm_view_register(hm_model *view, hm_registry *state) {
    for (hm_layer *layer = view->layers; layer < view->layers + view->layer_count; layer++)
        if (layer->doubled && layer->side == HM_VISIBLE)
            hm_register(state, (hm_entry){hm_format(state->arena, "/state/pretraining/%s/bias_down", layer->name),
                                          hm_vector_shape(layer->size), .buffer = layer->own.terms});
}

/* Until the machine above has been trained, the upward bias stands for both. */
void hm_view_assemble(const hm_model *view) {
    for (int i = 0; i < view->layer_count; i++) {
        const hm_layer *layer = &view->layers[i];
        hm_layer *origin = origin_of(view, i);
        if (!layer->doubled) continue;
        hm_kernel_blend(origin->own.terms, 0, &origin->upward_bias, 1);
        hm_kernel_blend(origin->own.terms, 1, layer->own.terms, 1 / length_of(view, i));
        hm_layer_commit(origin);
    }
}
