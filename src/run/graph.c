#include "run/graph.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/lookup.h"

#define MOST_WEIGHTS (INT64_C(1) << 34)

static hm_status check_one_hidden_layer(const hm_job *job, hm_error *error) {
    static const char *const ADVICE = "several pathways share one as a `fusion` layer";
    if (job->layer_count != 1)
        return hm_fail(error, HM_BAD_INPUT, "%s: this version trains one hidden layer, not %d; %s",
                       job->layer_count ? job->layers[1].place : job->pathways[0].place, job->layer_count, ADVICE);
    for (const hm_job_pathway *pathway = job->pathways; pathway < job->pathways + job->pathway_count; pathway++) {
        bool joined = false;
        for (int i = 0; i < job->layers->below_count; i++)
            joined |= !strcmp(job->layers->below[i].layer, pathway->name);
        if (!joined)
            return hm_fail(error, HM_BAD_INPUT, "%s: \"%s\" is joined to no hidden layer; %s", pathway->place,
                           pathway->name, ADVICE);
    }
    return HM_OK;
}

static const char *place_of(const hm_job *job, int layer) {
    return layer < job->pathway_count ? job->pathways[layer].place : hm_job_layer_of(job, layer)->place;
}

static hm_status check_units(const hm_job *job, const hm_model *model, hm_error *error) {
    for (int i = 0; i < model->layer_count; i++) {
        const hm_unit_type *units = model->layers[i].units;
        const bool is_input = model->layers[i].side == HM_VISIBLE;
        const char *nearest = is_input ? units->as_input : units->as_hidden;
        if (nearest)
            return hm_fail(error, HM_BAD_INPUT, "%s: %s units are only for %s; the nearest for \"%s\" are %s",
                           place_of(job, i), units->name, is_input ? "hidden layers" : "inputs", model->layers[i].name,
                           nearest);
        if (units->have_lengths && i != hm_model_layer_with_lengths(model))
            return hm_fail(error, HM_BAD_INPUT,
                           "%s: the hidden biases can follow the length of only one %s input; join their columns, or "
                           "make \"%s\" binomial",
                           place_of(job, i), units->name, model->layers[i].name);
    }
    return HM_OK;
}

/* The fields that counts give are sums in an int32. */
static hm_status check_sizes(const hm_job *job, const hm_model *model, hm_error *error) {
    for (int i = 0; i < model->layer_count; i++) {
        const hm_layer *layer = &model->layers[i];
        const int64_t size = hm_shape_product(&layer->shape, 0);
        if (size > HM_MAX_UNITS)
            return hm_fail(error, HM_BAD_INPUT, "%s: \"%s\" has %" PRId64 " units; the most is 2^24", place_of(job, i),
                           layer->name, size);
        if (layer->units->have_ways && size * layer->states > INT32_MAX / HM_ONE)
            return hm_fail(error, HM_BAD_INPUT,
                           "%s: the units of \"%s\" have over 2^20 trials in all; the nearest units without that limit "
                           "are gaussian",
                           place_of(job, i), layer->name);
    }
    return HM_OK;
}

hm_status hm_graph_of(hm_arena *arena, const hm_job *job, hm_model *model, hm_error *error) {
    HM_TRY(check_one_hidden_layer(job, error));
    int connections = 0;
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
    return check_units(job, model, error);
}

const hm_job_layer *hm_job_layer_of(const hm_job *job, int layer) { return &job->layers[layer - job->pathway_count]; }

const hm_source *hm_initial_weights(const hm_job *job, int connection) {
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
    HM_TRY(check_sizes(job, model, error));
    for (int i = 0; i < model->connection_count; i++) {
        const hm_connection *connection = &model->connections[i];
        const int64_t lower = hm_shape_product(&model->layers[connection->lower].shape, 0);
        const int64_t upper = hm_shape_product(&model->layers[connection->upper].shape, 0);
        if (lower * upper > MOST_WEIGHTS)
            return hm_fail(error, HM_BAD_INPUT, "%s: %" PRId64 " x %" PRId64 " weights are past the limit of 2^34",
                           hm_job_layer_of(job, connection->upper)->place, lower, upper);
    }
    hm_model_allocate(arena, model);
    HM_TRY(hm_check_memory(arena->bytes, 1, hm_format(arena, "%s: the model", job->pathways[0].place), error));
    return hm_arena_check(arena, error);
}
