/* A unit that is 0 or 1. Given its field x:  P(1) = mean = 1 / (1 + e^-x),  log normaliser A(x) = log(1 + e^x). */
#pragma once
#include "kernel/formulas/elementary.h"

/* 1 / mean. A draw is 1 when uniform * inverse_mean < 1, which needs no division. */
HM_INLINE lanes bernoulli_inverse_mean(lanes field) { return one_plus_exp(-field); }

/* A(x) = max(x, 0) + log(1 + this), which is from 0 to 1. So a sum over 64 units needs only the log of one product. */
HM_INLINE lanes bernoulli_lesser_odds(lanes field) { return exp_of_minus_magnitude(field); }

/* A(x) - A(x - d). For a small d the difference would lose its digits, so it takes the series
 *   p d - p q d^2 / 2 + p q (q - p) d^3 / 6,   p = mean, q = 1 - p,   whose error is under d^4 / 192. */
HM_INLINE lanes bernoulli_rise(lanes field, lanes mean, lanes d) {
    const lanes bend = fused(fused(mean, splat(-1.0F / 3), splat(1.0F / 6)), d, splat(-0.5F));
    const lanes series = fused(fused(-mean, mean, mean) * d, bend, mean) * d;
    const lanes limit = splat(1.0F / 256), square = d * d;
    if (!less_bits(limit, square)) return series;
    return where_less(limit, square, softplus(field) - softplus(field - d), series);
}
