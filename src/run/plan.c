#include "run/plan.h"

#include <string.h>
#include <xxhash.h>

#include "learn/trainer.h"
#include "run/evaluation.h"
#include "run/graph.h"
#include "run/initial.h"

int64_t hm_planned_updates(const hm_training_plan *plan, int stages) {
    int64_t updates = 0;
    for (int i = 0; i < stages; i++)
        updates += hm_stage_updates(&plan->job.stages[i], plan->inputs.splits[HM_TRAIN].rows);
    return updates;
}

/* Makes each stage's trainer, whose memory is never touched, to learn its size. */
static hm_status measure_stages(const hm_context *context, hm_training_plan *plan, hm_error *error) {
    const size_t lasting = plan->bytes = plan->arena.bytes + hm_inputs_bytes(&plan->inputs);
    const hm_dataset *train = &plan->inputs.splits[HM_TRAIN];
    for (int i = 0; i < plan->job.stage_count; i++) {
        const hm_job_stage *stage = &plan->job.stages[i];
        if (stage->epochs > INT64_C(1000000000000) / hm_divide_up(train->rows, hm_stage_batch(stage, train->rows)))
            return hm_fail(error, HM_BAD_INPUT, "%s: the stage is past the limit of 1e12 updates", stage->place);
        hm_arena trial = {0};
        hm_trainer_new(&trial, &context->cluster, &plan->model, train, &plan->job, i);
        if (lasting + trial.bytes > plan->bytes) plan->bytes = lasting + trial.bytes;
        hm_arena_free(&trial);
        if (context->rehearses) continue;
        HM_TRY(hm_check_memory(plan->bytes, context->cluster.node_size,
                               hm_format(&plan->arena, "%s: the stage", stage->place), error));
    }
    return HM_OK;
}

static hm_status check_evaluations(const hm_training_plan *plan, hm_error *error) {
    for (int i = 0; i < plan->job.evaluation_count; i++) {
        const hm_job_evaluation *asked = &plan->job.evaluations[i];
        const hm_evaluation evaluation = hm_evaluation_of_job(&plan->job, i, &plan->model, plan->inputs.splits);
        const hm_status status = hm_evaluation_check(&evaluation, error);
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
    plan->inputs = (hm_inputs){.arena = arena, .job = job, .model = &plan->model};
    HM_TRY(hm_graph_of(arena, job, &plan->model, error));
    for (int split = 0; split < HM_SPLITS; split++) HM_TRY(hm_inputs_read_split(&plan->inputs, split, error));
    HM_TRY(hm_shape_from_init(arena, job, &plan->model, error));
    plan->model.knows_data = train->rows > 0;
    plan->train_fingerprint = hm_dataset_fingerprint(train);
    HM_TRY(hm_graph_allocate(arena, job, &plan->model, error));
    HM_TRY(measure_stages(context, plan, error));
    HM_TRY(check_evaluations(plan, error));
    return hm_initialise(arena, job, train, &plan->model, &plan->init_fingerprint, error);
}

hm_status hm_plan_training(const hm_context *context, hm_status parsed, hm_training_plan *plan, hm_error *error) {
    HM_TRY(hm_agree(context, parsed == HM_OK ? plan_locally(context, plan, error) : parsed, error));
    HM_TRY(hm_check_same_everywhere(context, XXH3_64bits(plan->job.yaml, strlen(plan->job.yaml)), "job", error));
    for (int split = 0; split < HM_SPLITS; split++)
        HM_TRY(hm_check_same_everywhere(context, hm_dataset_fingerprint(&plan->inputs.splits[split]), "data", error));
    return hm_check_same_everywhere(context, plan->init_fingerprint, "initial parameters", error);
}

void hm_training_plan_free(hm_training_plan *plan) {
    hm_inputs_free(&plan->inputs);
    hm_arena_free(&plan->arena);
}
