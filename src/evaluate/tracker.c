/* The chains live at the trail: a running mean of the parameters, which has little of training's noise, and in which
 * no mode is starved for a while as it is in the model. A reading anneals them in a straight line toward the model. The
 * first part of the way moves the trail, and is kept. The rest is thrown away once it has given log Z, and so are its
 * errors. */
#include "evaluate/tracker.h"

#include <math.h>

#include "base/numbers.h"
#include "evaluate/exact.h"
#include "evaluate/floor.h"
#include "evaluate/path.h"
#include "evaluate/quadratic.h"
#include "model/copies.h"

enum { TRAIL_READINGS = 4, ANCHOR_READINGS = 10, SCOUTING_SWEEPS = 10, FEWEST_EFFECTIVE_CHAINS = 20 };
static const double FLOOR_MARGIN = 0.5;
static const float UNTRAINED_WEIGHT = 0.05F;

/* The ancestor is the first chain that this one is a copy of, or itself. */
typedef struct {
    double log_weight, ancestor;
} chain;

struct hm_tracker {
    const hm_cluster *cluster;
    const hm_model *model;
    hm_tracker_settings settings;
    hm_model trail, between;
    hm_batch chains; /* of `between` */
    hm_loader loader;
    hm_totals *totals;
    hm_buffer *kept;             /* by layer: the states at the trail */
    double *credits, *ancestors; /* by chain, at the trail; a credit is the total that path.h describes */
    chain *mine, *all;
    double *scratch;
    float *my_states, *all_states;
};

static bool is_kept(const hm_tracker *tracker, int layer) { return !tracker->model->layers[layer].summed; }

static void register_state(hm_arena *arena, hm_tracker *tracker, hm_registry *state) {
    const int64_t count = tracker->settings.chains;
    const hm_shape by_chain = hm_vector_shape(count);
    hm_model_register(&tracker->trail, "/state/track/trail", state);
    hm_register(state,
                (hm_entry){"/state/track/credits", by_chain, true, .values = tracker->credits, .type = HM_FLOAT64});
    hm_register(state,
                (hm_entry){"/state/track/ancestors", by_chain, true, .values = tracker->ancestors, .type = HM_FLOAT64});
    for (int i = 0; tracker->kept && i < tracker->model->layer_count; i++) {
        const hm_layer *layer = &tracker->model->layers[i];
        if (!is_kept(tracker, i)) continue;
        tracker->kept[i] = hm_buffer_new(arena, layer->units->form, tracker->chains.rows.count, layer->size);
        hm_register(state, (hm_entry){hm_format(arena, "/state/track/chains/%s", layer->name),
                                      hm_matrix_shape(count, layer->size), true, .buffer = &tracker->kept[i]});
    }
}

hm_tracker *hm_tracker_new(hm_arena *arena, const hm_cluster *cluster, const hm_model *model, const hm_dataset *data,
                           hm_tracker_settings settings, hm_registry *state) {
    hm_tracker *tracker = HM_NEW(arena, hm_tracker, 1);
    if (!tracker) return NULL;
    *tracker = (hm_tracker){cluster, model, .settings = settings};
    if (!settings.chains) return tracker;
    const hm_range share = hm_cluster_share(cluster, settings.chains);
    const size_t row_bytes = (size_t)hm_model_widest_layer(model) * sizeof(float);
    tracker->trail = hm_model_like(arena, model);
    tracker->between = hm_model_like(arena, model);
    if (arena->failed) return tracker;
    tracker->chains = hm_batch_new(arena, &tracker->between, NULL, HM_FOR_RESULTS, share);
    tracker->loader = hm_loader_new(arena, data, share.count);
    tracker->totals = hm_totals_new(arena, share.count, hm_model_widest_layer(model));
    tracker->kept = HM_NEW(arena, hm_buffer, model->layer_count);
    tracker->credits = HM_NEW(arena, double, share.count);
    tracker->ancestors = HM_NEW(arena, double, share.count);
    tracker->mine = HM_NEW(arena, chain, share.count);
    tracker->all = HM_NEW(arena, chain, settings.chains);
    tracker->scratch = HM_NEW(arena, double, 2 * settings.chains);
    tracker->my_states = hm_alloc(arena, (size_t)share.count, row_bytes);
    tracker->all_states = hm_alloc(arena, (size_t)settings.chains, row_bytes);
    register_state(arena, tracker, state);
    return tracker;
}

/* Takes these of the steps from the trail to the model, of which there are `length`. */
static void walk(hm_tracker *tracker, hm_range steps, int64_t length, hm_key key) {
    for (int64_t step = steps.first + 1; step <= steps.first + steps.count; step++) {
        hm_model_interpolate(&tracker->between, &tracker->trail, tracker->model,
                             (float)((double)step / (double)length));
        hm_path_visit(&tracker->chains, hm_key_at(key, step), tracker->totals);
    }
}

static void keep_states(hm_tracker *tracker) {
    for (int i = 0; i < tracker->model->layer_count; i++)
        if (is_kept(tracker, i)) hm_buffer_copy(&tracker->kept[i], &tracker->chains.layers[i].state);
}

void hm_tracker_start(hm_tracker *tracker) {
    if (!tracker->settings.chains) return;
    const hm_key key = hm_key_at(tracker->settings.key, 0);
    const bool is_trained = hm_model_largest_weight(tracker->model) > UNTRAINED_WEIGHT;
    const int64_t steps = tracker->settings.steps * (is_trained ? ANCHOR_READINGS : 1);
    hm_model_copy(&tracker->trail, tracker->model);
    hm_path_make_origin(&tracker->trail);
    hm_model_copy(&tracker->between, &tracker->trail);
    hm_path_leave_origin(&tracker->chains, hm_key_at(key, 0), tracker->totals);
    walk(tracker, (hm_range){0, steps}, steps, key);
    hm_totals_drain(tracker->totals, tracker->chains.rows.count, tracker->credits);
    for (int64_t r = 0; r < tracker->chains.rows.count; r++)
        tracker->ancestors[r] = (double)(tracker->chains.rows.first + r);
    keep_states(tracker);
    hm_model_copy(&tracker->trail, tracker->model);
}

/* Fills `all` with the chains' log weights under the stored weights of `between`, as shares of their sum, and returns
 * the log of their mean. The totals end at zero. */
static double weigh(hm_tracker *tracker) {
    const int64_t count = tracker->settings.chains, rows = tracker->chains.rows.count;
    double *values = tracker->scratch;
    for (int64_t r = 0; r < rows; r++) values[r] = tracker->credits[r];
    hm_batch_add_log_weight(&tracker->chains, HM_KEPT, true, 1, tracker->totals);
    hm_totals_drain(tracker->totals, rows, values);
    for (int64_t r = 0; r < rows; r++) tracker->mine[r] = (chain){values[r], tracker->ancestors[r]};
    hm_cluster_join(tracker->cluster, tracker->mine, tracker->all, count, sizeof *tracker->all);
    for (int64_t i = 0; i < count; i++) values[i] = tracker->all[i].log_weight;
    const double log_sum = hm_log_sum_exp(values, count);
    for (int64_t i = 0; i < count; i++) tracker->all[i].log_weight -= log_sum;
    return log_sum - hm_log((double)count);
}

/* 1 / (the sum of squared shares): of single chains, or of all the copies of each ancestor together. The latter is
 * about 1 / the variance of log Z (Chan and Lai 2013). Copies are neighbours. */
static double count_effective(const hm_tracker *tracker, bool by_ancestor) {
    double squares = 0, share = 0;
    for (int64_t i = 0; i < tracker->settings.chains; i++) {
        share += hm_exp(tracker->all[i].log_weight);
        if (by_ancestor && i + 1 < tracker->settings.chains && tracker->all[i + 1].ancestor == tracker->all[i].ancestor)
            continue;
        squares += share * share;
        share = 0;
    }
    return 1 / squares;
}

/* Systematic resampling: a chain is copied in proportion to its share, and all then have the mean weight. */
static void resample(hm_tracker *tracker, double log_mean, hm_key key) {
    enum { OFFSETS = 1 << 30 };
    const int64_t count = tracker->settings.chains;
    const hm_range rows = tracker->chains.rows;
    const double offset = (double)hm_permute(key, OFFSETS, 0) / OFFSETS;
    double *parents = tracker->scratch, passed = hm_exp(tracker->all[0].log_weight);
    for (int64_t r = 0, parent = 0; r < rows.count; r++) {
        while (parent + 1 < count && passed * (double)count <= (double)(rows.first + r) + offset)
            passed += hm_exp(tracker->all[++parent].log_weight);
        parents[r] = (double)parent;
        tracker->ancestors[r] = tracker->all[parent].ancestor;
        tracker->credits[r] = log_mean;
    }
    for (int i = 0; i < tracker->model->layer_count; i++) {
        hm_buffer *state = &tracker->chains.layers[i].state;
        if (!is_kept(tracker, i)) continue;
        hm_buffer_read(state, (hm_range){0, rows.count}, tracker->my_states);
        hm_cluster_join(tracker->cluster, tracker->my_states, tracker->all_states, count,
                        state->columns * sizeof(float));
        for (int64_t r = 0; r < rows.count; r++)
            hm_buffer_write(state, (hm_range){r, 1}, tracker->all_states + (int64_t)parents[r] * state->columns);
    }
    hm_batch_add_log_weight(&tracker->chains, HM_KEPT, true, -1, tracker->totals);
    hm_totals_drain(tracker->totals, rows.count, tracker->credits);
}

static hm_tracked follow(hm_tracker *tracker, hm_key key) {
    const int64_t steps = tracker->settings.steps, kept_steps = hm_divide_up(steps, TRAIL_READINGS);
    for (int i = 0; i < tracker->model->layer_count; i++)
        if (is_kept(tracker, i)) hm_buffer_copy(&tracker->chains.layers[i].state, &tracker->kept[i]);
    walk(tracker, (hm_range){0, kept_steps}, steps, key);
    hm_totals_drain(tracker->totals, tracker->chains.rows.count, tracker->credits);
    const double log_mean = weigh(tracker);
    if (count_effective(tracker, false) < (double)tracker->settings.chains / 2)
        resample(tracker, log_mean, hm_key_at(key, 0));
    keep_states(tracker);

    walk(tracker, (hm_range){kept_steps, steps - kept_steps}, steps, key);
    hm_model_interpolate(&tracker->trail, &tracker->trail, tracker->model, (float)((double)kept_steps / (double)steps));
    hm_tracked log_z = {.value = weigh(tracker) + hm_model_log_z_offset(tracker->model)};
    log_z.effective_chains = count_effective(tracker, true);
    if (!(log_z.effective_chains >= FEWEST_EFFECTIVE_CHAINS)) log_z.doubt = "fewer than 20 chains carry the weight";
    return log_z;
}

/* Chains that start from rows of the data show a mode that the tracker's own have lost. */
static hm_status scout(hm_tracker *tracker, hm_key key, hm_tracked *log_z, hm_error *error) {
    HM_TRY(hm_cluster_agree(tracker->cluster,
                            hm_batch_load_any(&tracker->chains, &tracker->loader, hm_key_at(key, 0), error), error));
    hm_batch_settle_hidden(&tracker->chains, hm_key_at(key, 2));
    hm_batch_sweep(&tracker->chains, HM_VISIBLE, SCOUTING_SWEEPS, hm_key_at(key, 1), false);
    const double least =
        hm_log_z_floor(tracker->cluster, &tracker->chains, tracker->settings.chains, tracker->totals, tracker->scratch);
    if (least > log_z->value + FLOOR_MARGIN) log_z->doubt = "some rows are in a mode that the chains have lost";
    log_z->value = fmax(log_z->value, least);
    return HM_OK;
}

hm_status hm_tracker_read(hm_tracker *tracker, int64_t update, hm_tracked *log_z, hm_error *error) {
    const hm_status finite =
        hm_cluster_agree(tracker->cluster, hm_integrate_quadratic(tracker->model, &(double){0}, error), error);
    *log_z = (hm_tracked){NAN, NAN, finite == HM_OK ? NULL : "Z may be infinite"};
    if (finite != HM_OK) return finite == HM_BAD_INPUT ? HM_OK : finite;
    if (!tracker->settings.chains) return hm_exact_log_z(tracker->cluster, tracker->model, NULL, &log_z->value, error);
    const hm_key key = hm_key_at(tracker->settings.key, update);
    *log_z = follow(tracker, hm_key_at(key, 0));
    return scout(tracker, hm_key_at(key, 1), log_z, error);
}
