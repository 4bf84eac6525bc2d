#include "evaluate/length_annealing.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "evaluate/peaks.h"
#include "infer/batch.h"

enum { DEFAULT_CHAINS = 512, FIRST_STEPS = 1000, LENGTHENING = 3, LAST_STEPS = 27000 };
/* Steps are even below about this length, and in proportion to the length above it. */
static const double KNEE = 8;

/* Chains rise from 0 to the greatest length. As many then fall from their ends, drawn by weight. Neither kind would
 * notice a mode that annealing misses, so as many again fall from rows of the data, each from its own length. */
typedef enum { RISING, FALLING, FROM_ROWS, LEGS } leg;
static const char *const LEG_NAMES[] = {"forward", "reverse", "rows"};

/* What a chain leaves. The last, for chains that are not from rows, is its log weight at each length. */
enum { LOG_WEIGHT, LARGEST_F, BY_LENGTH };

typedef struct {
    const hm_cluster *cluster;
    const hm_flip_model *flips;
    hm_peaks peaks;
    const hm_lengths *lengths;
    int64_t chain_count, seed;
    int64_t steps, leg, done; /* the run's length, and how far it is */
    /* By chain, on every rank: */
    double *records[LEGS];
    uint8_t *ends;
    int64_t *parents, *rows; /* the rising chain, and the row, from which it falls; no rows if the data has none */
    double *scratch;         /* two values each */
    /* A round gives each thread one chain, which is followed by its spare. */
    hm_flip_chain *chains;
    double *my_records;
    uint8_t *my_ends;
    hm_batch batch;
    hm_loader loader;
    float *states;
    hm_registry state;
} annealing;

static int64_t record_size(const annealing *run, int64_t which) {
    return BY_LENGTH + (which == FROM_ROWS ? 0 : run->lengths->count);
}

static double *record_of(const annealing *run, int64_t which, int64_t chain) {
    return run->records[which] + chain * record_size(run, which);
}

static int64_t leg_count(const annealing *run) { return run->rows ? LEGS : FROM_ROWS; }

static double greatest_length(const annealing *run) { return run->lengths->values[run->lengths->count - 1]; }

static double length_at(double top, int64_t step, int64_t steps) {
    return step == steps ? top : KNEE * expm1(log1p(top / KNEE) * (double)step / (double)steps);
}

/* Between 0 and `top`. A step from M to N has the log weight (N - M) f, and likewise to any length on the way. */
static void walk(const annealing *run, hm_flip_chain *chain, double top, int64_t steps, hm_key key, double *record) {
    const int64_t count = record_size(run, run->leg) - BY_LENGTH, way = run->leg == RISING ? 1 : -1;
    const int32_t *lengths = run->lengths->values;
    record[LOG_WEIGHT] = 0;
    record[LARGEST_F] = -INFINITY;
    for (int64_t taken = 0, next = way > 0 ? 0 : count - 1; taken < steps; taken++) {
        const int64_t step = way > 0 ? taken : steps - taken;
        const double from = length_at(top, step, steps), to = length_at(top, step + way, steps);
        const double f = hm_flip_log_weight(chain);
        for (; next >= 0 && next < count && (to - lengths[next]) * (double)way >= 0; next += way)
            record[BY_LENGTH + next] = record[LOG_WEIGHT] + (lengths[next] - from) * f;
        record[LOG_WEIGHT] += (to - from) * f;
        record[LARGEST_F] = fmax(record[LARGEST_F], f);
        hm_jump(chain, chain + 1, &run->peaks, to, hm_key_at(key, 2 * taken));
        hm_flip_sweep(chain, to, hm_key_at(key, 2 * taken + 1));
    }
}

static hm_key key_of_leg(const annealing *run) {
    return hm_key_at(hm_key_at(hm_key_new(run->seed, HM_FOR_ANNEALING), run->steps), run->leg);
}

static void run_chain(annealing *run, int64_t index, int64_t slot) {
    const int64_t units = run->flips->units;
    const hm_key key = hm_key_at(hm_key_at(key_of_leg(run), 0), index), start = hm_key_at(key, 0);
    hm_flip_chain *chain = &run->chains[2 * slot];
    for (int64_t j = 0; j < units; j++)
        chain->on[j] = run->leg == RISING    ? hm_key_at(start, j).high & 1
                       : run->leg == FALLING ? run->ends[run->parents[index] * units + j]
                                             : run->states[slot * units + j] > 0;
    hm_flip_chain_start(chain);
    double top = greatest_length(run);
    int64_t steps = run->steps;
    if (run->leg == FROM_ROWS && top > 0) {
        const double own = run->lengths->values[run->lengths->places[run->rows[index]]];
        steps = (int64_t)ceil((double)steps * log1p(own / KNEE) / log1p(top / KNEE));
        top = own;
    }
    walk(run, chain, top, steps, hm_key_at(key, 1), run->my_records + slot * record_size(run, run->leg));
    memcpy(run->my_ends + slot * units, chain->on, (size_t)units);
}

/* Evenly spaced in the rising chains' cumulated weight. */
static void choose_parents(annealing *run) {
    const int64_t count = run->chain_count;
    for (int64_t i = 0; i < count; i++) run->scratch[i] = record_of(run, RISING, i)[LOG_WEIGHT];
    const double log_total = hm_log_sum_exp(run->scratch, count);
    double passed = 0;
    for (int64_t i = 0, parent = -1; i < count; i++) {
        while (parent < 0 || (passed * (double)count < (double)i + 0.5 && parent < count - 1))
            passed += exp(run->scratch[++parent] - log_total);
        run->parents[i] = parent;
    }
}

static hm_status draw_from_rows(annealing *run, hm_range chains, hm_error *error) {
    const hm_key key = hm_key_at(key_of_leg(run), 1);
    hm_batch_move(&run->batch, chains);
    for (int64_t i = 0; i < chains.count; i++) run->loader.rows[i] = run->rows[chains.first + i];
    HM_TRY(hm_loader_fetch(&run->loader, chains.count, error));
    hm_batch_load(&run->batch, &run->loader, hm_key_at(key, 0));
    hm_batch_update(&run->batch, HM_HIDDEN, &(hm_pass){.draws = true, .key = hm_key_at(key, 1), .unrounded = true});
    hm_buffer_read(&run->batch.layers[1].state, (hm_range){0, chains.count}, run->states);
    return HM_OK;
}

static hm_status run_round(annealing *run, int64_t round, hm_error *error) {
    const hm_cluster *cluster = run->cluster;
    const int64_t count = hm_min(round, run->chain_count - run->done), units = run->flips->units;
    hm_range mine = hm_cluster_share(cluster, count);
    mine.first += run->done;
    if (run->leg == FALLING) choose_parents(run);
    if (run->leg == FROM_ROWS) HM_TRY(hm_cluster_agree(cluster, draw_from_rows(run, mine, error), error));
#pragma omp parallel for num_threads(cluster->threads) if (cluster->threads > 1)
    for (int64_t slot = 0; slot < mine.count; slot++) run_chain(run, mine.first + slot, slot);
    hm_cluster_join(cluster, run->my_records, record_of(run, run->leg, run->done), count,
                    (size_t)record_size(run, run->leg) * sizeof(double));
    if (run->leg == RISING) hm_cluster_join(cluster, run->my_ends, run->ends + run->done * units, count, (size_t)units);
    run->done += count;
    if (run->done < run->chain_count) return HM_OK;
    run->leg++;
    run->done = 0;
    return HM_OK;
}

static double log_z_at_zero(const annealing *run) { return (double)run->flips->units * M_LN2; }

/* A falling chain's weight at M estimates Z(M) / Z(top), and its whole weight Z(0) / Z(top). */
static hm_estimate judge_length(const annealing *run, int64_t place, double largest_f) {
    const int64_t count = run->chain_count;
    double *forward = run->scratch, *reverse = forward + count;
    for (int64_t i = 0; i < count; i++) reverse[i] = record_of(run, FALLING, i)[BY_LENGTH + place];
    const double log_ratio = hm_log_sum_exp(reverse, count) - log((double)count);
    for (int64_t i = 0; i < count; i++) {
        forward[i] = log_z_at_zero(run) + record_of(run, RISING, i)[BY_LENGTH + place];
        reverse[i] = log_z_at_zero(run) + log_ratio - record_of(run, FALLING, i)[LOG_WEIGHT];
    }
    return hm_judge_chains(forward, reverse, count, run->steps, run->lengths->values[place] * largest_f);
}

/* Rows are not the model's samples, so their chains can only show that log Z is too low. Each is measured from the
 * estimate at its own length. */
static hm_estimate judge_rows(const annealing *run, const hm_estimate *estimates) {
    double *forward = run->scratch, *reverse = forward + run->chain_count;
    for (int64_t i = 0; i < run->chain_count; i++) {
        forward[i] = 0;
        reverse[i] = log_z_at_zero(run) - record_of(run, FROM_ROWS, i)[LOG_WEIGHT] -
                     estimates[run->lengths->places[run->rows[i]]].value;
    }
    return hm_judge_chains(forward, reverse, run->chain_count, run->steps, -INFINITY);
}

/* Returns whether all have converged. */
static bool judge(const annealing *run, hm_estimate *estimates) {
    double largest_f = run->peaks.highest;
    for (int64_t which = 0; which < leg_count(run); which++)
        for (int64_t i = 0; i < run->chain_count; i++) largest_f = fmax(largest_f, record_of(run, which, i)[LARGEST_F]);
    for (int64_t i = 0; i < run->lengths->count; i++) estimates[i] = judge_length(run, i, largest_f);
    const hm_estimate of_rows = run->rows ? judge_rows(run, estimates) : (hm_estimate){0};
    bool converged = true;
    for (hm_estimate *each = estimates; each < estimates + run->lengths->count; each++) {
        each->unexplained = fmax(each->unexplained, of_rows.unexplained);
        each->misses_a_mode |= of_rows.misses_a_mode;
        if (of_rows.misses_a_mode) each->doubt = "some rows are in a mode that annealing does not reach";
        converged &= !each->doubt;
    }
    return converged;
}

/* In the order of a shuffle, as often as it takes. */
static void choose_rows(annealing *run, int64_t row_count) {
    const hm_key key = hm_key_new(run->seed, HM_FOR_STARTING);
    for (int64_t chosen = 0, position = 0; chosen < run->chain_count; position++) {
        const int64_t row = hm_permute(key, row_count, position % row_count);
        if (run->lengths->places[row] >= 0) run->rows[chosen++] = row;
    }
}

static hm_status prepare(hm_arena *arena, const hm_model *model, const hm_dataset *data, int64_t slots, annealing *run,
                         hm_error *error) {
    const int64_t count = run->chain_count, units = run->flips->units;
    hm_registry *state = &run->state;
    hm_register_counter(state, "/ais/steps", &run->steps);
    hm_register_counter(state, "/ais/leg", &run->leg);
    hm_register_counter(state, "/ais/chains_done", &run->done);
    for (int which = 0; which < LEGS; which++) {
        run->records[which] = HM_NEW(arena, double, (count * record_size(run, which)));
        hm_register(state, (hm_entry){hm_format(arena, "/ais/%s", LEG_NAMES[which]),
                                      hm_matrix_shape(count, record_size(run, which)), .values = run->records[which],
                                      .type = HM_FLOAT64});
    }
    run->ends = HM_NEW(arena, uint8_t, (count * units));
    hm_register(state, (hm_entry){"/ais/ends", hm_matrix_shape(count, units), .values = run->ends, .type = HM_UINT8});
    run->parents = HM_NEW(arena, int64_t, count);
    run->scratch = HM_NEW(arena, double, 2 * count);
    run->chains = HM_NEW(arena, hm_flip_chain, 2 * slots);
    for (int64_t i = 0; run->chains && i < 2 * slots; i++) run->chains[i] = hm_flip_chain_new(arena, run->flips);
    run->my_records = HM_NEW(arena, double, (slots * record_size(run, RISING)));
    run->my_ends = HM_NEW(arena, uint8_t, (slots * units));
    HM_TRY(hm_find_peaks(arena, run->flips, hm_key_at(hm_key_new(run->seed, HM_FOR_STARTING), 0), &run->peaks, error));
    if (!data || !run->lengths->rows[0]) return hm_arena_check(arena, error);

    run->rows = HM_NEW(arena, int64_t, count);
    run->batch = hm_batch_new(arena, model, data, HM_FOR_RESULTS, (hm_range){0, slots});
    run->loader = hm_loader_new(arena, data, slots);
    run->states = HM_NEW(arena, float, (slots * units));
    HM_TRY(hm_arena_check(arena, error));
    choose_rows(run, data->rows);
    return HM_OK;
}

static hm_status pause_run(annealing *run, hm_supervisor *supervisor, hm_error *error) {
    char task[64];
    snprintf(task, sizeof task, "AIS of %" PRId64 " steps", run->steps);
    const hm_progress progress = {task, run->leg * run->chain_count + run->done, leg_count(run) * run->chain_count,
                                  LEG_NAMES[hm_min(run->leg, leg_count(run) - 1)]};
    return supervisor ? supervisor->pause(supervisor, &run->state, &progress, error) : HM_OK;
}

static hm_status estimate(annealing *run, int64_t round, bool lengthens, hm_supervisor *supervisor,
                          hm_estimate *estimates, hm_error *error) {
    if (supervisor) HM_TRY(supervisor->restore(supervisor, &run->state, error));
    for (;; run->steps *= LENGTHENING, run->leg = RISING) {
        while (run->leg < leg_count(run)) {
            HM_TRY(run_round(run, round, error));
            HM_TRY(pause_run(run, supervisor, error));
        }
        bool ends = judge(run, estimates) || !lengthens || run->steps >= LAST_STEPS;
        hm_cluster_broadcast(run->cluster, &ends, sizeof ends);
        if (ends) return HM_OK;
    }
}

hm_status hm_anneal_length(const hm_cluster *cluster, const hm_model *model, const hm_flip_model *flips,
                           const hm_dataset *data, const hm_lengths *lengths, hm_ais_settings settings,
                           hm_supervisor *supervisor, hm_estimate *estimates, hm_error *error) {
    hm_arena arena = {0};
    annealing run = {
        .cluster = cluster,
        .flips = flips,
        .lengths = lengths,
        .chain_count = settings.chains ? settings.chains : DEFAULT_CHAINS,
        .seed = settings.seed,
        .steps = settings.steps ? settings.steps : FIRST_STEPS,
        .state = {.arena = &arena},
    };
    int32_t round = cluster->threads;
    hm_cluster_sum(cluster, &round, 1);
    hm_status status =
        hm_cluster_agree(cluster, prepare(&arena, model, data, hm_divide_up(round, cluster->size), &run, error), error);
    if (status == HM_OK) status = estimate(&run, round, !settings.steps, supervisor, estimates, error);
    hm_arena_free(&arena);
    return status;
}
