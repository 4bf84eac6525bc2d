/* The mean of the values present in each block. Where a block does not divide an axis, the last is smaller. */
#include <math.h>
#include <string.h>

#include "data/preprocess/space.h"

static hm_status plan(hm_step *step, hm_error *error) {
    hm_shape *block = &step->along;
    block->axes = step->in.axes;
    for (int axis = 0; axis < block->axes; axis++) block->size[axis] = 1;
    HM_TRY(hm_spread_sizes(&step->in, "by", &step->job->size, block, error));
    for (int axis = 0; axis < block->axes; axis++)
        step->out.size[axis] = hm_divide_up(step->in.size[axis], block->size[axis]);
    return HM_OK;
}

static void plan_back(hm_step *step) {
    for (int axis = 0; axis < step->in.axes; axis++) step->in.size[axis] *= step->along.size[axis];
}

/* A row as lines, each of which holds the last axis that shrinks and all those after it. */
typedef struct {
    int axis;
    int64_t block, inner; /* on that axis; the values at each of its indices */
    int64_t in, out;      /* values in a line */
} lines;

static lines lines_of(const hm_step *step) {
    int axis = step->in.axes - 1;
    while (axis > 0 && step->along.size[axis] == 1) axis--;
    return (lines){axis, step->along.size[axis], hm_shape_product(&step->in, axis + 1),
                   hm_shape_product(&step->in, axis), hm_shape_product(&step->out, axis)};
}

/* The line of the output that a line of the input is part of. */
static int64_t output_line(const hm_step *step, int axis, int64_t line) {
    int64_t index = 0;
    for (int64_t stride = 1; axis-- > 0; line /= step->in.size[axis], stride *= step->out.size[axis])
        index += line % step->in.size[axis] / step->along.size[axis] * stride;
    return index;
}

/* Sums over the axes before the lines' own, and then the counts. */
static size_t room(const hm_step *step) {
    const lines line = lines_of(step);
    return 2 * (size_t)(hm_step_outputs(step) / line.out * line.in) * sizeof(double);
}

HM_STEP_LOOP static void add_line(const float *values, int64_t count, double *sums, double *present) {
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        sums[i] += hm_or_zero(values[i]);
        present[i] += hm_presence(values[i]);
    }
}

static void merge_line(const lines *line, const double *sums, const double *present, float *means) {
    const int64_t span = line->block * line->inner;
    for (int64_t first = 0; first < line->in; first += span) {
        const int64_t end = hm_min(first + span, line->in);
        for (int64_t i = first; i < first + line->inner; i++) {
            double sum = 0, count = 0;
            for (int64_t at = i; at < end; at += line->inner) sum += sums[at], count += present[at];
            *means++ = count > 0 ? (float)(sum / count) : NAN;
        }
    }
}

static void apply(const hm_step *step, const hm_step_rows *rows) {
    const lines line = lines_of(step);
    const int64_t lines_in = hm_step_inputs(step) / line.in, lines_out = hm_step_outputs(step) / line.out;
    double *sums = rows->room, *present = sums + lines_out * line.in;
    for (int64_t r = 0; r < rows->rows; r++) {
        memset(rows->room, 0, room(step));
        for (int64_t i = 0; i < lines_in; i++) {
            const int64_t at = output_line(step, line.axis, i) * line.in;
            add_line(rows->from + (r * lines_in + i) * line.in, line.in, sums + at, present + at);
        }
        for (int64_t i = 0; i < lines_out; i++)
            merge_line(&line, sums + i * line.in, present + i * line.in, rows->to + (r * lines_out + i) * line.out);
    }
}

static void undo(const hm_step *step, const hm_step_rows *rows) {
    const lines line = lines_of(step);
    const int64_t lines_in = hm_step_inputs(step) / line.in, outputs = hm_step_outputs(step);
    float *to = rows->to;
    for (int64_t r = 0; r < rows->rows; r++)
        for (int64_t i = 0; i < lines_in; i++) {
            const float *means = rows->from + r * outputs + output_line(step, line.axis, i) * line.out;
            for (int64_t index = 0; index < step->in.size[line.axis]; index++)
                for (int64_t k = 0; k < line.inner; k++) *to++ = means[index / line.block * line.inner + k];
        }
}

const hm_step_type hm_step_downsample = {"downsample",   .moves = true, .plan = plan,          .room = room,
                                         .apply = apply, .undo = undo,  .plan_back = plan_back};
