#include "learn/trainer.h"
#include "run/plan.h"

static json_t *missing_of(const hm_training_plan *plan) {
    json_t *missing = json_object();
    for (int i = 0; plan->inputs.gaps && i < plan->job.pathway_count; i++) {
        const hm_gap_count gaps = plan->inputs.gaps[i];
        if (gaps.rows || gaps.values)
            json_object_set_new(missing, plan->model.layers[i].name,
                                json_pack("{sI sI}", "rows", (json_int_t)gaps.rows, "values", (json_int_t)gaps.values));
    }
    return missing;
}

static json_t *streams_of(const hm_training_plan *plan) {
    const hm_dataset *train = &plan->inputs.splits[HM_TRAIN];
    json_t *streams = json_object();
    for (int i = 0; i < train->layer_count; i++)
        if (hm_dataset_streams(train, i))
            json_object_set_new(streams, plan->model.layers[i].name, hm_json_path(train->matrices[i]->path));
    return streams;
}

static json_t *result_of(const hm_context *context, const hm_training_plan *plan) {
    const hm_model *model = &plan->model;
    const hm_dataset *splits = plan->inputs.splits;
    json_t *layers = json_array(), *connections = json_array(), *rows = json_object(), *stages = json_array();
    for (const hm_layer *layer = model->layers; layer < model->layers + model->layer_count; layer++)
        json_array_append_new(layers, json_pack("{ss ss so}", "name", layer->name, "units", layer->units->name, "shape",
                                                hm_json_shape(&layer->shape)));
    for (int i = 0; i < model->connection_count; i++)
        json_array_append_new(connections, json_pack("{ss ss}", "name", model->connections[i].name, "type",
                                                     model->connections[i].type->name));
    for (int split = 0; split < HM_SPLITS; split++)
        if (splits[split].rows) json_object_set_new(rows, hm_split_names[split], json_integer(splits[split].rows));
    for (int i = 0; i < plan->job.stage_count; i++) {
        const hm_job_stage *stage = &plan->job.stages[i];
        json_array_append_new(
            stages, json_pack("{si ss ss* ss sI sI}", "stage", stage->written, "objective", stage->objective, "layer",
                              stage->layer ? model->layers[stage->layer].name : NULL, "sampler", stage->sampler.method,
                              "updates", (json_int_t)hm_stage_updates(stage, plan->stage_rows[i].rows), "batch",
                              (json_int_t)hm_stage_batch(stage, plan->stage_rows[i].rows)));
    }
    return json_pack("{so so so so sI so so so so sI sI si}", "name", hm_json_path(plan->job.name), "output",
                     hm_json_path(plan->output), "layers", layers, "connections", connections, "parameters",
                     (json_int_t)hm_model_parameter_count(model), "rows", rows, "missing", missing_of(plan), "streams",
                     streams_of(plan), "stages", stages, "bytes", (json_int_t)plan->bytes, "node_bytes",
                     (json_int_t)plan->node_bytes, "ranks", context->cluster.size);
}

hm_status hm_check(hm_context *context, const hm_job_request *request, hm_error *error) {
    hm_training_plan plan = {0};
    hm_status status = hm_plan_training(context, hm_plan_read_job(&plan, request, error), &plan, error);
    if (status == HM_OK)
        status = hm_on_root(context, hm_deliver(context, result_of(context, &plan), hm_describe_job, error), error);
    hm_training_plan_free(&plan);
    return status;
}
