#include "run/selection.h"

#include <inttypes.h>

#include "base/strings.h"
#include "evaluate/exact.h"
#include "evaluate/pseudo.h"
#include "evaluate/scorer.h"
#include "model/copies.h"

enum { DEFAULT_CHAINS = 256, DEFAULT_STEPS = 500 };

struct hm_selection {
    const hm_job_stage *stage;
    hm_tracker *tracker;
    hm_tracking latest;
    hm_model best;
    double best_likelihood;
    int64_t best_update;          /* of the stage; 0 for none */
    int64_t waited;               /* readings since then that were worse */
    int64_t judged_by, valid_now; /* fingerprints of the validation rows */
    int64_t saved_update;
};

/* Under `auto`, asking for chains or steps is asking for annealing. */
static bool is_exact(const hm_job_track *track, const hm_model *model) {
    if (!hm_is(track->method, "auto")) return hm_is(track->method, "exact");
    return !track->chains && !track->steps && hm_exact_log2_cost(model) <= HM_EXACT_INSTANT;
}

static hm_status check_track(const hm_training_plan *plan, const hm_job_stage *stage, hm_error *error) {
    const hm_model *model = &plan->model;
    const hm_dataset *valid = &plan->inputs.splits[HM_VALID];
    const int counted = hm_model_layer_with_lengths(model);
    HM_TRY(hm_model_needs_energy(model, "tracking the likelihood", error));
    if (counted >= 0)
        return hm_fail(error, HM_BAD_INPUT,
                       "log Z cannot be tracked, since under the %s units of \"%s\" each length has its own; set "
                       "`checkpoint.archive`, and choose by `evaluate --at all --split valid`",
                       model->layers[counted].units->name, model->layers[counted].name);
    if (is_exact(&stage->track, model)) HM_TRY(hm_exact_check(model, error));
    if (stage->patience && !valid->rows)
        return hm_fail(error, HM_BAD_INPUT,
                       "`patience` needs validation rows; set `data.valid` to {fraction: 0.1}, say");
    return valid->rows ? hm_check_likelihood_exists(model, valid, error) : HM_OK;
}

static hm_status check_pseudo_likelihood(const hm_training_plan *plan, hm_error *error) {
    HM_TRY(hm_model_needs_energy(&plan->model, "it", error));
    if (!hm_model_has_free_energy(&plan->model))
        return hm_fail(error, HM_BAD_INPUT,
                       "it needs hidden units that are not joined to each other; `monitor.agreement` takes any");
    if (!hm_has_pseudo_likelihood(&plan->model))
        return hm_fail(
            error, HM_BAD_INPUT,
            "it needs an input of bernoulli, spin, binomial or softmax units; `monitor.agreement` takes any");
    for (int split = HM_TRAIN; split <= HM_VALID; split++)
        if (plan->inputs.splits[split].rows)
            HM_TRY(hm_check_likelihood_exists(&plan->model, &plan->inputs.splits[split], error));
    return HM_OK;
}

hm_status hm_selection_check(const hm_training_plan *plan, int index, hm_error *error) {
    const hm_job_stage *stage = &plan->job.stages[index];
    if (stage->track.method && check_track(plan, stage, error) != HM_OK) {
        hm_error_prefix(error, "%s", stage->place);
        return HM_BAD_INPUT;
    }
    if (plan->job.monitor.pseudo_likelihood && !stage->layer && check_pseudo_likelihood(plan, error) != HM_OK) {
        hm_error_prefix(error, "monitor.pseudo_likelihood");
        return HM_BAD_INPUT;
    }
    return HM_OK;
}

hm_selection *hm_selection_new(hm_arena *arena, const hm_context *context, hm_training_plan *plan, int stage,
                               hm_registry *state) {
    const hm_job_track *track = &plan->job.stages[stage].track;
    hm_selection *selection = track->method ? HM_NEW(arena, hm_selection, 1) : NULL;
    if (!selection) return NULL;
    hm_tracker_settings settings = {track->chains ? track->chains : DEFAULT_CHAINS,
                                    track->steps ? track->steps : DEFAULT_STEPS,
                                    hm_key_at(hm_key_new(plan->job.seed, HM_FOR_TRACKING), stage)};
    if (is_exact(track, &plan->model)) settings.chains = 0;
    *selection = (hm_selection){
        .stage = &plan->job.stages[stage],
        .tracker =
            hm_tracker_new(arena, &context->cluster, &plan->model, &plan->inputs.splits[HM_TRAIN], settings, state),
        .best = hm_model_like(arena, &plan->model),
        .valid_now = (int64_t)hm_dataset_fingerprint(&plan->inputs.splits[HM_VALID]),
    };
    hm_model_register(&selection->best, "/state/best", state);
    hm_register(state, (hm_entry){"/state/best/log_likelihood", hm_vector_shape(1),
                                  .values = &selection->best_likelihood, .type = HM_FLOAT64});
    hm_register_counter(state, "/state/best/stage_update", &selection->best_update);
    hm_register_counter(state, "/state/best/waited", &selection->waited);
    hm_register_counter(state, "/state/best/valid_fingerprint", &selection->judged_by);
    return selection;
}

void hm_selection_start(hm_selection *selection) {
    if (selection) hm_tracker_start(selection->tracker);
}

bool hm_selection_is_out_of_patience(const hm_selection *selection) {
    return selection && selection->stage->patience && selection->waited >= selection->stage->patience;
}

static hm_position position_of_best(const hm_selection *selection, const hm_run *run) {
    const hm_position *now = &run->position;
    return (hm_position){now->update - now->stage_update + selection->best_update, now->stages_begun,
                         selection->best_update};
}

/* A log Z in doubt is likely too low. So such a reading can show that a model is worse, but not that it is better. */
static void compare_with_best(hm_selection *selection, const hm_run *run) {
    const double likelihood = selection->latest.likelihoods[HM_VALID];
    if (selection->judged_by != selection->valid_now) selection->best_update = selection->waited = 0;
    selection->judged_by = selection->valid_now;
    if (selection->best_update && likelihood <= selection->best_likelihood) {
        selection->waited++;
    } else if (isfinite(likelihood) && !selection->latest.log_z.doubt) {
        hm_model_copy(&selection->best, &run->plan.model);
        selection->best_likelihood = likelihood;
        selection->best_update = run->position.stage_update;
        selection->waited = 0;
    }
    selection->latest.best_update = selection->best_update ? position_of_best(selection, run).update : 0;
}

/* The monitor fills in what its rows lack, and takes probabilities as they are. */
static bool has_likelihood_as_monitored(const hm_model *model, const hm_dataset *data) {
    for (int i = 0; i < model->layer_count; i++)
        if (model->layers[i].side == HM_VISIBLE && hm_dataset_has_gaps(data, i)) return false;
    return hm_dataset_layer_of_probabilities(data) < 0;
}

hm_status hm_selection_read(hm_selection *selection, const hm_run *run, hm_measurement *measurement, hm_error *error) {
    if (!selection) return HM_OK;
    const hm_training_plan *plan = &run->plan;
    const hm_dataset *splits = plan->inputs.splits;
    hm_tracking *latest = &selection->latest;
    const bool was_trusted = !latest->log_z.doubt;
    HM_TRY(hm_tracker_read(selection->tracker, run->position.stage_update, &latest->log_z, error));
    if (was_trusted && latest->log_z.doubt)
        hm_note(run->context, "update %" PRId64 ": the tracked log Z is in doubt: %s", run->position.update,
                latest->log_z.doubt);
    hm_average weight = {0};
    if (splits[HM_VALID].rows)
        HM_TRY(hm_mean_log_weight(&run->context->cluster, &plan->model, &splits[HM_VALID], plan->job.data_seed, &weight,
                                  error));
    const double jacobian = hm_model_log_jacobian(&plan->model);
    const double shift = (isnan(jacobian) ? 0 : jacobian) - latest->log_z.value;
    latest->likelihoods[HM_TRAIN] = has_likelihood_as_monitored(&plan->model, &splits[HM_TRAIN])
                                        ? shift - measurement->splits[HM_TRAIN]->free_energy
                                        : NAN;
    latest->likelihoods[HM_VALID] = weight.count ? shift + weight.value : NAN;
    compare_with_best(selection, run);
    measurement->tracking = latest;
    return HM_OK;
}

hm_status hm_selection_save(hm_selection *selection, hm_run *run, hm_error *error) {
    if (!selection || !selection->best_update || selection->best_update == selection->saved_update) return HM_OK;
    selection->saved_update = selection->best_update;
    return hm_run_save_other(run, run->folder.best, &selection->best, position_of_best(selection, run), error);
}

hm_status hm_selection_finish(hm_selection *selection, hm_run *run, hm_error *error) {
    if (!selection) return HM_OK;
    const bool returns =
        selection->stage->patience && selection->best_update && selection->best_update < run->position.stage_update;
    const bool is_worse = selection->latest.likelihoods[HM_VALID] <= selection->best_likelihood;
    const hm_position best = position_of_best(selection, run);
    if (selection->best_update)
        HM_TRY(hm_run_save_other(run, hm_file_of_update(&run->plan.arena, run->folder.archive, best.update),
                                 &selection->best, best, error));
    if (returns && is_worse) {
        hm_note(run->context, "update %" PRId64 ": the stage ends with its best model, that of update %" PRId64,
                run->position.update, best.update);
        hm_model_copy(&run->plan.model, &selection->best);
    } else if (selection->stage->patience && (returns || !selection->best_update)) {
        hm_note(run->context, "the stage ends with its last model, since no other is known to be better");
    }
    selection->waited = 0;
    return HM_OK;
}
