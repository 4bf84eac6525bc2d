#include "data/preprocess/space.h"

#include <string.h>

enum { MOST_CHANNELS = 4 };

hm_range hm_spatial_axes(const hm_shape *row) {
    if (row->axes < 3) return (hm_range){0, row->axes};
    if (row->size[0] <= MOST_CHANNELS) return (hm_range){1, row->axes - 1};
    return (hm_range){0, row->axes - (row->axes > 3 || row->size[2] <= MOST_CHANNELS)};
}

hm_status hm_spread_over_axes(const hm_shape *row, const char *key, const hm_shape *numbers, hm_shape *spread,
                              hm_error *error) {
    const int given = numbers->axes;
    if (given > row->axes)
        return hm_fail(error, HM_BAD_INPUT, "`%s` is for %d axes, but a row here has the shape %s%s", key, given,
                       hm_show_sizes(row).text, row->axes == 1 ? "; the input's `shape` gives flat rows axes" : "");
    const hm_range axes = given == row->axes ? (hm_range){0, given} : hm_spatial_axes(row);
    const int64_t count = given == 1 ? axes.count : given;
    for (int i = 0; i < count; i++) spread->size[axes.first + axes.count - count + i] = numbers->size[i % given];
    return HM_OK;
}

hm_status hm_spread_sizes(const hm_shape *row, const char *key, const hm_shape *sizes, hm_shape *spread,
                          hm_error *error) {
    HM_TRY(hm_spread_over_axes(row, key, sizes, spread, error));
    for (int axis = 0; axis < row->axes; axis++)
        if (spread->size[axis] > row->size[axis])
            return hm_fail(error, HM_BAD_INPUT, "`%s` comes to %s, which does not fit in a row of %s", key,
                           hm_show_sizes(spread).text, hm_show_sizes(row).text);
    return HM_OK;
}

typedef struct {
    const int64_t *size;
    int64_t from_stride[HM_MAX_AXES], to_stride[HM_MAX_AXES];
    int last; /* from this axis on, the box is one run of values in the row */
    size_t run_bytes;
} box_copy;

static void copy_from_axis(const box_copy *copy, int axis, const float *from, float *to) {
    if (axis == copy->last || axis == HM_MAX_AXES) {
        memcpy(to, from, copy->run_bytes);
        return;
    }
    for (int64_t i = 0; i < copy->size[axis]; i++)
        copy_from_axis(copy, axis + 1, from + i * copy->from_stride[axis], to + i * copy->to_stride[axis]);
}

static void copy_box(const hm_step *step, const hm_shape *start, const float *from, float *to, bool taking) {
    box_copy copy = {.size = step->out.size};
    int64_t offset = 0;
    for (int axis = 0; axis < step->in.axes; axis++) {
        const int64_t in_row = hm_shape_product(&step->in, axis + 1), in_box = hm_shape_product(&step->out, axis + 1);
        copy.from_stride[axis] = taking ? in_row : in_box;
        copy.to_stride[axis] = taking ? in_box : in_row;
        offset += start->size[axis] * in_row;
        if (step->out.size[axis] < step->in.size[axis]) copy.last = axis;
    }
    copy.run_bytes = (size_t)hm_shape_product(&step->out, copy.last) * sizeof *to;
    copy_from_axis(&copy, 0, taking ? from + offset : from, taking ? to : to + offset);
}

void hm_box_take(const hm_step *step, const hm_shape *start, const float *row, float *box) {
    copy_box(step, start, row, box, true);
}

void hm_box_put(const hm_step *step, const hm_shape *start, const float *box, float *row) {
    copy_box(step, start, box, row, false);
}
