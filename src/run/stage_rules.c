#include "run/stage_rules.h"

#include <string.h>

#include "base/strings.h"
#include "run/graph.h"

enum { MOST_PATHS = 1024 };

static hm_status check_layer(const hm_layer *layer, const hm_job_stage *stage, hm_error *error) {
    const hm_unit_type *units = layer->units;
    const hm_domain domain = hm_layer_domain(layer);
    if (stage->dropout > 0 && (units->form == HM_SPINS || units->are_grouped))
        return hm_fail(error, HM_BAD_INPUT,
                       "%s: dropout turns units to 0, which the %s units of \"%s\" cannot all be; the nearest that can "
                       "are bernoulli",
                       stage->place, units->name, layer->name);
    if (stage->sparsity.cost > 0 && (units->form == HM_SPINS || units->are_grouped || domain.least < 0))
        return hm_fail(
            error, HM_BAD_INPUT,
            "%s: a low mean does not make the %s units of \"%s\" sparse; the nearest for which it does are %s",
            stage->place, units->name, layer->name, units->form == HM_REALS ? "relu" : "bernoulli");
    if (stage->sparsity.cost > 0 && stage->sparsity.target >= domain.most)
        return hm_fail(error, HM_BAD_INPUT, "%s: the sparsity target must be below %g, the largest value of \"%s\"",
                       stage->place, domain.most, layer->name);
    return HM_OK;
}

hm_status hm_check_penalties(const hm_model *model, const hm_job_stage *stage, hm_error *error) {
    if (stage->dropout > 0 && !stage->layer && !hm_model_is_restricted(model))
        return hm_fail(
            error, HM_BAD_INPUT,
            "%s: dropout needs one level of hidden units, and no lateral ones; the nearest here is weight_decay",
            stage->place);
    if (!hm_model_side_size(model, HM_HIDDEN) && (stage->sparsity.cost > 0 || stage->optimizer.max_norm > 0))
        return hm_fail(error, HM_BAD_INPUT,
                       "%s: sparsity and max_norm are for hidden units, and the model has none; the nearest are l1 and "
                       "weight_decay",
                       stage->place);
    for (const hm_layer *layer = model->layers; layer < model->layers + model->layer_count; layer++)
        if (stage->layer ? layer == &model->layers[stage->layer] : layer->side == HM_HIDDEN)
            HM_TRY(check_layer(layer, stage, error));
    return HM_OK;
}

static hm_status check_view(const hm_model *model, const hm_job_stage *stage, hm_error *error) {
    /* A layer's rows come up along every path. */
    int64_t machines[HM_MOST_LAYERS] = {0};
    for (const hm_connection *each = model->connections; each < model->connections + model->connection_count; each++)
        if (!hm_is_lateral(each))
            machines[each->upper] = hm_min(machines[each->upper] + machines[each->lower] + 1, MOST_PATHS + 1);
    if (machines[stage->layer] > MOST_PATHS)
        return hm_fail(error, HM_BAD_INPUT, "%s: over %d paths lead down from \"%s\", which is too many to pretrain it",
                       stage->place, MOST_PATHS, model->layers[stage->layer].name);
    bool has_middle = model->layers[stage->layer].is_middle;
    for (const hm_connection *each = model->connections; each < model->connections + model->connection_count; each++) {
        const hm_layer *lower = &model->layers[each->lower];
        if (each->upper != stage->layer || !lower->is_middle || hm_is_lateral(each)) continue;
        has_middle = true;
        if (lower->units->as_input)
            return hm_fail(
                error, HM_BAD_INPUT,
                "%s: pretraining takes \"%s\" as an input, which %s units cannot be; the nearest that can are %s",
                stage->place, lower->name, lower->units->name, lower->units->as_input);
    }
    if (has_middle && !model->directed && (stage->sampler.temperatures || stage->dropout > 0))
        return hm_fail(error, HM_BAD_INPUT,
                       "%s: pretraining a dbm doubles its middle layers' fields, which leaves no energy to temper or "
                       "to drop units from; use pcd or cd alone",
                       stage->place);
    if (hm_is(stage->sampler.method, "ptt"))
        return hm_fail(error, HM_BAD_INPUT,
                       "%s: pretraining keeps no earlier models for ptt; the nearest sampler is pt", stage->place);
    return HM_OK;
}

hm_status hm_check_what_is_trained(const hm_model *model, const hm_job_stage *stage, hm_error *error) {
    if (stage->layer) return check_view(model, stage, error);
    if (hm_is(stage->objective, "pretrain"))
        return hm_fail(error, HM_BAD_INPUT, "%s: the stage has no hidden layer to pretrain that is not frozen",
                       stage->place);
    for (int i = 0; i < model->layer_count; i++)
        if (!stage->frozen[i]) return HM_OK;
    return hm_fail(error, HM_BAD_INPUT, "%s: the stage freezes every layer", stage->place);
}

hm_status hm_check_frozen(const hm_job *job, const hm_model *model, const bool *reused, hm_error *error) {
    for (int i = 0; job->stage_count && i < model->connection_count; i++) {
        const hm_connection *connection = &model->connections[i];
        if (job->stages->frozen[connection->upper] && !hm_is_lateral(connection) && !reused[i] &&
            !hm_initial_weights(job, model, i)->file)
            return hm_fail(error, HM_BAD_INPUT,
                           "%s: the stage would freeze the random weights of \"%s\", which no `model.from`, `init` or "
                           "earlier stage sets",
                           job->stages->place, connection->name);
    }
    return HM_OK;
}

hm_status hm_check_mean_field(const hm_model *model, const hm_job_stage *stage, hm_error *error) {
    if (!stage->mean_field || !hm_model_has_free_energy(model)) return HM_OK;
    return hm_fail(error, HM_BAD_INPUT,
                   "%s: mean_field has no effect, since the model's hidden units are not joined to each other",
                   stage->place);
}

hm_status hm_check_tempering(const hm_model *model, const hm_job_stage *stage, hm_error *error) {
    if (!stage->sampler.temperatures) return HM_OK;
    if (strcmp(stage->sampler.method, "ptt") == 0 && stage->sampler.temperatures < 4)
        return hm_fail(error, HM_BAD_INPUT,
                       "%s: ptt needs at least 4 temperatures: the base, two earlier models and the present one",
                       stage->place);
    const hm_status status = hm_model_needs_energy(model, "tempering", error);
    if (status != HM_OK) hm_error_prefix(error, "%s", stage->place);
    return status;
}
