#include "run/graph.h"

#include <unistd.h>

#include "base/lookup.h"
#include "run/graph_rules.h"

static const hm_job_lateral *lateral_of(const hm_job *job, int layer) {
    return layer < job->pathway_count ? &job->pathways[layer].lateral : &hm_job_layer_of(job, layer)->lateral;
}

hm_status hm_graph_of(hm_arena *arena, const hm_job *job, hm_model *model, hm_error *error) {
    if (job->pathway_count + job->layer_count > HM_MOST_LAYERS)
        return hm_fail(error, HM_BAD_INPUT, "%s: the model has %d layers; the most is %d", job->pathways->place,
                       job->pathway_count + job->layer_count, HM_MOST_LAYERS);
    int connections = job->pathway_count + job->layer_count;
    for (int i = 0; i < job->layer_count; i++) connections += job->layers[i].below_count;
    *model = (hm_model){HM_NEW(arena, hm_layer, job->pathway_count + job->layer_count),
                        HM_NEW(arena, hm_connection, connections), .layer_count = 0};
    HM_TRY(hm_arena_check(arena, error));
    for (const hm_job_pathway *input = job->pathways; input < job->pathways + job->pathway_count; input++)
        model->layers[model->layer_count++] = (hm_layer){input->name,
                                                         HM_LOOK_UP(hm_unit_types, input->units),
                                                         input->shape,
                                                         .side = HM_VISIBLE,
                                                         .states = input->states,
                                                         .learns_variance = input->learns_variance};
    for (const hm_job_layer *hidden = job->layers; hidden < job->layers + job->layer_count; hidden++) {
        for (int i = 0; i < hidden->below_count; i++)
            model->connections[model->connection_count++] = (hm_connection){
                HM_LOOK_UP(hm_connection_types, hidden->connect),
                .lower = hm_model_find_layer(model, hidden->below[i].layer), .upper = model->layer_count};
        const hm_unit_type *units = HM_LOOK_UP(hm_unit_types, hidden->units);
        const hm_shape shape =
            units->are_grouped ? hm_matrix_shape(hidden->size, hidden->states) : hm_vector_shape(hidden->size);
        model->layers[model->layer_count++] =
            (hm_layer){hidden->name, units, shape, .side = HM_HIDDEN, .states = hidden->states};
    }
    for (int i = 0; i < model->layer_count; i++) {
        model->layers[i].lateral = lateral_of(job, i)->joined;
        if (model->layers[i].lateral)
            model->connections[model->connection_count++] =
                (hm_connection){&hm_connection_lateral, .lower = i, .upper = i};
    }
    model->recognises = job->recognises;
    model->directed = job->directed && !hm_model_has_free_energy(model);
    return hm_check_graph(job, model, error);
}

const hm_job_layer *hm_job_layer_of(const hm_job *job, int layer) { return &job->layers[layer - job->pathway_count]; }

const hm_source *hm_initial_weights(const hm_job *job, const hm_model *model, int connection) {
    const hm_connection *joined = &model->connections[connection];
    if (hm_is_lateral(joined)) return &lateral_of(job, joined->upper)->source;
    const hm_job_layer *upper = job->layers;
    for (; connection >= upper->below_count; upper++) connection -= upper->below_count;
    return &upper->below[connection].source;
}

hm_status hm_check_memory(size_t bytes, int ranks, const char *what, hm_error *error) {
    const double machine = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    if ((double)bytes * ranks <= machine) return HM_OK;
    return hm_fail(error, HM_BAD_INPUT, "%s needs %.1f GB of memory on each of %d ranks here; this machine has %.1f GB",
                   what, (double)bytes / 1e9, ranks, machine / 1e9);
}

hm_status hm_graph_allocate(hm_arena *arena, const hm_job *job, hm_model *model, hm_error *error) {
    HM_TRY(hm_check_graph_sizes(job, model, error));
    hm_model_allocate(arena, model);
    HM_TRY(hm_check_memory(arena->bytes, 1, hm_format(arena, "%s: the model", job->pathways[0].place), error));
    return hm_arena_check(arena, error);
}
