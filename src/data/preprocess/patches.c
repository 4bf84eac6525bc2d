/* Boxes at random places in each row. Every place is as likely, and they may overlap. */
#include "data/preprocess/space.h"

static hm_status plan(hm_step *step, hm_error *error) {
    return hm_spread_sizes(&step->in, "size", &step->job->size, &step->out, error);
}

/* Axes that leave no choice draw nothing, so aligned rows get the same places whatever channels they have. */
static void cut(const hm_step *step, const float *row, hm_key key, hm_range patches, float *out) {
    const int64_t outputs = hm_step_outputs(step);
    for (int64_t patch = 0; patch < patches.count; patch++) {
        const hm_key own = hm_key_at(key, patches.first + patch);
        hm_shape start = {0};
        for (int axis = 0, draws = 0; axis < step->in.axes; axis++) {
            const uint64_t places = (uint64_t)(step->in.size[axis] - step->out.size[axis] + 1);
            if (places > 1) start.size[axis] = (int64_t)(hm_key_at(own, draws++).high % places);
        }
        hm_box_take(step, &start, row, out + patch * outputs);
    }
}

const hm_step_type hm_step_patches = {"patches", .plan = plan, .cut = cut, .log_jacobian = hm_step_only_picks};
