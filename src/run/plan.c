#include "run/plan.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "learn/trainer.h"
#include "run/evaluation.h"
#include "run/graph.h"
#include "run/inheritance.h"
#include "run/initial.h"
#include "run/length_limits.h"
#include "run/reuse.h"
#include "run/selection.h"
#include "run/splits.h"
#include "run/stage_rules.h"

int64_t hm_planned_updates(const hm_training_plan *plan, int stages) {
    int64_t updates = 0;
    for (int i = 0; i < stages; i++) updates += hm_stage_updates(&plan->job.stages[i], plan->stage_rows[i].rows);
    return updates;
}

/* A count times a mean, summed over the rows, is an int32. */
static hm_status check_trials(const hm_model *model, const hm_job_stage *stage, int64_t rows, hm_error *error) {
    for (const hm_connection *each = model->connections; each < model->connections + model->connection_count; each++) {
        const hm_layer *layer = &model->layers[each->lower];
        const int64_t most = layer->units->have_ways ? (1 << 19) / layer->states : INT64_MAX;
        if (hm_max(hm_stage_batch(stage, rows), stage->sampler.chains) > most)
            return hm_fail(error, HM_BAD_INPUT,
                           "%s: with the %d trials of \"%s\", the batch and the chains are at most %" PRId64,
                           stage->place, layer->states, layer->name, most);
    }
    return HM_OK;
}

static hm_status choose_rows(hm_training_plan *plan, hm_error *error) {
    const hm_model *model = &plan->model;
    const hm_dataset *train = &plan->inputs.splits[HM_TRAIN];
    bool *beneath = HM_NEW(&plan->arena, bool, model->layer_count);
    plan->stage_rows = HM_NEW(&plan->arena, hm_dataset, plan->job.stage_count);
    for (int i = 0; !plan->arena.failed && i < plan->job.stage_count; i++) {
        const hm_job_stage *stage = &plan->job.stages[i];
        for (int k = 0; k < plan->job.pathway_count; k++) beneath[k] = hm_model_is_beneath(model, k, stage->layer);
        const hm_dataset rows = plan->stage_rows[i] =
            stage->layer ? hm_dataset_having(&plan->arena, train, beneath) : *train;
        if (!rows.rows || (rows.weights_before && !(rows.weights_before[rows.rows] > 0)))
            return hm_fail(error, HM_BAD_INPUT, "%s: no training row has a value beneath \"%s\"", stage->place,
                           model->layers[stage->layer].name);
    }
    return hm_arena_check(&plan->arena, error);
}

/* Makes each stage's trainer, whose memory is never touched, to learn its size. */
static hm_status measure_stages(const hm_context *context, hm_training_plan *plan, hm_error *error) {
    const size_t lasting = plan->bytes = plan->arena.bytes + hm_inputs_bytes(&plan->inputs, false);
    const int ranks = context->cluster.node_size;
    plan->node_bytes = hm_inputs_bytes(&plan->inputs, true);
    for (int i = 0; i < plan->job.stage_count; i++) {
        const hm_job_stage *stage = &plan->job.stages[i];
        const hm_dataset *train = &plan->stage_rows[i];
        if (stage->epochs > INT64_C(1000000000000) / hm_divide_up(train->rows, hm_stage_batch(stage, train->rows)))
            return hm_fail(error, HM_BAD_INPUT, "%s: the stage is past the limit of 1e12 updates", stage->place);
        HM_TRY(hm_check_tempering(&plan->model, stage, error));
        HM_TRY(hm_check_what_is_trained(&plan->model, stage, error));
        HM_TRY(hm_check_mean_field(&plan->model, stage, error));
        HM_TRY(check_trials(&plan->model, stage, train->rows, error));
        HM_TRY(hm_check_penalties(&plan->model, stage, error));
        HM_TRY(hm_selection_check(plan, i, error));
        hm_arena trial = {0};
        hm_selection_new(&trial, context, plan, i, &(hm_registry){.arena = &trial});
        hm_trainer_new(&trial, &context->cluster, &plan->model, train, &plan->job, i);
        if (lasting + trial.bytes > plan->bytes) plan->bytes = lasting + trial.bytes;
        hm_arena_free(&trial);
        if (context->rehearses) continue;
        HM_TRY(hm_check_memory(plan->bytes + plan->node_bytes / ranks, ranks,
                               hm_format(&plan->arena, "%s: the stage", stage->place), error));
    }
    return HM_OK;
}

static bool will_archive(const hm_training_plan *plan) {
    const int64_t every = plan->job.checkpoint.archive;
    return plan->job.stage_count > 1 || (every && every < hm_planned_updates(plan, plan->job.stage_count));
}

static hm_status check_evaluations(const hm_training_plan *plan, hm_error *error) {
    for (int i = 0; i < plan->job.evaluation_count; i++) {
        const hm_job_evaluation *asked = &plan->job.evaluations[i];
        const hm_evaluation evaluation = hm_evaluation_of_job(&plan->job, i, &plan->model, plan->inputs.splits);
        hm_status status = hm_evaluation_check(&evaluation, error);
        if (status == HM_OK && asked->method && strcmp(asked->method, "path") == 0 && !will_archive(plan))
            status = hm_fail(error, HM_BAD_INPUT,
                             "the method path needs `checkpoint.archive`, such as a twentieth of the updates");
        if (status == HM_OK) continue;
        hm_error_prefix(error, "%s", asked->place);
        return status;
    }
    return HM_OK;
}

static hm_status plan_locally(const hm_context *context, hm_training_plan *plan, hm_error *error) {
    hm_arena *arena = &plan->arena;
    const hm_job *job = &plan->job;
    const hm_dataset *train = &plan->inputs.splits[HM_TRAIN];
    HM_TRY(hm_inputs_do_without_data(&plan->inputs, error));
    HM_TRY(hm_shape_from_init(arena, job, &plan->model, error));
    HM_TRY(hm_inputs_do_without_data(&plan->inputs, error));
    plan->model.knows_data = train->rows > 0 && hm_inputs_are_ready(&plan->inputs);
    plan->train_fingerprint = hm_dataset_fingerprint(train);
    HM_TRY(hm_graph_allocate(arena, job, &plan->model, error));
    for (int split = HM_VALID; plan->model.knows_data && split < HM_SPLITS; split++)
        HM_TRY(hm_check_lengths(&plan->model, &plan->inputs.splits[split], error));
    HM_TRY(choose_rows(plan, error));
    HM_TRY(measure_stages(context, plan, error));
    HM_TRY(check_evaluations(plan, error));
    HM_TRY(hm_initialise(arena, job, train, &plan->model, &plan->init_fingerprint, error));
    plan->reused = HM_NEW(arena, bool, plan->model.connection_count);
    HM_TRY(hm_arena_check(arena, error));
    HM_TRY(hm_reuse_parameters(job, &plan->model, &plan->init_fingerprint, plan->reused, error));
    HM_TRY(hm_check_frozen(job, &plan->model, plan->reused, error));
    return hm_check_words(&plan->model, train, job, error);
}

static hm_status read_data(const hm_context *context, hm_training_plan *plan, hm_error *error) {
    const char *earlier = NULL;
    plan->inputs = (hm_inputs){context, &plan->arena, &plan->job, .model = &plan->model};
    HM_TRY(hm_inherit_inputs(context, plan, &earlier, error));
    HM_TRY(hm_agree(context, hm_reuse_inputs(&plan->arena, &plan->job, &plan->model, error), error));
    const hm_status status = hm_inputs_read_split(&plan->inputs, HM_TRAIN, error);
    if (status != HM_OK && earlier) hm_error_prefix(error, "going on from %s", earlier);
    HM_TRY(status);
    for (int split = 0; split < HM_SPLITS; split++) HM_TRY(hm_inputs_read_split(&plan->inputs, split, error));
    return hm_inputs_reweigh(&plan->inputs, error);
}

hm_status hm_plan_training(const hm_context *context, hm_status parsed, hm_training_plan *plan, hm_error *error) {
    HM_TRY(hm_agree(context, parsed == HM_OK ? hm_graph_of(&plan->arena, &plan->job, &plan->model, error) : parsed,
                    error));
    HM_TRY(hm_check_same_everywhere(context, XXH3_64bits(plan->job.yaml, strlen(plan->job.yaml)), "job", error));
    HM_TRY(read_data(context, plan, error));
    HM_TRY(hm_agree(context, plan_locally(context, plan, error), error));
    return hm_check_same_everywhere(context, plan->init_fingerprint, "initial parameters", error);
}

void hm_note_data(const hm_context *context, const hm_training_plan *plan) {
    const hm_dataset *train = &plan->inputs.splits[HM_TRAIN];
    for (int i = 0; plan->job.from.file && i < plan->model.connection_count; i++)
        hm_note(context, "\"%s\" %s `model.from`", plan->model.connections[i].name,
                plan->reused[i] ? "starts from" : "is not in");
    if (plan->job.reweight.identity > 0 && train->weights_before)
        hm_note(context, "reweighted, the %" PRId64 " training rows count as %.1f", train->rows,
                train->weights_before[train->rows]);
    for (int i = 0; plan->inputs.gaps && i < plan->job.pathway_count; i++) {
        const hm_gap_count gaps = plan->inputs.gaps[i];
        if (gaps.rows || gaps.values)
            hm_note(context,
                    "\"%s\" is missing in %" PRId64 " of %" PRId64 " training rows, and lacks %" PRId64
                    " values in the others",
                    plan->model.layers[i].name, gaps.rows, plan->inputs.splits[HM_TRAIN].rows, gaps.values);
    }
}

void hm_training_plan_free(hm_training_plan *plan) {
    hm_inputs_free(&plan->inputs);
    hm_arena_free(&plan->arena);
}
