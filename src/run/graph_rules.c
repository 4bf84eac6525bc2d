#include "run/graph_rules.h"

#include <inttypes.h>

#include "run/graph.h"

#define MOST_WEIGHTS (INT64_C(1) << 34)

static const char *place_of(const hm_job *job, int layer) {
    return layer < job->pathway_count ? job->pathways[layer].place : hm_job_layer_of(job, layer)->place;
}

/* Leaves each layer with the first of those that it is joined to, however indirectly. */
static void find_parts(const hm_model *model, int *parts) {
    for (int i = 0; i < model->layer_count; i++) parts[i] = i;
    for (const hm_connection *each = model->connections; each < model->connections + model->connection_count; each++) {
        const int kept = (int)hm_min(parts[each->lower], parts[each->upper]),
                  lost = parts[each->lower] + parts[each->upper] - kept;
        for (int i = 0; i < model->layer_count; i++) parts[i] = parts[i] == lost ? kept : parts[i];
    }
}

static hm_status check_joined(const hm_job *job, const hm_model *model, hm_error *error) {
    if (!model->connection_count && model->layer_count == 1)
        return hm_fail(error, HM_BAD_INPUT,
                       "%s: \"%s\" is joined to nothing; give it `layers`, or its input `lateral: true`",
                       place_of(job, 0), model->layers->name);
    hm_arena scratch = {0};
    int *parts = HM_NEW(&scratch, int, model->layer_count), apart = 0;
    if (!parts) return hm_out_of_memory(error);
    find_parts(model, parts);
    while (apart < model->layer_count && parts[apart] == 0) apart++;
    hm_arena_free(&scratch);
    if (apart == model->layer_count) return HM_OK;
    return hm_fail(error, HM_BAD_INPUT,
                   "%s: nothing joins \"%s\" to \"%s\"; name both pathways in the `from` of a `fusion` layer",
                   place_of(job, apart), model->layers[apart].name, model->layers->name);
}

static bool is_on_counts(const hm_model *model, int layer) {
    for (const hm_connection *each = model->connections; each < model->connections + model->connection_count; each++)
        if (each->upper == layer && model->layers[each->lower].units->have_lengths) return true;
    return false;
}

static hm_status check_connection(const hm_job *job, const hm_model *model, const hm_connection *connection,
                                  hm_error *error) {
    const hm_layer *lower = &model->layers[connection->lower], *upper = &model->layers[connection->upper];
    const char *place = place_of(job, connection->upper);
    if (hm_is_lateral(connection) && !hm_is_bits(upper->units->form))
        return hm_fail(error, HM_BAD_INPUT,
                       "%s: only bernoulli, spin and softmax units can be lateral, not the %s units of \"%s\"; a "
                       "hidden layer above them would model their correlations",
                       place, upper->units->name, upper->name);
    if (hm_is_lateral(connection) && is_on_counts(model, connection->upper))
        return hm_fail(error, HM_BAD_INPUT,
                       "%s: \"%s\" is just above word counts, so it cannot be lateral; put a layer in between", place,
                       upper->name);
    if (is_on_counts(model, connection->lower) && is_on_counts(model, connection->upper))
        return hm_fail(error, HM_BAD_INPUT,
                       "%s: the units just above word counts cannot be joined to each other, as \"%s\" is to \"%s\"; "
                       "put a layer in between",
                       place, upper->name, lower->name);
    return HM_OK;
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

/* Each layer is generated by just one, and so one layer is the top. */
static hm_status check_tree(const hm_job *job, const hm_model *model, hm_error *error) {
    for (int i = 0; i < model->layer_count; i++) {
        const hm_layer *layer = &model->layers[i];
        int above = 0;
        for (int k = 0; k < model->connection_count; k++) above += model->connections[k].lower == i;
        if (layer->lateral || above > 1)
            return hm_fail(error, HM_BAD_INPUT,
                           "%s: in a dbn each layer is joined to one above it, but \"%s\" %s; a dbm may be any graph",
                           place_of(job, i), layer->name, layer->lateral ? "is lateral" : "has several");
    }
    return HM_OK;
}

static hm_status check_recognition(const hm_job *job, const hm_model *model, hm_error *error) {
    if (hm_model_has_free_energy(model))
        return hm_fail(error, HM_BAD_INPUT, "%s: `recognition` has no effect, since the model needs no mean field",
                       place_of(job, 0));
    for (int i = job->pathway_count; i < model->layer_count; i++) {
        const hm_unit_type *units = model->layers[i].units;
        if (units->have_ways || units->have_asymmetry)
            return hm_fail(error, HM_BAD_INPUT,
                           "%s: `recognition` does not take hidden %s units; the nearest that it does are %s",
                           place_of(job, i), units->name, units->have_ways ? "bernoulli" : "relu");
    }
    return HM_OK;
}

hm_status hm_check_graph(const hm_job *job, const hm_model *model, hm_error *error) {
    HM_TRY(check_joined(job, model, error));
    HM_TRY(check_units(job, model, error));
    if (job->recognises) HM_TRY(check_recognition(job, model, error));
    if (job->directed) HM_TRY(check_tree(job, model, error));
    for (int i = job->pathway_count; i < model->layer_count; i++)
        if (hm_job_layer_of(job, i)->upward_bias.file && (!job->directed || i == model->layer_count - 1))
            return hm_fail(error, HM_BAD_INPUT, "%s: only the middle layers of a dbn have a bias_up",
                           hm_job_layer_of(job, i)->upward_bias.place);
    for (int i = 0; i < model->connection_count; i++)
        HM_TRY(check_connection(job, model, &model->connections[i], error));
    if (hm_model_has_free_energy(model) ||
        hm_model_needs_energy(model, model->directed ? "a belief network" : "mean field", error) == HM_OK)
        return HM_OK;
    hm_error_prefix(error, "%s", job->layers->place);
    return HM_BAD_INPUT;
}

hm_status hm_check_graph_sizes(const hm_job *job, const hm_model *model, hm_error *error) {
    HM_TRY(check_sizes(job, model, error));
    for (int i = 0; i < model->connection_count; i++) {
        const hm_connection *connection = &model->connections[i];
        const int64_t lower = hm_shape_product(&model->layers[connection->lower].shape, 0);
        const int64_t upper = hm_shape_product(&model->layers[connection->upper].shape, 0);
        if (lower * upper > MOST_WEIGHTS)
            return hm_fail(error, HM_BAD_INPUT, "%s: %" PRId64 " x %" PRId64 " weights are past the limit of 2^34",
                           place_of(job, connection->upper), lower, upper);
    }
    return HM_OK;
}
