#include "run/graph.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/lookup.h"

#define MOST_WEIGHTS (INT64_C(1) << 34)

hm_status hm_graph_of(hm_arena *arena, const hm_job *job, hm_model *model, hm_error *error) {
    const hm_job_pathway *pathway = &job->pathways[0];
    if (job->pathway_count > 1)
        return hm_fail(error, HM_BAD_INPUT, "%s: this version trains one pathway, not %d", job->pathways[1].place,
                       job->pathway_count);
    if (pathway->layer_count != 1)
        return hm_fail(error, HM_BAD_INPUT, "%s: this version trains one hidden layer; \"%s\" has %d",
                       pathway->layer_count ? pathway->layers[1].place : pathway->place, pathway->name,
                       pathway->layer_count);
    const hm_job_layer *hidden = &pathway->layers[0];
    *model = (hm_model){HM_NEW(arena, hm_layer, 2), HM_NEW(arena, hm_connection, 1), .layer_count = 2,
                        .connection_count = 1};
    HM_TRY(hm_arena_check(arena, error));
    model->layers[0] =
        (hm_layer){pathway->name, HM_LOOK_UP(hm_unit_types, pathway->units), pathway->shape, .side = HM_VISIBLE};
    model->layers[1] = (hm_layer){hidden->name, HM_LOOK_UP(hm_unit_types, hidden->units), hm_vector_shape(hidden->size),
                                  .side = HM_HIDDEN};
    model->connections[0] = (hm_connection){HM_LOOK_UP(hm_connection_types, hidden->connect), .lower = 0, .upper = 1};
    return HM_OK;
}

const hm_job_layer *hm_job_layer_of(const hm_job *job, const hm_model *model, const hm_connection *connection) {
    for (int p = 0; p < job->pathway_count; p++)
        for (int i = 0; i < job->pathways[p].layer_count; i++)
            if (strcmp(job->pathways[p].layers[i].name, model->layers[connection->upper].name) == 0)
                return &job->pathways[p].layers[i];
    __builtin_unreachable(); /* the graph was made from this job */
}

hm_preprocessing hm_preprocessing_of(const hm_job *job, int layer) {
    if (layer >= job->pathway_count) return (hm_preprocessing){0};
    return (hm_preprocessing){job->pathways[layer].steps, job->pathways[layer].step_count};
}

hm_status hm_check_memory(size_t bytes, int ranks, const char *what, hm_error *error) {
    const double machine = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    if ((double)bytes * ranks <= machine) return HM_OK;
    return hm_fail(error, HM_BAD_INPUT, "%s needs %.1f GB of memory on each of %d ranks here; this machine has %.1f GB",
                   what, (double)bytes / 1e9, ranks, machine / 1e9);
}

hm_status hm_graph_allocate(hm_arena *arena, const hm_job *job, hm_model *model, hm_error *error) {
    for (int i = 0; i < model->connection_count; i++) {
        const hm_connection *connection = &model->connections[i];
        const int64_t lower = hm_shape_product(&model->layers[connection->lower].shape, 0);
        const int64_t upper = hm_shape_product(&model->layers[connection->upper].shape, 0);
        if (lower * upper > MOST_WEIGHTS)
            return hm_fail(error, HM_BAD_INPUT, "%s: %" PRId64 " x %" PRId64 " weights are past the limit of 2^34",
                           hm_job_layer_of(job, model, connection)->place, lower, upper);
    }
    hm_model_allocate(arena, model);
    HM_TRY(hm_check_memory(arena->bytes, 1, hm_format(arena, "%s: the model", job->pathways[0].place), error));
    return hm_arena_check(arena, error);
}
