#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/files.h"
#include "base/lookup.h"
#include "data/preprocess/chain.h"

int hm_pipeline_length(const hm_pipeline *pipeline) { return pipeline->length; }
int hm_pipeline_ready(const hm_pipeline *pipeline) { return pipeline->ready; }
double hm_pipeline_log_jacobian(const hm_pipeline *pipeline) { return pipeline->log_jacobian; }

const hm_shape *hm_pipeline_shape(const hm_pipeline *pipeline, int steps) {
    return steps ? &pipeline->steps[steps - 1].out : &pipeline->file_row;
}

int64_t hm_pipeline_patches(const hm_pipeline *pipeline) {
    return pipeline->cutter < 0 ? 1 : pipeline->steps[pipeline->cutter].job->count;
}

bool hm_pipeline_takes_any_shape(const hm_pipeline *pipeline) {
    return pipeline->cutter >= 0 && !pipeline->pathway->shape.axes;
}

bool hm_pipeline_draws(const hm_pipeline *pipeline) {
    return pipeline->length && pipeline->steps[pipeline->length - 1].job->draws;
}

bool hm_pipeline_keeps_zeros(const hm_pipeline *pipeline, hm_range steps) {
    for (const hm_step *step = pipeline->steps + steps.first; steps.count--; step++)
        if (!step->type->by_value || (step->type->keeps_zeros && !step->type->keeps_zeros(step))) return false;
    return true;
}

hm_status hm_pipeline_apply_to_values(const hm_pipeline *pipeline, hm_range steps, float *values, int64_t count,
                                      hm_error *error) {
    for (const hm_step *step = pipeline->steps + steps.first; steps.count--; step++) {
        if (step->type->refuse && step->type->refuse(step, values, count, error) >= 0)
            return hm_step_blame(step, error);
        step->type->apply(step, &(hm_step_rows){.from = values, .to = values, .values = count});
    }
    return HM_OK;
}

const hm_shape *hm_pipeline_undone_shape(const hm_pipeline *pipeline) {
    return pipeline->undone_count ? &pipeline->undone[pipeline->undone_count - 1].in
                                  : hm_pipeline_shape(pipeline, pipeline->length);
}

double hm_pipeline_undone_scale(const hm_pipeline *pipeline) {
    double scale = 1;
    for (const hm_step *step = pipeline->undone; step < pipeline->undone + pipeline->undone_count; step++)
        if (!step->type->moves && step->job != &pipeline->ending)
            scale *= step->type == &hm_step_scale ? step->job->divisor : NAN;
    return scale;
}

/* Steps before the patches are undone on a patch, as if it were the whole row. */
static void plan_undoing(hm_pipeline *pipeline) {
    pipeline->undone_count = 0;
    for (int s = pipeline->length - 1; s >= 0; s--) {
        hm_step step = pipeline->steps[s];
        if (!step.type->undo || (s < pipeline->cutter && !step.type->by_value && !step.type->plan_back)) continue;
        if (s < pipeline->cutter) {
            step.in = step.out = *hm_pipeline_undone_shape(pipeline);
            if (step.type->plan_back) step.type->plan_back(&step);
        }
        pipeline->undone[pipeline->undone_count++] = step;
    }
}

/* Only values that reach the layer count. Undoing a crop or a mask on a row of 1s shows which those are. */
static hm_status find_log_jacobian(hm_arena *scratch, hm_pipeline *pipeline, hm_error *error) {
    pipeline->log_jacobian = NAN;
    for (int s = 0; s < pipeline->length; s++)
        if (!pipeline->steps[s].type->log_jacobian) return HM_OK;
    pipeline->log_jacobian = 0;
    if (!pipeline->undone_count) return HM_OK;
    const int64_t units = hm_step_outputs(pipeline->undone);
    float *kept = HM_NEW(scratch, float, units);
    HM_TRY(hm_arena_check(scratch, error));
    for (int64_t i = 0; i < units; i++) kept[i] = 1;
    for (const hm_step *step = pipeline->undone; step < pipeline->undone + pipeline->undone_count; step++) {
        pipeline->log_jacobian += step->type->log_jacobian(step, kept);
        if (isnan(pipeline->log_jacobian)) break;
        if (!step->type->moves) continue;
        float *before = HM_NEW(scratch, float, hm_step_inputs(step));
        HM_TRY(hm_arena_check(scratch, error));
        step->type->undo(step, &(hm_step_rows){.from = kept, .to = before, .rows = 1});
        kept = before;
    }
    return HM_OK;
}

static hm_status advance(hm_pipeline *pipeline, int ready, hm_error *error) {
    while (ready < pipeline->length && !pipeline->steps[ready].type->fit) ready++;
    pipeline->ready = ready;
    if (ready < pipeline->length) return HM_OK;
    plan_undoing(pipeline);
    hm_arena scratch = {0};
    const hm_status status = find_log_jacobian(&scratch, pipeline, error);
    hm_arena_free(&scratch);
    return status;
}

static hm_status finish(hm_pipeline *pipeline, hm_step *step, hm_error *error) {
    if (step->type->finish && step->type->finish(pipeline->arena, step, error) != HM_OK)
        return hm_step_blame(step, error);
    return hm_arena_check(pipeline->arena, error);
}

hm_status hm_pipeline_fit_next(hm_pipeline *pipeline, const hm_cluster *cluster, hm_supply *rows, hm_error *error) {
    hm_step *step = &pipeline->steps[pipeline->ready];
    if (step->type->fit(step, cluster, rows, error) != HM_OK) return hm_step_blame(step, error);
    hm_status status = finish(pipeline, step, error);
    if (status == HM_OK) status = advance(pipeline, pipeline->ready + 1, error);
    return hm_cluster_agree(cluster, status, error);
}

static const char *array_name(hm_arena *arena, const hm_pipeline *pipeline, const hm_step *step, const char *array) {
    return hm_format(arena, "/inputs/%s/preprocess/%d/%s", pipeline->pathway->name, (int)(step - pipeline->steps),
                     array);
}

static hm_status write_array(hm_store *store, const char *name, const hm_step_array *array, hm_error *error) {
    HM_TRY(hm_store_begin(store, name, array->type, &array->shape, error));
    return hm_store_append(store, array->values, array->shape.size[0], error);
}

static hm_status write_arrays(hm_arena *names, const hm_pipeline *pipeline, hm_store *store, hm_error *error) {
    hm_shape row = pipeline->file_row;
    HM_TRY(write_array(store, hm_format(names, "/inputs/%s/file_shape", pipeline->pathway->name),
                       &(hm_step_array){.type = HM_INT64, .shape = {1, {row.axes}}, .values = row.size}, error));
    for (const hm_step *step = pipeline->steps; step < pipeline->steps + pipeline->length; step++)
        for (const hm_step_array *array = step->arrays; array < step->arrays + HM_STEP_ARRAYS && array->name; array++)
            HM_TRY(write_array(store, array_name(names, pipeline, step, array->name), array, error));
    return HM_OK;
}

hm_status hm_pipeline_save(const hm_pipeline *pipeline, hm_store *store, hm_error *error) {
    hm_arena names = {0};
    const hm_status status = write_arrays(&names, pipeline, store, error);
    hm_arena_free(&names);
    return status;
}

static hm_status read_arrays(const hm_pipeline *pipeline, const hm_step *step, hm_store *store, hm_error *error) {
    for (const hm_step_array *array = step->arrays; array < step->arrays + HM_STEP_ARRAYS && array->name; array++) {
        const char *name = array_name(pipeline->arena, pipeline, step, array->name);
        hm_shape saved = {0};
        HM_TRY(hm_store_seek(store, name, array->type, &saved, error));
        if (!hm_same_sizes(&saved, &array->shape))
            return hm_fail(error, HM_BAD_INPUT, "the saved %s does not have the shape that the job gives it", name);
        HM_TRY(hm_store_next(store, array->values, saved.size[0], error));
    }
    return HM_OK;
}

/* Takes the step's arrays from `store`, unless that is NULL. */
static hm_status add_step(hm_pipeline *pipeline, hm_store *store, hm_error *error) {
    const int index = pipeline->length++;
    hm_step *step = &pipeline->steps[index];
    step->job = &pipeline->pathway->steps[index];
    const hm_step_type *type = step->type = HM_LOOK_UP(hm_step_types, step->job->type);
    if (!type) __builtin_unreachable(); /* the job has been checked */
    if (type->cut) pipeline->cutter = index;
    HM_TRY(hm_step_plan(step, hm_pipeline_shape(pipeline, index), error));
    if (type->allocate) type->allocate(pipeline->arena, step);
    if (hm_arena_check(pipeline->arena, error) != HM_OK) return hm_step_blame(step, error);
    if (store) HM_TRY(read_arrays(pipeline, step, store, error));
    if (!store && type->read && type->read(step, pipeline->steps, error) != HM_OK) return hm_step_blame(step, error);
    return store || !type->fit ? finish(pipeline, step, error) : HM_OK;
}

static hm_status build(hm_arena *arena, const hm_job_pathway *pathway, const hm_shape *file_row, hm_store *store,
                       hm_pipeline **built, hm_error *error) {
    hm_pipeline *pipeline = HM_NEW(arena, hm_pipeline, 1);
    if (!pipeline) return hm_out_of_memory(error);
    *pipeline = (hm_pipeline){.arena = arena, .pathway = pathway, .file_row = *file_row, .cutter = -1};
    while (pipeline->length < pathway->step_count) HM_TRY(add_step(pipeline, store, error));
    HM_TRY(advance(pipeline, store ? pipeline->length : 0, error));
    *built = pipeline;
    return HM_OK;
}

hm_status hm_pipeline_new(hm_arena *arena, const hm_job_pathway *pathway, const hm_shape *file_row,
                          hm_pipeline **pipeline, hm_error *error) {
    const hm_shape *stated = &pathway->shape;
    if (!stated->axes) return build(arena, pathway, file_row, NULL, pipeline, error);
    if (!file_row || hm_shape_product(file_row, 0) == hm_shape_product(stated, 0))
        return build(arena, pathway, stated, NULL, pipeline, error);
    return hm_fail(error, HM_BAD_INPUT,
                   "each row has %" PRId64 " values, but \"%s\" has %" PRId64 " by its `shape`, which is that of a "
                   "row in the file, before any preprocessing",
                   hm_shape_product(file_row, 0), pathway->name, hm_shape_product(stated, 0));
}

hm_status hm_pipeline_end_with(hm_pipeline *pipeline, const hm_step_type *type, hm_job_step settings, hm_error *error) {
    hm_step *step = &pipeline->steps[pipeline->length];
    pipeline->ending = settings;
    *step = (hm_step){.type = type, .job = &pipeline->ending};
    HM_TRY(hm_step_plan(step, hm_pipeline_shape(pipeline, pipeline->length), error));
    pipeline->length++;
    return advance(pipeline, pipeline->ready, error);
}

const hm_job_step *hm_pipeline_ending(const hm_pipeline *pipeline) { return &pipeline->ending; }

hm_status hm_pipeline_restore(hm_arena *arena, const hm_job_pathway *pathway, hm_store *store, hm_pipeline **pipeline,
                              hm_error *error) {
    const char *name = hm_format(arena, "/inputs/%s/file_shape", pathway->name);
    bool present = false;
    HM_TRY(hm_store_has(store, name, &present, error));
    if (!present) name = hm_format(arena, "/inputs/%s/shape", pathway->name); /* then no step changed it */
    hm_shape axes = {0}, row = {0};
    HM_TRY(hm_store_seek(store, name, HM_INT64, &axes, error));
    if (axes.axes != 1 || axes.size[0] > HM_MAX_AXES)
        return hm_fail(error, HM_BAD_INPUT, "the saved %s is damaged", name);
    row.axes = (int)axes.size[0];
    HM_TRY(hm_store_next(store, row.size, row.axes, error));
    return build(arena, pathway, &row, store, pipeline, error);
}

static hm_status check_file(hm_arena *scratch, const hm_step *step, const hm_step *first, hm_error *error) {
    hm_step steps[HM_MOST_STEPS], *again = &steps[step - first];
    memcpy(steps, first, (size_t)(step - first + 1) * sizeof *steps);
    again->type->allocate(scratch, again);
    HM_TRY(hm_arena_check(scratch, error));
    if (again->type->read(again, steps, error) != HM_OK)
        return hm_exists(step->job->source.file) ? hm_step_blame(step, error) : HM_OK;
    const hm_step_array *kept = step->arrays;
    const size_t bytes = (size_t)hm_shape_product(&kept->shape, 0) * hm_scalar_size(kept->type);
    if (memcmp(again->arrays[0].values, kept->values, bytes) == 0) return HM_OK;
    hm_error_set(error, HM_BAD_INPUT, "%s is not the %s that the run began with; to start a new run, set `output`",
                 step->job->source.file, kept->name);
    return hm_step_blame(step, error);
}

hm_status hm_pipeline_check_files(const hm_pipeline *pipeline, hm_error *error) {
    hm_arena scratch = {0};
    hm_status status = HM_OK;
    for (const hm_step *step = pipeline->steps; status == HM_OK && step < pipeline->steps + pipeline->length; step++)
        if (step->type->read) status = check_file(&scratch, step, pipeline->steps, error);
    hm_arena_free(&scratch);
    return status;
}
