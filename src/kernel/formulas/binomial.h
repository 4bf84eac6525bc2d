/* The sum of n Bernoulli units with one field. Its mean and log normaliser are n times theirs. */
#pragma once
#include "kernel/formulas/bernoulli.h"

enum { BINOMIAL_MOST_AT_ONCE = 64 }; /* so that a count's weight is a finite float */

/* A draw by inversion. It counts the rarer outcome, whose odds are at most 1: k of them weigh ways[k] * odds^k.
 * The weights are summed up to each count, and the draw is how many of those sums are below uniform * the last. */
typedef struct {
    lanes odds, power, sum;
} binomial_weights;

/* This floor and the next are too low to change a sum, and keep products from becoming subnormal. */
HM_INLINE binomial_weights binomial_begin(lanes field) {
    return (binomial_weights){lanes_max(bernoulli_lesser_odds(field), splat(0x1p-33F)), splat(1), splat(1)};
}

HM_INLINE void binomial_advance(binomial_weights *weights, float ways) {
    weights->power = lanes_max(weights->power * weights->odds, splat(0x1p-92F));
    weights->sum = fused(weights->power, splat(ways), weights->sum);
}

HM_INLINE lanes binomial_result(lanes rarer, lanes field, int trials) {
    return where_less(splat(0), field, (float)trials - rarer, rarer);
}
