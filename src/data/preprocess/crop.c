/* Keeps a box of each row: the middle, or from `start`. */
#include <string.h>

#include "data/preprocess/space.h"

static hm_status plan(hm_step *step, hm_error *error) {
    const hm_shape *row = &step->in;
    hm_shape *start = &step->along;
    HM_TRY(hm_spread_sizes(row, "size", &step->job->size, &step->out, error));
    start->axes = row->axes;
    for (int axis = 0; axis < row->axes; axis++) start->size[axis] = (row->size[axis] - step->out.size[axis]) / 2;
    if (step->job->start.axes) HM_TRY(hm_spread_over_axes(row, "start", &step->job->start, start, error));
    for (int axis = 0; axis < row->axes; axis++)
        if (start->size[axis] + step->out.size[axis] > row->size[axis])
            return hm_fail(error, HM_BAD_INPUT, "a box of %s that starts at %s does not fit in a row of %s",
                           hm_show_sizes(&step->out).text, hm_show_sizes(start).text, hm_show_sizes(row).text);
    return HM_OK;
}

static void apply(const hm_step *step, const hm_step_rows *rows) {
    const int64_t inputs = hm_step_inputs(step), outputs = hm_step_outputs(step);
    for (int64_t r = 0; r < rows->rows; r++)
        hm_box_take(step, &step->along, rows->from + r * inputs, rows->to + r * outputs);
}

static void undo(const hm_step *step, const hm_step_rows *rows) {
    const int64_t inputs = hm_step_inputs(step), outputs = hm_step_outputs(step);
    memset(rows->to, 0, (size_t)(rows->rows * inputs) * sizeof *rows->to);
    for (int64_t r = 0; r < rows->rows; r++)
        hm_box_put(step, &step->along, rows->from + r * outputs, rows->to + r * inputs);
}

const hm_step_type hm_step_crop = {"crop",         .moves = true, .plan = plan,
                                   .apply = apply, .undo = undo,  .log_jacobian = hm_step_only_picks};
