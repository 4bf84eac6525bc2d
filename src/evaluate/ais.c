#include "evaluate/ais.h"

#include <inttypes.h>
#include <stdio.h>

#include "evaluate/quadratic.h"
#include "infer/annealing.h"

enum { DEFAULT_CHAINS = 512, FIRST_STEPS = 10000, LENGTHENING = 3, LAST_STEPS = 90000 };
enum { STEPS_BETWEEN_PAUSES = 50 }; /* totals are drained at each pause, so this is part of the result's last bits */

/* A run is these legs in turn. Settling takes the reverse chains from their start toward the model's distribution. */
typedef enum { FORWARD, SETTLING, REVERSE, LEGS } leg;

typedef struct {
    const hm_cluster *cluster;
    int64_t chain_count, seed;
    double least;
    hm_base base;
    hm_batch chains;
    hm_loader loader; /* without data if there is none */
    hm_totals *totals;
    int64_t steps, leg, step;  /* the run's length, and how far it is */
    double *forward, *reverse; /* this rank's log weights */
    hm_registry state;
} ais;

static int64_t leg_length(const ais *run, int64_t which) { return which == SETTLING ? run->steps / 20 : run->steps; }

static float beta_at(const ais *run, int64_t step) {
    if (run->leg == SETTLING) return 1;
    return (float)((double)(run->leg == FORWARD ? step : run->steps - step) / (double)run->steps);
}

/* Chains move under rounded weights. This importance step leads from those to the stored ones, or back. */
static void weigh_rounding(ais *run, double sign) {
    hm_batch_add_log_weight(&run->chains, HM_VISIBLE, true, sign, run->totals);
    hm_batch_add_log_weight(&run->chains, HM_VISIBLE, false, -sign, run->totals);
}

static hm_status begin_leg(ais *run, hm_key key, hm_error *error) {
    if (run->leg == FORWARD) {
        for (int64_t i = 0; i < run->chains.rows.count; i++) run->forward[i] = run->reverse[i] = 0;
        hm_anneal_start(&run->chains, &run->base, key);
    }
    if (run->leg == REVERSE) weigh_rounding(run, -1);
    if (run->leg != SETTLING || !run->loader.data) return HM_OK;
    return hm_cluster_agree(run->cluster, hm_batch_load_any(&run->chains, &run->loader, key, error), error);
}

/* Goes on to the next pause. */
static hm_status advance(ais *run, hm_error *error) {
    const hm_key key = hm_key_at(hm_key_at(hm_key_new(run->seed, HM_FOR_ANNEALING), run->steps), run->leg);
    const int64_t length = leg_length(run, run->leg), end = hm_min(run->step + STEPS_BETWEEN_PAUSES, length);
    if (run->step == 0) HM_TRY(begin_leg(run, hm_key_at(key, 0), error));
    for (; run->step < end; run->step++)
        hm_anneal_step(&run->chains, &run->base, beta_at(run, run->step), beta_at(run, run->step + 1),
                       hm_key_at(key, run->step + 1), run->leg == SETTLING ? NULL : run->totals);
    if (run->leg == FORWARD && end == length) weigh_rounding(run, 1);
    hm_totals_drain(run->totals, run->chains.rows.count, run->leg == FORWARD ? run->forward : run->reverse);
    if (end < length) return HM_OK;
    run->leg++;
    run->step = 0;
    return HM_OK;
}

static hm_status pause_run(ais *run, hm_supervisor *supervisor, hm_error *error) {
    char task[64];
    snprintf(task, sizeof task, "AIS of %" PRId64 " steps", run->steps);
    hm_progress progress = {task, run->step, 0, run->leg == FORWARD ? "forward" : "reverse"};
    for (int64_t which = 0; which < LEGS; which++) {
        progress.total += leg_length(run, which);
        progress.done += which < run->leg ? leg_length(run, which) : 0;
    }
    return supervisor ? supervisor->pause(supervisor, &run->state, &progress, error) : HM_OK;
}

/* `all` has room for two values for each chain. */
static hm_estimate judge(const ais *run, double *all) {
    double *forward = all, *reverse = all + run->chain_count;
    hm_cluster_join(run->cluster, run->forward, forward, run->chain_count, sizeof *all);
    hm_cluster_join(run->cluster, run->reverse, reverse, run->chain_count, sizeof *all);
    for (int64_t i = 0; i < run->chain_count; i++) {
        forward[i] = run->base.log_z + forward[i];
        reverse[i] = run->base.log_z - reverse[i];
    }
    return hm_judge_chains(forward, reverse, run->chain_count, run->steps, run->least);
}

static hm_status prepare(hm_arena *arena, const hm_model *model, const hm_dataset *data, ais *run, hm_error *error) {
    HM_TRY(hm_integrate_quadratic(model, &(double){0}, error));
    const hm_range share = hm_cluster_share(run->cluster, run->chain_count);
    run->chains = hm_batch_new(arena, model, NULL, HM_FOR_RESULTS, share);
    if (data && data->rows) run->loader = hm_loader_new(arena, data, share.count);
    run->totals = hm_totals_new(arena, share.count, hm_model_widest_layer(model));
    run->forward = HM_NEW(arena, double, share.count);
    run->reverse = HM_NEW(arena, double, share.count);
    HM_TRY(hm_arena_check(arena, error));

    hm_registry *state = &run->state;
    const hm_shape by_chain = hm_vector_shape(run->chain_count);
    hm_register_counter(state, "/ais/steps", &run->steps);
    hm_register_counter(state, "/ais/leg", &run->leg);
    hm_register_counter(state, "/ais/step", &run->step);
    hm_register(state, (hm_entry){"/ais/forward", by_chain, true, .values = run->forward, .type = HM_FLOAT64});
    hm_register(state, (hm_entry){"/ais/reverse", by_chain, true, .values = run->reverse, .type = HM_FLOAT64});
    for (int i = 0; i < model->layer_count; i++)
        if (model->layers[i].side == HM_VISIBLE)
            hm_register(state, (hm_entry){hm_format(arena, "/ais/chains/%s", model->layers[i].name),
                                          hm_matrix_shape(run->chain_count, model->layers[i].size), true,
                                          .buffer = &run->chains.layers[i].state});
    return hm_base_fit(arena, model, data, hm_key_new(run->seed, HM_FOR_STARTING), &run->base, error);
}

static hm_status estimate_in(hm_arena *arena, ais *run, bool lengthens, hm_supervisor *supervisor,
                             hm_estimate *estimate, hm_error *error) {
    double *all = HM_NEW(arena, double, 2 * run->chain_count);
    HM_TRY(hm_cluster_agree(run->cluster, hm_arena_check(arena, error), error));
    if (supervisor) HM_TRY(supervisor->restore(supervisor, &run->state, error));
    for (;; run->steps *= LENGTHENING, run->leg = FORWARD) {
        while (run->leg < LEGS) {
            HM_TRY(advance(run, error));
            HM_TRY(pause_run(run, supervisor, error));
        }
        *estimate = judge(run, all);
        if (!estimate->doubt || !lengthens || run->steps >= LAST_STEPS) return HM_OK;
    }
}

hm_status hm_ais_log_z(const hm_cluster *cluster, const hm_model *model, const hm_dataset *data, double least,
                       hm_ais_settings settings, hm_supervisor *supervisor, hm_estimate *estimate, hm_error *error) {
    hm_arena arena = {0};
    ais run = {
        .cluster = cluster,
        .chain_count = settings.chains ? settings.chains : DEFAULT_CHAINS,
        .seed = settings.seed,
        .least = least,
        .steps = settings.steps ? settings.steps : FIRST_STEPS,
        .state = {.arena = &arena},
    };
    hm_status status = hm_cluster_agree(cluster, prepare(&arena, model, data, &run, error), error);
    if (status == HM_OK) status = estimate_in(&arena, &run, !settings.steps, supervisor, estimate, error);
    hm_arena_free(&arena);
    return status;
}
