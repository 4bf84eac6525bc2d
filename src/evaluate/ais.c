#include "evaluate/ais.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "evaluate/floor.h"
#include "evaluate/path.h"
#include "evaluate/quadratic.h"
#include "infer/annealing.h"
#include "model/copies.h"

enum { DEFAULT_CHAINS = 512, FIRST_STEPS = 10000, LENGTHENING = 3, LAST_STEPS = 90000 };
enum { STEPS_BETWEEN_PAUSES = 50 }; /* totals are drained at each pause, so this is part of the result's last bits */

/* A run is these legs in turn. Settling takes the reverse chains from their start toward the model's distribution. */
typedef enum { FORWARD, SETTLING, REVERSE, LEGS } leg;
typedef enum { BY_HEAT, BY_PATH, ROUTES } route;

/* The latest run on a route. */
typedef struct {
    int64_t steps;
    double *forward, *reverse; /* this rank's log weights */
} attempt;

typedef struct {
    const hm_cluster *cluster;
    int64_t chain_count, seed;
    double least;
    hm_base base;
    hm_batch chains;
    hm_loader loader; /* without data if there is none */
    hm_totals *totals;
    attempt attempts[ROUTES];
    int64_t route, leg, step; /* how far it is */
    double *scratch;          /* two values for each chain */
    const hm_model *model;
    const hm_path *path;
    hm_model between, ends[2]; /* with a path: the chains' model, and the two that it lies between */
    int64_t segment;           /* of the path, whose ends those are; or -1 */
    hm_registry state;
} ais;

static int64_t steps_of(const ais *run) { return run->attempts[run->route].steps; }

static int64_t leg_length(const ais *run, int64_t which) { return steps_of(run) / (which == SETTLING ? 20 : 1); }

static float beta_at(const ais *run, int64_t step) {
    if (run->leg == SETTLING) return 1;
    return (float)((double)(run->leg == FORWARD ? step : steps_of(run) - step) / (double)steps_of(run));
}

/* Node 0 is independent units, and the last is the model. */
static hm_status load_node(const ais *run, int64_t node, hm_model *into, hm_error *error) {
    if (node > run->path->count) {
        hm_model_copy(into, run->model);
        return HM_OK;
    }
    HM_TRY(run->path->load(run->path, (int)hm_max(0, node - 1), into, error));
    if (node == 0) hm_path_make_origin(into);
    return hm_integrate_quadratic(into, &(double){0}, error);
}

/* Gives the chains the model at this share of the path, whose segments take equal shares. */
static hm_status go_to(ais *run, float share, hm_error *error) {
    const double place = (double)share * (run->path->count + 1);
    const int64_t segment = hm_min((int64_t)place, run->path->count);
    for (int end = 0; segment != run->segment && end < 2; end++)
        HM_TRY(load_node(run, segment + end, &run->ends[end], error));
    run->segment = segment;
    hm_model_interpolate(&run->between, &run->ends[0], &run->ends[1], (float)(place - (double)segment));
    return HM_OK;
}

/* Chains move under rounded weights. This importance step leads from their totals to the stored weights, or back. */
static void weigh_stored(ais *run, double sign) {
    hm_batch_add_log_weight(&run->chains, HM_KEPT, true, sign, run->totals);
    if (run->route == BY_HEAT) hm_batch_add_log_weight(&run->chains, HM_KEPT, false, -sign, run->totals);
}

static hm_status begin_leg(ais *run, hm_key key, hm_error *error) {
    const attempt *now = &run->attempts[run->route];
    if (run->route == BY_PATH) HM_TRY(go_to(run, beta_at(run, 0), error));
    if (run->leg == FORWARD) {
        for (int64_t i = 0; i < run->chains.rows.count; i++) now->forward[i] = now->reverse[i] = 0;
        if (run->route == BY_HEAT) hm_anneal_start(&run->chains, &run->base, key);
        if (run->route == BY_PATH) hm_path_leave_origin(&run->chains, key, run->totals);
    }
    if (run->leg == REVERSE) weigh_stored(run, -1);
    if (run->leg != SETTLING || !run->loader.data) return HM_OK;
    HM_TRY(hm_batch_load_any(&run->chains, &run->loader, key, error));
    hm_batch_settle_hidden(&run->chains, hm_key_at(key, 2));
    return HM_OK;
}

static hm_status take_steps(ais *run, int64_t end, hm_key key, hm_error *error) {
    if (run->step == 0) HM_TRY(begin_leg(run, hm_key_at(key, 0), error));
    for (; run->step < end; run->step++) {
        const float from = beta_at(run, run->step), to = beta_at(run, run->step + 1);
        const hm_key own = hm_key_at(key, run->step + 1);
        if (run->route == BY_PATH && run->leg != SETTLING) {
            HM_TRY(go_to(run, to, error));
            hm_path_visit(&run->chains, own, run->totals);
        } else {
            hm_anneal_step(&run->chains, &run->base, from, to, own, run->leg == SETTLING ? NULL : run->totals);
        }
    }
    return HM_OK;
}

static void end_leg(ais *run, hm_key key) {
    if (run->leg == FORWARD) weigh_stored(run, 1);
    if (run->leg == REVERSE && run->route == BY_PATH) hm_path_reach_origin(&run->chains, run->totals);
    if (run->leg != SETTLING) return;
    hm_batch_update(&run->chains, HM_SUMMED, &(hm_pass){.draws = true, .key = key});
    run->least =
        fmax(run->least, hm_log_z_floor(run->cluster, &run->chains, run->chain_count, run->totals, run->scratch));
}

/* Goes on to the next pause. */
static hm_status advance(ais *run, hm_error *error) {
    const attempt *now = &run->attempts[run->route];
    const hm_key key =
        hm_key_at(hm_key_at(hm_key_new(run->seed, HM_FOR_ANNEALING), now->steps), run->route * LEGS + run->leg);
    const int64_t length = leg_length(run, run->leg), end = hm_min(run->step + STEPS_BETWEEN_PAUSES, length);
    HM_TRY(hm_cluster_agree(run->cluster, take_steps(run, end, key, error), error));
    if (end == length) end_leg(run, hm_key_at(key, length + 1));
    hm_totals_drain(run->totals, run->chains.rows.count, run->leg == FORWARD ? now->forward : now->reverse);
    if (end < length) return HM_OK;
    run->leg++;
    run->step = 0;
    return HM_OK;
}

static hm_status pause_run(ais *run, hm_supervisor *supervisor, hm_error *error) {
    char task[64];
    snprintf(task, sizeof task, "AIS of %" PRId64 " steps%s", steps_of(run),
             run->route == BY_PATH ? " on the path" : "");
    hm_progress progress = {task, run->step, 0, run->leg == FORWARD ? "forward" : "reverse"};
    for (int64_t which = 0; which < LEGS; which++) {
        progress.total += leg_length(run, which);
        progress.done += which < run->leg ? leg_length(run, which) : 0;
    }
    return supervisor ? supervisor->pause(supervisor, &run->state, &progress, error) : HM_OK;
}

static hm_estimate judge(const ais *run, route which, double least) {
    const attempt *done = &run->attempts[which];
    const double start = which == BY_HEAT ? run->base.log_z : hm_model_log_z_offset(run->model);
    double *forward = run->scratch, *reverse = forward + run->chain_count;
    hm_cluster_join(run->cluster, done->forward, forward, run->chain_count, sizeof *forward);
    hm_cluster_join(run->cluster, done->reverse, reverse, run->chain_count, sizeof *reverse);
    for (int64_t i = 0; i < run->chain_count; i++) {
        forward[i] = start + forward[i];
        reverse[i] = start - reverse[i];
    }
    hm_estimate estimate = hm_judge_chains(forward, reverse, run->chain_count, done->steps, least);
    estimate.models = which == BY_PATH ? run->path->count : 0;
    return estimate;
}

/* AIS errs low, so the path must not end under what the plain way has shown. */
static hm_estimate judge_all(const ais *run) {
    if (run->route == BY_HEAT || !run->path->is_fallback) return judge(run, run->route, run->least);
    const hm_estimate plain = judge(run, BY_HEAT, run->least), along = judge(run, BY_PATH, fmax(run->least, plain.low));
    return along.doubt && plain.value > along.value ? plain : along;
}

static void register_state(hm_arena *arena, ais *run) {
    hm_registry *state = &run->state;
    const hm_shape by_chain = hm_vector_shape(run->chain_count);
    hm_register_counter(state, "/ais/route", &run->route);
    hm_register_counter(state, "/ais/leg", &run->leg);
    hm_register_counter(state, "/ais/step", &run->step);
    hm_register(state, (hm_entry){"/ais/least", hm_vector_shape(1), .values = &run->least, .type = HM_FLOAT64});
    for (route which = BY_HEAT; which < ROUTES; which++) {
        attempt *each = &run->attempts[which];
        const char *folder = which == BY_HEAT ? "/ais" : "/ais/path";
        hm_register_counter(state, hm_format(arena, "%s/steps", folder), &each->steps);
        hm_register(state, (hm_entry){hm_format(arena, "%s/forward", folder), by_chain, true, .values = each->forward,
                                      .type = HM_FLOAT64});
        hm_register(state, (hm_entry){hm_format(arena, "%s/reverse", folder), by_chain, true, .values = each->reverse,
                                      .type = HM_FLOAT64});
    }
    for (int i = 0; i < run->model->layer_count; i++) {
        const hm_layer *layer = &run->model->layers[i];
        if (!layer->summed)
            hm_register(state, (hm_entry){hm_format(arena, "/ais/chains/%s", layer->name),
                                          hm_matrix_shape(run->chain_count, layer->size), true,
                                          .buffer = &run->chains.layers[i].state});
    }
}

static hm_status prepare(hm_arena *arena, const hm_dataset *data, ais *run, hm_error *error) {
    const hm_model *model = run->model;
    HM_TRY(hm_integrate_quadratic(model, &(double){0}, error));
    if (run->path->count) {
        run->between = hm_model_like(arena, model);
        for (int end = 0; end < 2; end++) run->ends[end] = hm_model_like(arena, model);
        HM_TRY(hm_arena_check(arena, error));
        hm_model_copy(&run->between, model);
    }
    const hm_range share = hm_cluster_share(run->cluster, run->chain_count);
    run->chains = hm_batch_new(arena, run->path->count ? &run->between : model, NULL, HM_FOR_RESULTS, share);
    if (data && data->rows) run->loader = hm_loader_new(arena, data, share.count);
    run->totals = hm_totals_new(arena, share.count, hm_model_widest_layer(model));
    for (attempt *each = run->attempts; each < run->attempts + ROUTES; each++) {
        each->forward = HM_NEW(arena, double, share.count);
        each->reverse = HM_NEW(arena, double, share.count);
    }
    run->scratch = HM_NEW(arena, double, 2 * run->chain_count);
    HM_TRY(hm_arena_check(arena, error));
    register_state(arena, run);
    return hm_base_fit(arena, model, data, hm_key_new(run->seed, HM_FOR_STARTING), &run->base, error);
}

static hm_status find_estimate(ais *run, bool lengthens, hm_supervisor *supervisor, hm_estimate *estimate,
                               hm_error *error) {
    if (supervisor) HM_TRY(supervisor->restore(supervisor, &run->state, error));
    for (;; run->leg = FORWARD) {
        while (run->leg < LEGS) {
            HM_TRY(advance(run, error));
            HM_TRY(pause_run(run, supervisor, error));
        }
        *estimate = judge_all(run);
        if (!estimate->doubt) return HM_OK;
        if (lengthens && steps_of(run) < LAST_STEPS)
            run->attempts[run->route].steps *= LENGTHENING;
        else if (run->route == BY_HEAT && run->path->count)
            run->route = BY_PATH;
        else
            return HM_OK;
    }
}

hm_status hm_ais_log_z_along(const hm_cluster *cluster, const hm_model *model, const hm_path *path,
                             const hm_dataset *data, double least, hm_ais_settings settings, hm_supervisor *supervisor,
                             hm_estimate *estimate, hm_error *error) {
    hm_arena arena = {0};
    const attempt first = {.steps = settings.steps ? settings.steps : FIRST_STEPS};
    ais run = {
        .cluster = cluster,
        .chain_count = settings.chains ? settings.chains : DEFAULT_CHAINS,
        .seed = settings.seed,
        .least = least,
        .attempts = {first, first},
        .route = path->count && !path->is_fallback ? BY_PATH : BY_HEAT,
        .model = model,
        .path = path,
        .segment = -1,
        .state = {.arena = &arena},
    };
    hm_status status = hm_cluster_agree(cluster, prepare(&arena, data, &run, error), error);
    if (status == HM_OK) status = find_estimate(&run, !settings.steps, supervisor, estimate, error);
    hm_arena_free(&arena);
    return status;
}

hm_status hm_ais_log_z(const hm_cluster *cluster, const hm_model *model, const hm_dataset *data, double least,
                       hm_ais_settings settings, hm_supervisor *supervisor, hm_estimate *estimate, hm_error *error) {
    return hm_ais_log_z_along(cluster, model, &(hm_path){0}, data, least, settings, supervisor, estimate, error);
}
