#include "run/reuse.h"

#include <inttypes.h>
#include <xxhash.h>

#include "base/files.h"
#include "base/strings.h"
#include "run/folder.h"
#include "run/graph.h"
#include "run/snapshot.h"

static hm_status open_earlier(hm_arena *arena, const hm_job *job, const char **file, hm_snapshot *earlier,
                              hm_error *error) {
    HM_TRY(hm_source_path(arena, &job->from, file, error));
    if (hm_is_folder(*file)) *file = hm_folder_at(arena, *file).model;
    if (!hm_exists(*file))
        return hm_fail(error, HM_BAD_INPUT, "%s: there is no finished model at %s", job->from.place, *file);
    return hm_snapshot_read(arena, *file, earlier, error);
}

hm_status hm_reuse_inputs(hm_arena *arena, const hm_job *job, hm_model *model, hm_error *error) {
    if (!job->from.file) return HM_OK;
    const char *file = NULL;
    hm_snapshot earlier;
    HM_TRY(open_earlier(arena, job, &file, &earlier, error));
    for (int i = 0; i < job->pathway_count; i++) {
        bool shared = false;
        HM_TRY(hm_job_check_same_input(job, &earlier.job, job->pathways[i].name, &shared, error));
        if (!shared || model->layers[i].pipeline) continue;
        HM_TRY(hm_snapshot_read_inputs(arena, file, &(hm_job){.pathways = &job->pathways[i], .pathway_count = 1},
                                       &(hm_model){.layers = &model->layers[i]}, error));
    }
    return HM_OK;
}

static hm_status check_layer(const hm_job *job, const hm_model *model, int index, const hm_layer *earlier,
                             hm_error *error) {
    const hm_layer *layer = &model->layers[index];
    if (layer->units != earlier->units || layer->states != earlier->states || layer->size != earlier->size ||
        layer->side != earlier->side || (earlier->lateral && !layer->lateral))
        return hm_fail(error, HM_BAD_INPUT,
                       "%s: \"%s\" is %s of %" PRId64 " %s%s units there; make it the same here, or rename it",
                       job->from.place, layer->name, earlier->side == HM_VISIBLE ? "an input" : "a hidden layer",
                       earlier->size, earlier->lateral ? "lateral " : "", earlier->units->name);
    if (index < job->pathway_count ? job->pathways[index].has_init : hm_job_layer_of(job, index)->has_init)
        return hm_fail(error, HM_BAD_INPUT, "%s: \"%s\" starts from this model, so it takes no `init`", job->from.place,
                       layer->name);
    return HM_OK;
}

static void copy_arrays(hm_model *model, const hm_model *earlier) {
    for (const hm_entry *to = model->arrays.entries; to < model->arrays.entries + model->arrays.count; to++)
        for (const hm_entry *from = earlier->arrays.entries; from < earlier->arrays.entries + earlier->arrays.count;
             from++)
            if (hm_is(to->name, from->name) && strncmp(to->name, "/inputs/", strlen("/inputs/")) != 0)
                hm_buffer_copy(to->buffer, from->buffer);
    hm_model_refresh(model);
}

static hm_status reuse(hm_arena *scratch, const hm_job *job, hm_model *model, uint64_t *fingerprint, bool *reused,
                       hm_error *error) {
    const char *file = NULL;
    hm_snapshot saved;
    hm_model earlier;
    HM_TRY(open_earlier(scratch, job, &file, &saved, error));
    HM_TRY(hm_snapshot_read_model(scratch, file, &saved, &earlier, error));
    int shared = 0;
    for (int i = 0; i < model->layer_count; i++) {
        const int same = hm_model_find_layer(&earlier, model->layers[i].name);
        if (same >= 0) HM_TRY(check_layer(job, model, i, &earlier.layers[same], error));
        if (same >= 0 && earlier.layers[same].is_middle && saved.job.directed != job->directed)
            return hm_fail(error, HM_BAD_INPUT,
                           "%s: its middle layer \"%s\" is that of a %s; give this model the same kind",
                           job->from.place, earlier.layers[same].name, saved.job.directed ? "dbn" : "dbm");
        shared += same >= 0;
    }
    if (!shared)
        return hm_fail(error, HM_BAD_INPUT, "%s: that model has no layer with the name of one here", job->from.place);
    copy_arrays(model, &earlier);
    for (int i = 0; i < model->connection_count; i++)
        for (int k = 0; k < earlier.connection_count; k++)
            reused[i] |= hm_is(model->connections[i].name, earlier.connections[k].name);
    const int64_t begun = saved.position.stages_begun;
    const bool trained_jointly = begun > 0 && begun <= saved.job.stage_count && !saved.job.stages[begun - 1].layer;
    for (hm_layer *layer = model->layers; layer < model->layers + model->layer_count; layer++) {
        const int same = hm_model_find_layer(&earlier, layer->name);
        if (same < 0) continue;
        /* A former top keeps its thresholds. Joint training leaves the upward bias behind. */
        const hm_layer *was = &earlier.layers[same];
        if (layer->is_middle && (!was->is_middle || trained_jointly))
            hm_kernel_blend(&layer->upward_bias, 0, was->own.terms, was->is_middle ? 0.5F : 1);
        if (layer->is_middle || !was->is_middle || trained_jointly) continue;
        hm_kernel_blend(layer->own.terms, 0, &was->upward_bias, 1);
        hm_layer_commit(layer);
    }
    uint64_t digest = 0;
    HM_TRY(hm_model_digest(&earlier, &digest, error));
    *fingerprint = XXH3_64bits_withSeed(&digest, sizeof digest, *fingerprint);
    return HM_OK;
}

hm_status hm_reuse_parameters(const hm_job *job, hm_model *model, uint64_t *fingerprint, bool *reused,
                              hm_error *error) {
    if (!job->from.file) return HM_OK;
    hm_arena scratch = {0};
    const hm_status status = reuse(&scratch, job, model, fingerprint, reused, error);
    hm_arena_free(&scratch);
    return status;
}
