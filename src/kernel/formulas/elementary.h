/* Functions of lanes of floats, from IEEE operations alone, so that every back end gets the same bits.
 * Like all of formulas/, this is included after a back end's definitions of `lanes` and its operations. */
#pragma once

/* e^x = 2^n e^r, with |r| <= ln 2 / 2 and a minimax polynomial for e^r. x is clamped to +-80.
 * Returns e^r and sets 2^n, so that a caller can fuse their product. The relative error is under 4e-7. */
HM_INLINE lanes exp_parts(lanes x, lanes *power) {
    const float rounder = 0x1.8p23F + 127; /* adding it leaves n + 127 in the lowest bits */
    x = lanes_min(lanes_max(x, splat(-80)), splat(80));
    const lanes shifted = fused(x, splat(1.44269504F), splat(rounder));
    const lanes r = fused(shifted - rounder, splat(-0.693147182F), x);
    *power = low_bits_as_exponent(shifted);
    lanes sum = fused(r, splat(0.00829030621F), splat(0.0418979761F));
    sum = fused(sum, r, splat(0.166676366F));
    sum = fused(sum, r, splat(0.499991492F));
    sum = fused(sum, r, splat(0.999999707F));
    return fused(sum, r, splat(1));
}

HM_INLINE lanes one_plus_exp(lanes x) {
    lanes power;
    const lanes rest = exp_parts(x, &power);
    return fused(rest, power, splat(1));
}

HM_INLINE lanes exp_of_minus_magnitude(lanes x) {
    lanes power;
    const lanes rest = exp_parts(lanes_min(x, -x), &power);
    return rest * power;
}

/* log(1 + t) = 2 atanh(t / (2 + t)), for t from 0 to 1 */
HM_INLINE lanes log_one_plus(lanes t) {
    const lanes s = t / (2 + t), square = s * s;
    lanes sum = splat(2.0F / 13);
    HM_UNROLL
    for (int n = 11; n > 0; n -= 2) sum = fused(sum, square, splat(2.0F / (float)n));
    return sum * s;
}

/* For a normal positive x. Just below 1, only the absolute error is small. */
HM_INLINE lanes logarithm(lanes x) {
    lanes twos;
    const lanes mantissa = split_exponent(x, &twos);
    return fused(twos, splat(0.693147182F), log_one_plus(mantissa - 1));
}

/* log(1 + e^x) */
HM_INLINE lanes softplus(lanes x) { return lanes_max(x, splat(0)) + log_one_plus(exp_of_minus_magnitude(x)); }
