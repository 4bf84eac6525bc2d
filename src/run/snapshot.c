#include "run/snapshot.h"

#include <inttypes.h>
#include <string.h>

#include "data/preprocess/pipeline.h"
#include "run/arrays.h"
#include "run/coding.h"
#include "run/graph.h"

typedef struct {
    const char *name;
    size_t offset;
} counter;

static const counter COUNTERS[] = {
    {"/position/update", offsetof(hm_snapshot, position.update)},
    {"/position/stages_begun", offsetof(hm_snapshot, position.stages_begun)},
    {"/position/stage_update", offsetof(hm_snapshot, position.stage_update)},
    {"/fingerprints/train", offsetof(hm_snapshot, train_fingerprint)},
    {"/fingerprints/init", offsetof(hm_snapshot, init_fingerprint)},
};

static const char *input_array(hm_arena *arena, const hm_layer *layer, const char *array) {
    return hm_format(arena, "/inputs/%s/%s", layer->name, array);
}

static hm_status write_input(hm_arena *arena, hm_store *store, const hm_layer *layer, hm_error *error) {
    const hm_shape axes = hm_vector_shape(layer->shape.axes);
    HM_TRY(hm_store_begin(store, input_array(arena, layer, "shape"), HM_INT64, &axes, error));
    HM_TRY(hm_store_append(store, layer->shape.size, layer->shape.axes, error));
    if (layer->unit_names)
        HM_TRY(hm_store_put_text(store, input_array(arena, layer, "names"), layer->unit_names, error));
    if (layer->words) HM_TRY(hm_store_put_text(store, input_array(arena, layer, "words"), layer->words, error));
    HM_TRY(hm_coding_save(arena, layer, store, error));
    return hm_pipeline_save(layer->pipeline, store, error);
}

static hm_status write_header(hm_arena *arena, const char *path, const hm_snapshot *snapshot, const hm_model *model,
                              hm_store **opened, hm_error *error) {
    HM_TRY(hm_store_create(path, opened, error));
    hm_store *store = *opened;
    HM_TRY(hm_store_put_integer(store, "/format", HM_FORMAT, error));
    HM_TRY(hm_store_put_text(store, "/job", snapshot->job.yaml, error));
    for (size_t i = 0; i < HM_COUNT(COUNTERS); i++)
        HM_TRY(hm_store_put_integer(store, COUNTERS[i].name,
                                    *(const int64_t *)((const char *)snapshot + COUNTERS[i].offset), error));
    for (int i = 0; i < snapshot->job.pathway_count; i++) HM_TRY(write_input(arena, store, &model->layers[i], error));
    return HM_OK;
}

hm_status hm_snapshot_write(const hm_cluster *cluster, const char *path, const hm_snapshot *snapshot,
                            const hm_model *model, const hm_registry *state, hm_error *error) {
    hm_arena scratch = {0};
    hm_store *store = NULL;
    hm_status status = cluster->rank == 0 ? write_header(&scratch, path, snapshot, model, &store, error) : HM_OK;
    status = hm_cluster_agree(cluster, status, error);
    if (status == HM_OK) status = hm_arrays_write(cluster, store, &model->arrays, error);
    if (status == HM_OK && state) status = hm_arrays_write(cluster, store, state, error);
    if (status == HM_OK) status = hm_cluster_agree(cluster, store ? hm_store_commit(store, error) : HM_OK, error);
    hm_store_close(store);
    hm_arena_free(&scratch);
    return status;
}

hm_status hm_snapshot_verify(const char *path, hm_error *error) {
    hm_arena scratch = {0};
    hm_store *store = NULL;
    const hm_store_entry *entries = NULL;
    int count = 0;
    hm_status status = hm_store_open(path, &store, error);
    if (status == HM_OK) status = hm_store_verify(store, &scratch, &entries, &count, error);
    hm_store_close(store);
    hm_arena_free(&scratch);
    return status;
}

static hm_status read_header(hm_arena *arena, hm_store *store, const char *path, hm_snapshot *snapshot,
                             hm_error *error) {
    const char *job = NULL;
    HM_TRY(hm_store_get_integer(store, "/format", &snapshot->format, error));
    if (snapshot->format < 1 || snapshot->format > HM_FORMAT)
        return hm_fail(error, HM_BAD_INPUT, "%s: is in format %" PRId64 ", which needs a later version of Harmonium",
                       path, snapshot->format);
    for (size_t i = 0; i < HM_COUNT(COUNTERS); i++)
        HM_TRY(
            hm_store_get_integer(store, COUNTERS[i].name, (int64_t *)((char *)snapshot + COUNTERS[i].offset), error));
    HM_TRY(hm_store_has(store, "/state", &snapshot->has_state, error));
    HM_TRY(hm_store_get_text(store, "/job", arena, &job, error));
    return hm_job_parse(arena, job, hm_format(arena, "%s:/job", path), (hm_strings){0}, &snapshot->job, error);
}

hm_status hm_snapshot_read(hm_arena *arena, const char *path, hm_snapshot *snapshot, hm_error *error) {
    hm_store *store = NULL;
    hm_status status = hm_store_open(path, &store, error);
    if (status == HM_OK) status = read_header(arena, store, path, snapshot, error);
    hm_store_close(store);
    return status;
}

static hm_status read_text_if_any(hm_arena *arena, hm_store *store, const char *name, const char **text,
                                  hm_error *error) {
    bool present = false;
    HM_TRY(hm_store_has(store, name, &present, error));
    return present ? hm_store_get_text(store, name, arena, text, error) : HM_OK;
}

static hm_status read_inputs(hm_arena *arena, hm_store *store, const hm_job *job, hm_model *model, hm_error *error) {
    hm_layer *layers = HM_NEW(arena, hm_layer, job->pathway_count);
    if (!layers) return hm_out_of_memory(error);
    for (int i = 0; i < job->pathway_count; i++) {
        hm_layer *layer = &layers[i];
        *layer = model->layers[i];
        HM_TRY(hm_pipeline_restore(arena, &job->pathways[i], store, &layer->pipeline, error));
        HM_TRY(hm_coding_restore(arena, &job->pathways[i], store, layer, error));
        layer->shape = *hm_pipeline_shape(layer->pipeline, hm_pipeline_length(layer->pipeline));
        HM_TRY(read_text_if_any(arena, store, input_array(arena, layer, "names"), &layer->unit_names, error));
        HM_TRY(read_text_if_any(arena, store, input_array(arena, layer, "words"), &layer->words, error));
    }
    memcpy(model->layers, layers, (size_t)job->pathway_count * sizeof *layers);
    return HM_OK;
}

hm_status hm_snapshot_read_inputs(hm_arena *arena, const char *path, const hm_job *job, hm_model *model,
                                  hm_error *error) {
    hm_store *store = NULL;
    hm_status status = hm_store_open(path, &store, error);
    if (status == HM_OK) status = read_inputs(arena, store, job, model, error);
    hm_store_close(store);
    return status;
}

static hm_status read_model(hm_arena *arena, hm_store *store, const char *path, const hm_job *job, hm_model *model,
                            hm_error *error) {
    HM_TRY(hm_graph_of(arena, job, model, error));
    HM_TRY(read_inputs(arena, store, job, model, error));
    HM_TRY(hm_store_has(store, input_array(arena, &model->layers[0], "mean"), &model->knows_data, error));
    const hm_cluster alone = hm_cluster_alone();
    HM_TRY(hm_graph_allocate(arena, job, model, error));
    HM_TRY(hm_arrays_read(&alone, store, &model->arrays, error));
    return hm_model_refresh(model) ? HM_OK : hm_fail(error, HM_BAD_INPUT, "%s: a parameter is not finite", path);
}

hm_status hm_snapshot_read_model(hm_arena *arena, const char *path, const hm_snapshot *snapshot, hm_model *model,
                                 hm_error *error) {
    hm_store *store = NULL;
    hm_status status = hm_store_open(path, &store, error);
    if (status == HM_OK) status = read_model(arena, store, path, &snapshot->job, model, error);
    hm_store_close(store);
    return status;
}

hm_status hm_snapshot_restore(const hm_cluster *cluster, const char *path, const hm_registry *registry,
                              hm_error *error) {
    hm_store *store = NULL;
    hm_status status = hm_store_open(path, &store, error);
    if (status == HM_OK) status = hm_arrays_read(cluster, store, registry, error);
    hm_store_close(store);
    return status;
}
