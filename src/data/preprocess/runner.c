/* Takes rows through steps a few at a time, so that they stay in the cache in between. */
#include <inttypes.h>
#include <string.h>

#include "data/preprocess/chain.h"

enum { CHUNK_VALUES = 1 << 13, ROWS_FOR_A_PRODUCT = 384 };

/* Steps that give a row for a row, and room for the rows between them. */
typedef struct {
    const hm_step *steps;
    int count;
    int64_t inputs, outputs; /* in a row */
    int64_t chunk, capacity; /* rows at a time; values in each of `between` */
    float *between[2];
    size_t room_bytes;
    void *room, *workspaces[HM_LONGEST_PIPELINE];
    bool backward, threaded;
} stretch;

struct hm_runner {
    hm_arena *arena;
    const hm_pipeline *pipeline;
    stretch main; /* all the steps, or those after the patches */

    /* For patches: */
    hm_step *early; /* the steps up to and with the cutter, planned for the shape of the rows at hand */
    stretch before;
    float *patches;
};

static int64_t widest_row(const stretch *run) {
    int64_t widest = 1;
    for (int s = 0; s < run->count; s++)
        widest = hm_max(widest, hm_max(hm_step_inputs(&run->steps[s]), hm_step_outputs(&run->steps[s])));
    return widest;
}

static void make_room(hm_arena *arena, stretch *run) {
    for (int s = 0; s < run->count; s++) {
        const size_t bytes = hm_step_room(&run->steps[s]);
        if (bytes <= run->room_bytes) continue;
        run->room_bytes += bytes;
        run->room = hm_alloc(arena, run->room_bytes, 1);
    }
    const int64_t needed = run->chunk * widest_row(run);
    if (needed <= run->capacity) return;
    run->capacity += needed;
    for (int i = 0; i < 2; i++) run->between[i] = HM_NEW(arena, float, run->capacity);
}

static stretch stretch_new(hm_arena *arena, stretch run) {
    bool multiplies = false;
    for (int s = 0; s < run.count; s++) multiplies |= run.steps[s].type->multiplies;
    const int64_t widest = hm_max(run.inputs, widest_row(&run));
    run.chunk = hm_divide_up(CHUNK_VALUES, widest);
    if (multiplies) run.chunk = hm_max(run.chunk, hm_min(ROWS_FOR_A_PRODUCT, hm_divide_up(HM_MAX_UNITS, widest)));
    for (int s = 0; s < run.count; s++) {
        const hm_step *step = &run.steps[s];
        if (step->type->workspace_new)
            run.workspaces[s] = step->type->workspace_new(arena, step, run.chunk, run.backward, run.threaded);
    }
    make_room(arena, &run);
    return run;
}

/* Gives the result's place: `out`, or the stretch's own if that is NULL. On failure, gives NULL and the row. */
static const float *run_chunk(const stretch *run, const float *values, int64_t rows, float *out, int64_t *failed,
                              hm_error *error) {
    for (int s = 0; s < run->count; s++) {
        const hm_step *step = &run->steps[s];
        const int64_t width = run->backward ? hm_step_outputs(step) : hm_step_inputs(step);
        const int64_t refused =
            !run->backward && step->type->refuse ? step->type->refuse(step, values, rows * width, error) : -1;
        if (refused >= 0) {
            hm_step_blame(step, error);
            *failed = refused / width;
            return NULL;
        }
        float *to = out && s == run->count - 1 ? out : run->between[s % 2];
        (run->backward ? step->type->undo : step->type->apply)(
            step, &(hm_step_rows){values, to, rows, rows * width, run->room, run->workspaces[s]});
        values = to;
    }
    if (!out || run->count) return values;
    return memcpy(out, values, (size_t)(rows * run->inputs) * sizeof *out);
}

/* The first row that is refused, or -1. */
static int64_t run_rows(const stretch *run, const float *values, int64_t rows, float *out, hm_error *error) {
    for (int64_t first = 0, failed = 0; first < rows; first += run->chunk)
        if (!run_chunk(run, values + first * run->inputs, hm_min(run->chunk, rows - first), out + first * run->outputs,
                       &failed, error))
            return first + failed;
    return -1;
}

hm_runner *hm_runner_new(hm_arena *arena, const hm_pipeline *pipeline, hm_range steps, bool threaded) {
    hm_runner *runner = HM_NEW(arena, hm_runner, 1);
    if (!runner) return NULL;
    const int first = (int)steps.first, end = (int)(steps.first + steps.count), cutter = pipeline->cutter;
    const int start = first <= cutter && cutter < end ? cutter + 1 : first;
    *runner = (hm_runner){.arena = arena, .pipeline = pipeline};
    runner->main = stretch_new(arena, (stretch){.steps = pipeline->steps + start,
                                                .count = end - start,
                                                .inputs = hm_shape_product(hm_pipeline_shape(pipeline, start), 0),
                                                .outputs = hm_shape_product(hm_pipeline_shape(pipeline, end), 0),
                                                .threaded = threaded});
    if (start == first) return runner;
    runner->patches = HM_NEW(arena, float, runner->main.chunk * runner->main.inputs);
    runner->early = HM_NEW(arena, hm_step, start - first);
    if (!runner->early) return NULL;
    memcpy(runner->early, pipeline->steps + first, (size_t)(start - first) * sizeof *runner->early);
    runner->before = (stretch){.steps = runner->early, .count = cutter - first, .chunk = 1};
    make_room(arena, &runner->before);
    return runner;
}

static hm_status adapt(hm_runner *runner, const hm_shape *row, hm_error *error) {
    const hm_step *usual = &runner->pipeline->steps[runner->pipeline->cutter];
    const hm_shape *shape = row ? row : &(usual - runner->before.count)->in;
    for (int s = 0; s <= runner->before.count; shape = &runner->early[s++].out)
        HM_TRY(hm_step_plan(&runner->early[s], shape, error));
    if (!hm_same_sizes(shape, &usual->out)) {
        hm_error_set(error, HM_BAD_INPUT, "a row of %s gives patches of %s, but the layer's are %s",
                     hm_show_sizes(&runner->early->in).text, hm_show_sizes(shape).text,
                     hm_show_sizes(&usual->out).text);
        return hm_step_blame(usual, error);
    }
    make_room(runner->arena, &runner->before);
    return hm_arena_check(runner->arena, error);
}

/* The first row that is refused, or -1. */
static int64_t cut_rows(hm_runner *runner, const hm_runner_input *input, float *out, hm_error *error) {
    if (adapt(runner, input->shape, error) != HM_OK) return 0;
    const stretch *after = &runner->main;
    const hm_step *cutter = &runner->early[runner->before.count];
    for (int64_t r = 0, failed = 0; r < input->rows.count; r++) {
        const float *row =
            run_chunk(&runner->before, input->values + r * hm_step_inputs(runner->early), 1, NULL, &failed, error);
        if (!row) return r;
        for (int64_t first = 0; first < cutter->job->count; first += after->chunk) {
            const int64_t count = hm_min(after->chunk, cutter->job->count - first);
            cutter->type->cut(cutter, row, input->keys[r], (hm_range){first, count}, runner->patches);
            if (!run_chunk(after, runner->patches, count, out, &failed, error)) return r;
            out += count * after->outputs;
        }
    }
    return -1;
}

hm_status hm_runner_apply(hm_runner *runner, const hm_runner_input *input, float *out, hm_error *error) {
    const int64_t refused = runner->early ? cut_rows(runner, input, out, error)
                                          : run_rows(&runner->main, input->values, input->rows.count, out, error);
    if (refused < 0) return HM_OK;
    hm_error_prefix(error, "row %" PRId64 " (counted from 0)", input->rows.first + refused);
    return error->status;
}

hm_runner *hm_runner_new_undoing(hm_arena *arena, const hm_pipeline *pipeline, bool threaded) {
    hm_runner *runner = HM_NEW(arena, hm_runner, 1);
    if (!runner) return NULL;
    runner->main =
        stretch_new(arena, (stretch){.steps = pipeline->undone,
                                     .count = pipeline->undone_count,
                                     .inputs = hm_shape_product(hm_pipeline_shape(pipeline, pipeline->length), 0),
                                     .outputs = hm_shape_product(hm_pipeline_undone_shape(pipeline), 0),
                                     .backward = true,
                                     .threaded = threaded});
    return runner;
}

void hm_runner_undo(hm_runner *runner, const float *values, int64_t rows, float *out) {
    run_rows(&runner->main, values, rows, out, NULL);
}
