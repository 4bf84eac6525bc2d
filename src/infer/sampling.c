#include "infer/sampling.h"

#include <math.h>

#include "infer/replicas.h"

enum { PILOT_CHAINS = 128, FEWEST_SWEEPS = 200, MOST_SWEEPS = 25600 };
/* A quick annealing leaves all chains in the easiest mode, where they seem to mix. A slow one spreads them out first.
 */
enum { SPREADING_STEPS = 5000 };
enum { PILOT_LENGTHS = 16 };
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

bool hm_has_run_away(const hm_batch *chains, float *row) {
    for (const hm_batch_layer *each = chains->layers; each < chains->layers + chains->model->layer_count; each++)
        for (int64_t r = 0; each->state.form == HM_REALS && r < chains->rows.count; r++) {
            hm_buffer_read(&each->state, (hm_range){r, 1}, row);
            for (int64_t unit = 0; unit < each->state.columns; unit++)
                if (!(fabsf(row[unit]) < 0x1p24F)) return true;
        }
    return false;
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

/* A chain keeps its length however well it mixes, so it is only compared with others of that length. Returns how many
 * chains in a row share one. */
static int64_t group_by_length(hm_batch *chains) {
    const int counted = hm_model_layer_with_lengths(chains->model);
    if (counted < 0) return PILOT_CHAINS;
    const int64_t group = PILOT_CHAINS / PILOT_LENGTHS;
    for (int64_t r = 0; r < PILOT_CHAINS; r++) {
        const int64_t quantile = (2 * (r / group) + 1) * HM_LENGTH_QUANTILES / 2 / PILOT_LENGTHS;
        hm_buffer_set(&chains->lengths, r, (float)chains->model->layers[counted].lengths[quantile]);
    }
    return group;
}

/* The sum of the products of `count` deviations from their means. */
static double scatter(const float *x, const float *y, int64_t count, int64_t stride) {
    double x_sum = 0, y_sum = 0, products = 0;
    for (int64_t at = 0; at < count * stride; at += stride) {
        x_sum += x[at];
        y_sum += y[at];
        products += (double)x[at] * y[at];
    }
    return products - x_sum * y_sum / (double)count;
}

/* The correlation of each unit's earlier and later state over a group of chains, pooled over groups and units. It is
 * also near 1 for chains that are on their way out. */
static double memory_of(const hm_model *model, int64_t group, const float *before, const float *after) {
    double both = 0, earlier = 0, later = 0;
    for (int i = 0; i < model->layer_count; i++) {
        const int64_t size = model->layers[i].side == HM_VISIBLE ? model->layers[i].size : 0;
        for (int64_t first = 0; first < PILOT_CHAINS; first += group, before += group * size, after += group * size)
            for (int64_t unit = 0; unit < size; unit++) {
                both += scatter(before + unit, after + unit, group, size);
                earlier += scatter(before + unit, before + unit, group, size);
                later += scatter(after + unit, after + unit, group, size);
            }
    }
    return earlier > 0 && later > 0 ? fmax(0, both / sqrt(earlier * later)) : 0;
}

hm_status hm_measure_mixing(const hm_model *model, const hm_base *base, int64_t sweeps, hm_key key, hm_mixing *mixing,
                            hm_error *error) {
    hm_arena scratch = {0};
    hm_batch chains = hm_batch_new(&scratch, model, NULL, HM_FOR_RESULTS, (hm_range){0, PILOT_CHAINS});
    const int64_t values = PILOT_CHAINS * hm_model_side_size(model, HM_VISIBLE);
    float *before = HM_NEW(&scratch, float, values), *after = HM_NEW(&scratch, float, values);
    float *row = HM_NEW(&scratch, float, hm_model_widest_layer(model));
    const hm_status status = hm_arena_check(&scratch, error);
    if (status != HM_OK) goto done;

    mixing->sweeps = sweeps ? sweeps : FEWEST_SWEEPS;
    const int64_t group = group_by_length(&chains);
    hm_anneal(&chains, base, sweeps ? sweeps / 2 : SPREADING_STEPS, hm_key_at(key, 0));
    for (;; mixing->sweeps *= 2) {
        read_visible(&chains, before);
        hm_batch_sweep(&chains, HM_VISIBLE, mixing->sweeps - mixing->sweeps / 2, hm_key_at(key, mixing->sweeps), false);
        read_visible(&chains, after);
        mixing->memory = hm_has_run_away(&chains, row) ? NAN : memory_of(model, group, before, after);
        mixing->mixed = mixing->memory <= MIXED_MEMORY;
        if (mixing->mixed || isnan(mixing->memory) || sweeps || mixing->sweeps >= MOST_SWEEPS) break;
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
