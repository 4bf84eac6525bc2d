#include "run/coding.h"

#include <inttypes.h>
#include <string.h>

#include "data/column_names.h"
#include "data/preprocess/step.h"
#include "data/source.h"

enum { SLAB_VALUES = 1 << 15 };

static bool has_spins(const hm_layer *layer) { return layer->units->form == HM_SPINS; }

static bool binarizes(const hm_job_pathway *pathway) {
    for (int i = 0; pathway && i < pathway->step_count; i++)
        if (strcmp(pathway->steps[i].type, hm_step_binarize.name) == 0) return true;
    return false;
}

/* A vocabulary names columns, not classes. */
static hm_strings class_words(hm_arena *arena, const char *words, const char *column_names) {
    return hm_split_column_names(arena, words && column_names && strcmp(words, column_names) == 0 ? NULL : words);
}

const char *hm_words_of_alphabet(hm_arena *arena, const hm_job_pathway *pathway) {
    const char *words = NULL;
    for (const char *c = pathway->alphabet; c && *c; c++)
        words = words ? hm_format(arena, "%s\n%c", words, *c) : hm_format(arena, "%c", *c);
    return words;
}

hm_strings hm_words_of_states(hm_arena *arena, const hm_layer *layer) {
    const hm_strings words = class_words(arena, layer->words, layer->unit_names);
    return layer->units->are_grouped && words.count == layer->states ? words : (hm_strings){0};
}

/* It stops at a negative value, which settles the matter for spins and is no class. */
static hm_status read_extent(hm_arena *scratch, hm_reader *reader, bool any_shapes, hm_extent *extent,
                             hm_error *error) {
    const int64_t total = hm_reader_shape(reader)->size[0];
    float *values = NULL;
    for (int64_t first = 0, rows = 0, room = 0; first < total && extent->least >= 0; first += rows) {
        const hm_shape row = hm_reader_row_shape(reader, first);
        const int64_t columns = hm_shape_product(&row, 0);
        rows = any_shapes ? 1 : hm_min(total - first, hm_divide_up(SLAB_VALUES, columns));
        if (rows * columns > room) values = HM_NEW(scratch, float, room += rows * columns);
        if (!values) return hm_out_of_memory(error);
        HM_TRY(hm_reader_next(reader, values, rows, error));
        for (int64_t i = 0; i < rows * columns; i++) {
            if (values[i] < extent->least) extent->least = values[i];
            if (values[i] > extent->most) extent->most = values[i];
        }
    }
    return HM_OK;
}

static hm_status find_extent(const hm_source *source, hm_reading reading, hm_extent *extent, hm_error *error) {
    hm_arena scratch = {0};
    hm_reader *reader = NULL;
    hm_status status = hm_source_open_as(&scratch, source, reading, &reader, error);
    if (status == HM_OK) status = read_extent(&scratch, reader, reading.any_shapes, extent, error);
    hm_reader_close(reader);
    hm_arena_free(&scratch);
    return status;
}

hm_status hm_coding_survey(const hm_context *context, const hm_job_pathway *pathway, const hm_layer *layer,
                           const hm_matrix *matrix, hm_reading reading, hm_extent *extent, hm_error *error) {
    *extent = HM_NO_EXTENT;
    if (pathway && layer->pipeline) return HM_OK;
    const bool counts_classes = layer->units->are_grouped && pathway && !layer->states && !pathway->alphabet &&
                                !pathway->step_count && !matrix->words;
    if (!counts_classes && (!has_spins(layer) || binarizes(pathway))) return HM_OK;
    HM_TRY(hm_on_root(context, find_extent(&matrix->source, reading, extent, error), error));
    hm_cluster_broadcast(&context->cluster, extent, sizeof *extent);
    return HM_OK;
}

static hm_status count_states(hm_arena *arena, hm_extent extent, hm_layer *layer, hm_error *error) {
    const int words = class_words(arena, layer->words, layer->unit_names).count;
    if (layer->states && layer->states < words)
        return hm_fail(error, HM_BAD_INPUT,
                       "\"%s\" has %d states, but there are %d letters or classes; leave out `states`, or give the "
                       "input the right `alphabet`",
                       layer->name, layer->states, words);
    if (layer->states) return HM_OK;
    if (!words && extent.least > extent.most)
        return hm_fail(error, HM_BAD_INPUT, "the states of \"%s\" are unknown; give the input `states` or `alphabet`",
                       layer->name);
    const double states = words ? (double)words : floor((double)extent.most) + 1;
    if (states > HM_MOST_STATES)
        return hm_fail(error, HM_BAD_INPUT, "\"%s\" would have %.0f states at each site; the most is %d", layer->name,
                       states, HM_MOST_STATES);
    layer->states = (int)fmax(2, states);
    return HM_OK;
}

static int64_t down_in(hm_extent extent) { return extent.least == 0 ? 0 : -1; }

/* Bits that the loader draws need no step. */
static hm_status end_pipeline(const hm_job_pathway *pathway, hm_layer *layer, int64_t down, hm_error *error) {
    const hm_job_step step = {.place = pathway->place, .count = layer->states, .down = down};
    if (layer->units->are_grouped) return hm_pipeline_end_with(layer->pipeline, &hm_step_classes, step, error);
    if (!has_spins(layer) || hm_pipeline_draws(layer->pipeline)) return HM_OK;
    return hm_pipeline_end_with(layer->pipeline, &hm_step_spins, step, error);
}

hm_status hm_coding_choose(hm_arena *arena, const hm_job_pathway *pathway, hm_extent extent, hm_layer *layer,
                           hm_error *error) {
    if (layer->units->are_grouped) HM_TRY(count_states(arena, extent, layer, error));
    return end_pipeline(pathway, layer, binarizes(pathway) ? 0 : down_in(extent), error);
}

hm_status hm_coding_of_own_values(hm_arena *arena, const hm_layer *layer, hm_extent extent, hm_pipeline **pipeline,
                                  hm_error *error) {
    static const hm_job_pathway NO_STEPS = {0};
    *pipeline = NULL;
    if (!has_spins(layer) && !layer->units->are_grouped) return HM_OK;
    const hm_job_step step = {
        .place = hm_format(arena, "\"%s\"", layer->name), .count = layer->states, .down = down_in(extent)};
    HM_TRY(hm_pipeline_new(arena, &NO_STEPS, &layer->shape, pipeline, error));
    return hm_pipeline_end_with(*pipeline, has_spins(layer) ? &hm_step_spins : &hm_step_one_hot, step, error);
}

static const char *saved_name(hm_arena *arena, const hm_layer *layer) {
    return hm_format(arena, "/inputs/%s/%s", layer->name, has_spins(layer) ? "down" : "states");
}

hm_status hm_coding_save(hm_arena *arena, const hm_layer *layer, hm_store *store, hm_error *error) {
    if (!has_spins(layer) && !layer->units->are_grouped) return HM_OK;
    return hm_store_put_integer(store, saved_name(arena, layer),
                                has_spins(layer) ? hm_pipeline_ending(layer->pipeline)->down : layer->states, error);
}

hm_status hm_coding_restore(hm_arena *arena, const hm_job_pathway *pathway, hm_store *store, hm_layer *layer,
                            hm_error *error) {
    if (!has_spins(layer) && !layer->units->are_grouped) return HM_OK;
    int64_t saved = 0;
    HM_TRY(hm_store_get_integer(store, saved_name(arena, layer), &saved, error));
    if (has_spins(layer) ? saved < -1 || saved > 0 : saved < 2 || saved > HM_MOST_STATES)
        return hm_fail(error, HM_BAD_INPUT, "the saved %s is damaged", saved_name(arena, layer));
    if (!has_spins(layer)) layer->states = (int)saved;
    return end_pipeline(pathway, layer, has_spins(layer) ? saved : 0, error);
}

hm_status hm_find_input_of_sites(const hm_model *model, const char *name, int *layer, hm_error *error) {
    for (*layer = 0; *layer < model->layer_count; ++*layer) {
        const hm_layer *each = &model->layers[*layer];
        if (each->side == HM_VISIBLE && each->units->are_grouped && (!name || strcmp(name, each->name) == 0))
            return HM_OK;
    }
    if (name) return hm_fail(error, HM_BAD_INPUT, "the model has no softmax input \"%s\"", name);
    return hm_fail(error, HM_BAD_INPUT, "this is for a model of sequences or classes, whose input has softmax units");
}
