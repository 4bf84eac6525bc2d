#include "infer/sampling.h"

#include <math.h>

#include "infer/replicas.h"

enum { PILOT_CHAINS = 128, FEWEST_SWEEPS = 200, MOST_SWEEPS = 25600 };
/* A quick annealing leaves all chains in the easiest mode, where they seem to mix. A slow one spreads them out first.
 */
enum { SPREADING_STEPS = 5000 };
static const double MIXED_MEMORY = 0.1;

static void finish(hm_batch *chains, int64_t sweeps, hm_key key) {
    hm_batch_sweep(chains, HM_VISIBLE, sweeps, hm_key_at(key, 1), true);
    hm_batch_update(chains, HM_HIDDEN, &(hm_pass){.draws = true, .means = true, .key = hm_key_at(key, 2)});
}

void hm_sample_freely(hm_batch *chains, const hm_base *base, int64_t sweeps, hm_key key) {
    hm_batch_draw_lengths(chains, hm_key_at(key, -1));
    hm_anneal(chains, base, sweeps / 2, hm_key_at(key, 0));
    finish(chains, sweeps - sweeps / 2, key);
}

/* [layer][chain][unit] */
static void read_visible(const hm_batch *chains, float *states) {
    for (int i = 0; i < chains->model->layer_count; i++) {
        const hm_buffer *state = &chains->layers[i].state;
        if (chains->model->layers[i].side != HM_VISIBLE) continue;
        hm_buffer_read(state, (hm_range){0, PILOT_CHAINS}, states);
        states += PILOT_CHAINS * state->columns;
    }
}

/* The covariance over chains of each unit's earlier and later state, over its variance, pooled over the units. */
static double memory_of(const hm_model *model, const float *before, const float *after) {
    double covariance = 0, variance = 0;
    for (int i = 0; i < model->layer_count; i++) {
        if (model->layers[i].side != HM_VISIBLE) continue;
        const int64_t size = model->layers[i].size;
        for (int64_t unit = 0; unit < size; unit++) {
            double x = 0, y = 0, xy = 0, squares = 0;
            for (int64_t at = unit; at < PILOT_CHAINS * size; at += size) {
                x += before[at];
                y += after[at];
                xy += before[at] * after[at];
                squares += before[at] * before[at] + after[at] * after[at];
            }
            covariance += xy - x * y / PILOT_CHAINS;
            variance += (squares - (x * x + y * y) / PILOT_CHAINS) / 2;
        }
        before += PILOT_CHAINS * size;
        after += PILOT_CHAINS * size;
    }
    return variance > 0 ? fmax(0, covariance / variance) : 0;
}

hm_status hm_measure_mixing(const hm_model *model, const hm_base *base, int64_t sweeps, hm_key key, hm_mixing *mixing,
                            hm_error *error) {
    hm_arena scratch = {0};
    hm_batch chains = hm_batch_new(&scratch, model, NULL, HM_FOR_RESULTS, (hm_range){0, PILOT_CHAINS});
    const int64_t values = PILOT_CHAINS * hm_model_side_size(model, HM_VISIBLE);
    float *before = HM_NEW(&scratch, float, values), *after = HM_NEW(&scratch, float, values);
    const hm_status status = hm_arena_check(&scratch, error);
    if (status != HM_OK) goto done;

    mixing->sweeps = sweeps ? sweeps : FEWEST_SWEEPS;
    hm_batch_draw_lengths(&chains, hm_key_at(key, -1));
    hm_anneal(&chains, base, sweeps ? sweeps / 2 : SPREADING_STEPS, hm_key_at(key, 0));
    for (;; mixing->sweeps *= 2) {
        read_visible(&chains, before);
        hm_batch_sweep(&chains, HM_VISIBLE, mixing->sweeps - mixing->sweeps / 2, hm_key_at(key, mixing->sweeps), false);
        read_visible(&chains, after);
        mixing->memory = memory_of(model, before, after);
        mixing->mixed = mixing->memory <= MIXED_MEMORY;
        if (mixing->mixed || sweeps || mixing->sweeps >= MOST_SWEEPS) break;
    }
done:
    hm_arena_free(&scratch);
    return status;
}

/* One for each chain. Its replicas start at one draw, so they share a length. */
static void start_ladders(hm_ladder *ladder, hm_batch *chains, const hm_base *base, hm_key key) {
    hm_batch_draw_lengths(chains, hm_key_at(key, -1));
    hm_anneal_start(chains, base, hm_key_at(key, -2));
    hm_ladder_reset(ladder, chains->rows);
    hm_replicas_fill(ladder, chains);
}

static void temper(hm_tempering *tempering, const hm_base *base, int64_t sweeps, bool adapts, hm_key key) {
    for (int64_t sweep = 0; sweep < sweeps; sweep++) {
        hm_tempering_step(tempering, base, 1, hm_key_at(key, tempering->ladder->round));
        if (adapts) hm_tempering_adapt(tempering);
    }
}

void hm_sample_tempered(hm_batch *chains, hm_tempering *tempering, const hm_base *base, int64_t sweeps, hm_key key) {
    hm_ladder *ladder = tempering->ladder;
    start_ladders(ladder, chains, base, key);
    temper(tempering, base, sweeps - 1, false, hm_key_at(key, 0));
    hm_replicas_gather(ladder, ladder->rungs - 1, chains);
    hm_batch_complete(chains, hm_key_at(key, 3));
    finish(chains, 1, key);
}

hm_travel hm_measure_travel(hm_batch *chains, hm_tempering *tempering, const hm_base *base, int64_t sweeps,
                            hm_key key) {
    hm_ladder *ladder = tempering->ladder;
    const int64_t replicas = HM_TRIAL_LADDERS * ladder->rungs;
    hm_ladder_space_evenly(ladder);
    hm_batch_move(chains, (hm_range){0, HM_TRIAL_LADDERS});
    start_ladders(ladder, chains, base, key);
    for (int64_t length = sweeps ? sweeps : FEWEST_SWEEPS;; length *= 2) {
        temper(tempering, base, hm_max(FEWEST_SWEEPS, length / 2), true, key);
        hm_ladder_forget(ladder);
        temper(tempering, base, length - length / 2, false, key);
        const hm_ladder_reading reading = hm_ladder_read(ladder);
        hm_travel travel = {length, reading.round_trips, .least_swap_rate = 1};
        for (int64_t i = 0; i < replicas; i++) travel.travelled += hm_ladder_round_trips(ladder, i) > 0;
        travel.travelled /= (double)replicas;
        for (int pair = 0; pair < ladder->rungs - 1; pair++)
            travel.least_swap_rate = fmin(travel.least_swap_rate, reading.swap_rates[pair]);
        travel.mixed = travel.travelled >= 1 - MIXED_MEMORY;
        if (travel.mixed || sweeps || length >= MOST_SWEEPS) return travel;
    }
}
