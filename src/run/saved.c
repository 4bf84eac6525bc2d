#include "run/saved.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/files.h"
#include "run/length_limits.h"
#include "run/migration.h"
#include "run/splits.h"

static hm_status find_archived(hm_arena *arena, const hm_folder *folder, const char *at, const char **file,
                               hm_error *error) {
    if (strcmp(at, "best") == 0) {
        *file = folder->best;
        if (hm_exists(*file)) return HM_OK;
        return hm_fail(error, HM_BAD_INPUT,
                       "%s: has no best model; one is saved with the checkpoints of a stage that has `track` or "
                       "`patience`, and validation rows",
                       folder->root);
    }
    char *end = NULL;
    const int64_t update = strtoll(at, &end, 10);
    if (end == at || *end)
        return hm_fail(error, HM_BAD_INPUT, "--at takes the number of an update or best, not \"%s\"", at);
    *file = hm_file_of_update(arena, folder->archive, update);
    if (!hm_exists(*file)) *file = hm_file_of_update(arena, folder->checkpoints, update);
    if (hm_exists(*file)) return HM_OK;
    return hm_fail(error, HM_BAD_INPUT, "%s: no model was kept at update %" PRId64 "; `harmonium inspect` lists them",
                   folder->root, update);
}

static hm_status find_file(const hm_context *context, hm_arena *arena, const hm_query *query, const char **file,
                           hm_error *error) {
    *file = query->run;
    if (!hm_is_folder(query->run))
        return query->at ? hm_fail(error, HM_BAD_INPUT, "%s: --at needs a run folder", query->run) : HM_OK;
    const hm_folder folder = hm_folder_at(arena, query->run);
    if (query->at) return find_archived(arena, &folder, query->at, file, error);
    *file = folder.model;
    if (hm_exists(*file)) {
        json_t *state = json_load_file(folder.state, 0, NULL);
        if (hm_json_get_integer(state, "update") < hm_json_get_integer(state, "updates"))
            hm_note(context, "%s has more training to do; using its earlier model", folder.root);
        json_decref(state);
        return HM_OK;
    }
    hm_updates saved;
    HM_TRY(hm_list_updates(arena, folder.checkpoints, &saved, error));
    if (saved.count == 0) return hm_fail(error, HM_BAD_INPUT, "%s: holds no model and no checkpoint", folder.root);
    for (int newest = saved.count - 1;; newest--) {
        *file = hm_file_of_update(arena, folder.checkpoints, saved.items[newest]);
        const hm_status status = hm_snapshot_verify(*file, error);
        if (status == HM_OK) break;
        if (status != HM_BAD_INPUT || newest == 0) return status;
        hm_note(context, "passing over a damaged file: %s", error->message);
    }
    hm_note(context, "%s has not finished training; using %s", folder.root, *file);
    return HM_OK;
}

/* The folder's job knows where the data is now, unless it was edited into another model's. */
static void adopt_job_of_folder(hm_saved *saved) {
    hm_job job;
    hm_error ignored;
    if (hm_job_load(&saved->arena, saved->folder.job, (hm_strings){0}, &job, &ignored) == HM_OK &&
        hm_job_check_continues(&job, &saved->snapshot.job, 0, &ignored) == HM_OK)
        saved->job = job;
}

static hm_status check_training_rows(const hm_saved *saved, hm_error *error) {
    const hm_dataset *train = &saved->inputs.splits[HM_TRAIN];
    if (!train->rows || !saved->snapshot.train_fingerprint || hm_is_trained_on(&saved->snapshot, &saved->inputs))
        return HM_OK;
    return hm_fail(error, HM_BAD_INPUT, "%s: its rows are no longer those that the model was trained on",
                   train->matrices[0]->path);
}

static hm_status read_split(hm_saved *saved, hm_split split, hm_error *error) {
    while (split == HM_SPLITS || !hm_job_has_split(&saved->job, split)) {
        if (saved->data_name)
            return hm_fail(error, HM_BAD_INPUT, "%s: the job has no %s split", saved->file, saved->data_name);
        if (split-- == HM_TRAIN) return HM_OK;
    }
    HM_TRY(hm_inputs_read_split(&saved->inputs, split, error));
    HM_TRY(hm_on_root(saved->inputs.context, check_training_rows(saved, error), error));
    saved->data = saved->inputs.splits[split];
    saved->data_name = hm_split_names[split];
    return HM_OK;
}

static hm_status parse_feeds(hm_arena *arena, hm_strings texts, hm_feed **feeds, hm_error *error) {
    *feeds = HM_NEW(arena, hm_feed, texts.count);
    if (!*feeds) return hm_out_of_memory(error);
    for (int i = 0; i < texts.count; i++) HM_TRY(hm_feed_parse(arena, texts.items[i], &(*feeds)[i], error));
    return HM_OK;
}

/* Collective. */
static hm_status read_rows(const hm_query *query, bool some_split, hm_saved *saved, hm_error *error) {
    const int count = query->data.count;
    if (count && query->split) return hm_fail(error, HM_BAD_INPUT, "give --data or --split, not both");
    if (!count && query->preprocessed) return hm_fail(error, HM_BAD_INPUT, "--preprocessed goes with --data");
    if (query->split) {
        saved->data_name = query->split;
        for (int split = 0; split < HM_SPLITS; split++)
            if (strcmp(query->split, hm_split_names[split]) == 0) return read_split(saved, split, error);
        return hm_fail(error, HM_BAD_INPUT, "--split is train, valid or test, not \"%s\"", query->split);
    }
    if (!count) return some_split ? read_split(saved, HM_SPLITS, error) : HM_OK;
    hm_feed *feeds = NULL;
    HM_TRY(hm_agree(saved->inputs.context, parse_feeds(&saved->arena, query->data, &feeds, error), error));
    saved->data_name = query->data.items[0];
    return hm_inputs_read_feeds(&saved->inputs, feeds, count, query->preprocessed, &saved->data, error);
}

static hm_status read_file(const hm_query *query, hm_saved *saved, hm_error *error) {
    hm_arena *arena = &saved->arena;
    HM_TRY(hm_snapshot_read(arena, saved->file, &saved->snapshot, error));
    HM_TRY(hm_snapshot_read_model(arena, saved->file, &saved->snapshot, &saved->model, error));
    const char *root = hm_folder_around(arena, saved->file);
    if (root) saved->folder = hm_folder_at(arena, hm_is_folder(query->run) ? query->run : root);
    saved->job = saved->snapshot.job;
    if (root) adopt_job_of_folder(saved);
    return HM_OK;
}

hm_status hm_saved_open(const hm_context *context, const hm_query *query, bool some_split, hm_saved *saved,
                        hm_error *error) {
    HM_TRY(hm_on_root(context, find_file(context, &saved->arena, query, &saved->file, error), error));
    HM_TRY(hm_share_text(context, &saved->arena, &saved->file, error));
    HM_TRY(hm_agree(context, read_file(query, saved, error), error));
    HM_TRY(hm_check_same_everywhere(context, XXH3_64bits(saved->job.yaml, strlen(saved->job.yaml)), "job", error));
    saved->inputs = (hm_inputs){context, &saved->arena, &saved->job, .model = &saved->model};
    HM_TRY(read_rows(query, some_split, saved, error));
    return hm_agree(context, hm_check_lengths(&saved->model, &saved->data, error), error);
}

void hm_saved_close(hm_saved *saved) {
    hm_inputs_free(&saved->inputs);
    hm_arena_free(&saved->arena);
}

hm_status hm_saved_given_side(const hm_saved *saved, hm_side *side, hm_error *error) {
    const hm_model *model = &saved->model;
    if (!saved->data.rows)
        return hm_fail(error, HM_BAD_INPUT, "give rows with --data %s=FILE, or with --split", model->layers[0].name);
    bool given[2] = {false};
    for (int i = 0; i < model->layer_count; i++) given[model->layers[i].side] |= saved->data.matrices[i] != NULL;
    if (given[HM_VISIBLE] && given[HM_HIDDEN])
        return hm_fail(error, HM_BAD_INPUT, "give rows for inputs or for hidden layers, not for both");
    *side = given[HM_VISIBLE] ? HM_VISIBLE : HM_HIDDEN;
    return HM_OK;
}

static bool lacks_values(const hm_saved *saved, int layer) {
    return !saved->data.rows || !saved->data.matrices[layer] || hm_dataset_has_gaps(&saved->data, layer);
}

bool hm_saved_has_gaps(const hm_saved *saved, hm_side side) {
    for (int i = 0; i < saved->model.layer_count; i++)
        if (saved->model.layers[i].side == side && lacks_values(saved, i)) return true;
    return false;
}

bool hm_saved_is_exact_given(const hm_saved *saved, hm_side side) {
    return !hm_saved_has_gaps(saved, side) &&
           (saved->model.directed || !hm_model_has_inner(&saved->model, hm_other_side(side)));
}

hm_status hm_saved_needs_inputs(const hm_saved *saved, hm_error *error) {
    hm_side side = HM_VISIBLE;
    HM_TRY(hm_saved_given_side(saved, &side, error));
    for (int i = 0; i < saved->job.pathway_count; i++)
        if (!saved->data.matrices[i])
            return hm_fail(error, HM_BAD_INPUT, "the rows must be those of every input; \"%s\" has none",
                           saved->model.layers[i].name);
    return HM_OK;
}

hm_status hm_saved_target(const hm_saved *saved, const char *name, hm_side usual, int *layer, hm_error *error) {
    const hm_model *model = &saved->model;
    *layer = usual == HM_VISIBLE ? 0 : model->layer_count - 1;
    const char *suggested = model->layers[*layer].name;
    if (name) *layer = hm_model_find_layer(model, name);
    if (*layer < 0)
        return hm_fail(error, HM_BAD_INPUT, "the model has no layer \"%s\"; did you mean \"%s\"?", name, suggested);
    if (!lacks_values(saved, *layer))
        return hm_fail(error, HM_BAD_INPUT, "\"%s\" is the layer that the rows give; did you mean \"%s\"?",
                       model->layers[*layer].name, suggested);
    if (!model->directed || usual == HM_HIDDEN || !saved->data.rows) return HM_OK;
    int given = 0;
    bool is_above = false;
    for (int i = 0; i < model->layer_count; i++) {
        given += saved->data.matrices[i] != NULL;
        is_above |= !lacks_values(saved, i) && hm_model_is_beneath(model, *layer, i);
    }
    if (given == 1 && is_above) return HM_OK;
    return hm_fail(error, HM_BAD_INPUT,
                   "a belief network generates downward, so give whole rows of just one layer above \"%s\"",
                   model->layers[*layer].name);
}
