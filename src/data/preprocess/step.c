#include "data/preprocess/step.h"

#include <inttypes.h>
#include <stdio.h>

const hm_step_type *const hm_step_types[] = {&hm_step_scale,      &hm_step_binarize,    &hm_step_standardize,
                                             &hm_step_log_counts, &hm_step_square_root, &hm_step_contrast,
                                             &hm_step_mask,       &hm_step_crop,        &hm_step_downsample,
                                             &hm_step_patches,    &hm_step_whiten,      NULL};

double hm_step_only_picks(const hm_step *step, const float *kept) {
    (void)step, (void)kept;
    return 0;
}

void hm_step_add_array(hm_arena *arena, hm_step *step, int index, hm_step_array array) {
    array.values = hm_alloc(arena, (size_t)hm_shape_product(&array.shape, 0), hm_scalar_size(array.type));
    step->arrays[index] = array;
}

hm_status hm_step_blame(const hm_step *step, hm_error *error) {
    hm_error_prefix(error, "%s: %s", step->job->place, step->type->name);
    return error->status;
}

hm_status hm_step_plan(hm_step *step, const hm_shape *in, hm_error *error) {
    step->in = step->out = *in;
    return !step->type->plan || step->type->plan(step, error) == HM_OK ? HM_OK : hm_step_blame(step, error);
}

hm_sizes_text hm_show_sizes(const hm_shape *shape) {
    hm_sizes_text shown = {"1"};
    for (int axis = 0, at = 0; axis < shape->axes; axis++)
        at += snprintf(shown.text + at, sizeof shown.text - at, "%s%" PRId64, axis ? " x " : "", shape->size[axis]);
    return shown;
}

bool hm_same_sizes(const hm_shape *a, const hm_shape *b) {
    for (int i = 0, j = 0;; i++, j++) {
        while (i < a->axes && a->size[i] == 1) i++;
        while (j < b->axes && b->size[j] == 1) j++;
        if (i == a->axes || j == b->axes) return i == a->axes && j == b->axes;
        if (a->size[i] != b->size[j]) return false;
    }
}
