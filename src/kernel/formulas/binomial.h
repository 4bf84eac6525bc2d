/* The sum of n Bernoulli units with one field. Its mean and log normaliser are n times theirs. */
#pragma once
#include "kernel/formulas/bernoulli.h"

enum { BINOMIAL_MOST_AT_ONCE = 64 }; /* so that the probability of none is a normal float */

/* A draw by inversion. It counts the rarer outcome, whose odds are at most 1. */
typedef struct {
    lanes odds, probability, passed, count;
} binomial_search;

HM_INLINE binomial_search binomial_begin(lanes field, int trials) {
    const lanes odds = bernoulli_lesser_odds(field), none = exp_of_minus_magnitude(log_one_plus(odds) * (float)trials);
    return (binomial_search){odds, none, none, splat(0)};
}

/* From k to k + 1, where `ratio` is (trials - k) / (k + 1). Returns 1 where the count rose. A search also ends where
 * the probabilities no longer add anything, or rounding would leave the largest uniforms at the last count. */
HM_INLINE lanes binomial_advance(binomial_search *search, lanes uniform, float ratio) {
    const lanes adds = where_less(search->passed * 1e-8F, search->probability, splat(1), splat(0));
    const lanes rises = where_less(search->passed, uniform, adds, splat(0));
    search->count += rises;
    search->probability = lanes_max(search->probability * (search->odds * ratio), splat(0x1p-90F));
    search->passed += search->probability;
    return rises;
}

HM_INLINE lanes binomial_result(binomial_search search, lanes field, int trials) {
    return where_less(splat(0), field, (float)trials - search.count, search.count);
}
