#include "evaluate/peaks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

enum { CLIMBS = 512, KEPT = 128 };                                 /* of each kind */
enum { LEVELS_IN_OCTAVE = 8, LEVELS = 15 * LEVELS_IN_OCTAVE + 1 }; /* of length, up to the longest row */
static const double EVEN_SHARE = 0.25;                             /* of the proposals; the rest go by weight */
enum { SWEEPS = 40 };
static const double FROZEN = 1e9, WARM = 4, COOLING = 1.2; /* lengths, and their growth in a sweep */

typedef struct {
    double height;
    int64_t index;
} ranked;

static int by_height(const void *left, const void *right) {
    const ranked *a = left, *b = right;
    return a->height != b->height ? (a->height < b->height ? 1 : -1) : (a->index > b->index) - (a->index < b->index);
}

/* What turning a unit on adds to f, if one word had all the mass. */
static double gain(const hm_flip_model *model, int64_t unit, int64_t word) {
    return model->rises[unit] + logf(model->factors[0][unit * model->words + word]);
}

static void rank_words(const hm_flip_model *model, ranked *words) {
    for (int64_t k = 0; k < model->words; k++) {
        words[k] = (ranked){log(model->start_mass[k]), k};
        for (int64_t j = 0; j < model->units; j++) words[k].height += fmax(0, gain(model, j, k));
    }
    qsort(words, (size_t)model->words, sizeof *words, by_height);
}

/* From a word's state, or for -1 by quick annealing from a random one. */
static void climb(hm_flip_chain *chain, int64_t word, hm_key key) {
    for (int64_t j = 0; j < chain->model->units; j++)
        chain->on[j] = word < 0 ? hm_key_at(hm_key_at(key, -1), j).high & 1 : gain(chain->model, j, word) > 0;
    hm_flip_chain_start(chain);
    double length = word < 0 ? WARM : FROZEN;
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        hm_flip_sweep(chain, length, hm_key_at(key, sweep));
        length *= COOLING;
    }
}

static bool is_known(const hm_peaks *peaks, const uint8_t *on, int64_t units) {
    for (int64_t i = 0; i < peaks->count; i++)
        if (memcmp(on, peaks->states + i * units, (size_t)units) == 0) return true;
    return false;
}

static void keep_highest(hm_peaks *peaks, ranked *climbs, const uint8_t *ends, hm_flip_chain *chain) {
    const int64_t units = chain->model->units;
    qsort(climbs, CLIMBS, sizeof *climbs, by_height);
    peaks->highest = fmax(peaks->highest, climbs->height);
    for (int64_t i = 0, most = peaks->count + KEPT; i < CLIMBS && peaks->count < most; i++) {
        memcpy(chain->on, ends + climbs[i].index * units, (size_t)units);
        if (is_known(peaks, chain->on, units)) continue;
        hm_flip_chain_start(chain);
        for (int64_t j = 0; j < units; j++) peaks->drops[peaks->count * units + j] = fmin(0, hm_flip_change(chain, j));
        peaks->heights[peaks->count] = hm_flip_log_weight(chain);
        memcpy(peaks->states + peaks->count++ * units, chain->on, (size_t)units);
    }
}

/* The log of the sum over all states of a plane's weights, less its height's part. */
static double log_breadth(const hm_peaks *peaks, int64_t peak, int64_t units, double length) {
    double sum = 0;
    for (int64_t j = 0; j < units; j++) sum += log1p(exp(length * peaks->drops[peak * units + j]));
    return sum;
}

static void tabulate_chances(hm_peaks *peaks, int64_t units) {
    for (int level = 0; level < LEVELS; level++) {
        const double length = exp2((double)level / LEVELS_IN_OCTAVE) - 1;
        double *chances = peaks->chances + level * peaks->count;
        for (int64_t i = 0; i < peaks->count; i++)
            chances[i] = length * peaks->heights[i] + log_breadth(peaks, i, units, length);
        const double total = hm_log_sum_exp(chances, peaks->count);
        for (int64_t i = 0; i < peaks->count; i++)
            chances[i] = EVEN_SHARE / (double)peaks->count + (1 - EVEN_SHARE) * exp(chances[i] - total);
    }
}

hm_status hm_find_peaks(hm_arena *arena, const hm_flip_model *model, hm_key key, hm_peaks *peaks, hm_error *error) {
    const int64_t units = model->units;
    hm_flip_chain chain = hm_flip_chain_new(arena, model);
    ranked *words = HM_NEW(arena, ranked, model->words), climbs[CLIMBS];
    uint8_t *ends = HM_NEW(arena, uint8_t, (units * CLIMBS));
    *peaks = (hm_peaks){0,
                        HM_NEW(arena, uint8_t, (units * 2 * KEPT)),
                        HM_NEW(arena, double, 2 * KEPT),
                        HM_NEW(arena, double, (units * 2 * KEPT)),
                        HM_NEW(arena, double, (LEVELS * 2 * KEPT)),
                        -INFINITY};
    HM_TRY(hm_arena_check(arena, error));
    rank_words(model, words);
    for (int at_random = 0; at_random < 2; at_random++) {
        for (int64_t i = 0; i < CLIMBS; i++) {
            climb(&chain, at_random || i >= model->words ? -1 : words[i].index,
                  hm_key_at(hm_key_at(key, at_random), i));
            climbs[i] = (ranked){hm_flip_log_weight(&chain), i};
            memcpy(ends + i * units, chain.on, (size_t)units);
        }
        keep_highest(peaks, climbs, ends, &chain);
    }
    tabulate_chances(peaks, units);
    return HM_OK;
}

/* The highest of the planes at a state. */
static ranked top_plane(const hm_peaks *peaks, const uint8_t *on, int64_t units) {
    ranked top = {-INFINITY, 0};
    for (int64_t i = 0; i < peaks->count; i++) {
        double height = peaks->heights[i];
        for (int64_t j = 0; j < units && height > top.height; j++)
            height += (on[j] ^ peaks->states[i * units + j]) * peaks->drops[i * units + j];
        if (height > top.height) top = (ranked){height, i};
    }
    return top;
}

static const double *chances_at(const hm_peaks *peaks, double length) {
    return peaks->chances + lround(log2(1 + length) * LEVELS_IN_OCTAVE) * peaks->count;
}

/* The log of the chain's weight, over the chance that its state is proposed from its top plane. */
static double log_importance(const hm_flip_chain *chain, const hm_peaks *peaks, ranked plane, double length) {
    return length * (hm_flip_log_weight(chain) - plane.height + peaks->heights[plane.index]) +
           log_breadth(peaks, plane.index, chain->model->units, length) - log(chances_at(peaks, length)[plane.index]);
}

static int64_t draw_peak(const hm_peaks *peaks, double length, hm_key key) {
    const double *chances = chances_at(peaks, length);
    int64_t peak = 0;
    for (double left = hm_uniform(key); peak < peaks->count - 1 && left > chances[peak]; peak++) left -= chances[peak];
    return peak;
}

/* A state is accepted only from its top plane, so each has one chance of being proposed. */
void hm_jump(hm_flip_chain *chain, hm_flip_chain *spare, const hm_peaks *peaks, double length, hm_key key) {
    const int64_t units = chain->model->units, peak = draw_peak(peaks, length, hm_key_at(key, -1));
    for (int64_t j = 0; j < units; j++) {
        const double odds = exp(length * peaks->drops[peak * units + j]);
        spare->on[j] = peaks->states[peak * units + j] ^ (hm_uniform(hm_key_at(key, j)) * (1 + odds) < odds);
    }
    const ranked to = top_plane(peaks, spare->on, units);
    if (to.index != peak) return;
    hm_flip_chain_start(spare);
    const double gained = log_importance(spare, peaks, to, length) -
                          log_importance(chain, peaks, top_plane(peaks, chain->on, units), length);
    if (log(hm_uniform(key)) >= gained) return;
    const hm_flip_chain left = *chain;
    *chain = *spare;
    *spare = left;
}
