/* Rectified units. All rest on the tail of a standard normal z beyond a cut c, whose probability is S(c). */
#pragma once
#include "kernel/formulas/normal.h"

typedef struct {
    lanes cut;
    lanes excess;       /* the mean of z - c */
    lanes mass;         /* the integral of exp(-c x - x^2 / 2) over x > 0, divided by e^lift */
    lanes above, below; /* S(c) and 1 - S(c) */
} normal_tail;

HM_INLINE lanes lift_of(normal_tail tail) { return lanes_min(tail.cut, splat(0)) * tail.cut * 0.5F; }

/* The even and odd powers go side by side, which halves the wait. */
HM_INLINE lanes polynomial(lanes x, const float *coefficients, int degree) {
    lanes sums[2] = {splat(coefficients[degree - degree % 2]), splat(coefficients[degree - 1 + degree % 2])};
    HM_UNROLL
    for (int n = degree - 2; n >= 0; n--) sums[n % 2] = fused(sums[n % 2], x * x, splat(coefficients[n]));
    return fused(sums[1], x, sums[0]);
}

/* For c >= 0 the excess is t P(2 t - 1), with t = 3 / (c + 3), to 1e-6; and S(c) = density(c) / (c + excess). */
HM_INLINE normal_tail tail_beyond(lanes cut) {
    static const float P[] = {0.566197295F,     0.280509638F,    0.00572219136F, -0.0618315865F,
                              -0.00849310061F,  0.0178093472F,   0.00264075952F, -0.00513482003F,
                              -0.000497465822F, 0.000923291249F, 3.92570821e-05F};
    const lanes zero = splat(0), far = lanes_max(cut, -cut), half_square = far * far * 0.5F, t = 3.0F / (far + 3.0F);
    const lanes excess = t * polynomial(fused(t, splat(2), splat(-1)), P, 10);
    const lanes density = exp_of_minus_magnitude(half_square) * 0.39894228F, ratio = 1.0F / (far + excess);
    const lanes lesser = density * ratio, greater = 1.0F - lesser;
    return (normal_tail){
        .cut = cut,
        .excess = where_less(cut, zero, density / greater + far, excess),
        .mass = where_less(cut, zero, greater * 2.50662827F, ratio),
        .above = where_less(cut, zero, greater, lesser),
        .below = where_less(cut, zero, lesser, greater),
    };
}

/* z - c, by inverting S. The z whose tail has the probability p <= 1/2 is r - Q(r^-1/2 - 5/8), with r^2 = -2 log p.
 * Far out, where p would underflow, the hazard grows along a line, from c + excess. */
HM_INLINE lanes tail_draw(normal_tail tail, lanes uniform) {
    static const float Q[] = {0.782570939F, 1.43845804F,   -0.302680849F, -0.324130937F,
                              0.524040041F, -0.373856873F, 0.220335254F,  -0.268724148F};
    const lanes limit = splat(8), above = uniform * tail.above, below = fused(uniform, tail.below, 1.0F - uniform);
    const lanes r =
        lanes_sqrt(logarithm(where_less(limit, tail.cut, uniform, lanes_min(above, below))) * -2.0F + 1e-6F);
    const lanes z = r - polynomial(1.0F / lanes_sqrt(r) - 0.625F, Q, 7), hazard = tail.cut + tail.excess;
    const lanes near = lanes_max(where_less(above, below, z, -z) - tail.cut, splat(0));
    return where_less(limit, tail.cut, r * r / (lanes_sqrt(fused(hazard, hazard, r * r)) + hazard), near);
}

/* x >= 0 with the density  exp(field x - curvature x^2 / 2) / e^A.  It is deviation * (z - c). */
typedef struct {
    normal_tail tail;
    lanes deviation;
} half_gaussian;

HM_INLINE half_gaussian half_of(lanes field, lanes curvature) {
    const lanes deviation = 1.0F / lanes_sqrt(curvature);
    return (half_gaussian){tail_beyond(-field * deviation), deviation};
}

HM_INLINE lanes half_log_normaliser(half_gaussian half) {
    return logarithm(half.tail.mass * half.deviation) + lift_of(half.tail);
}
HM_INLINE lanes half_mean(half_gaussian half) { return half.tail.excess * half.deviation; }

/* The mean of -x^2 / 2. */
HM_INLINE lanes half_square_feature(half_gaussian half) {
    return lanes_max(fused(-half.tail.cut, half.tail.excess, splat(1)), splat(0)) * half.deviation * half.deviation *
           -0.5F;
}

/* Two halves. The terms are the field, a threshold and the curvatures above and below 0. */
HM_INLINE lanes double_feature(lanes x, int term) {
    const lanes part = term == 2 ? lanes_max(x, splat(0)) : lanes_min(x, splat(0));
    return term == 0 ? x : term == 1 ? lanes_min(x, -x) : part * part * -0.5F;
}

typedef struct {
    half_gaussian above, below;
    lanes share; /* of the half above */
} double_gaussian;

HM_INLINE double_gaussian double_of(const lanes *terms) {
    const half_gaussian above = half_of(terms[0] - terms[1], terms[2]), below = half_of(-terms[0] - terms[1], terms[3]);
    const lanes upper = above.tail.mass * above.deviation, lower = below.tail.mass * below.deviation;
    lanes power;
    const lanes rest = exp_parts(lift_of(below.tail) - lift_of(above.tail), &power);
    return (double_gaussian){above, below, upper / fused(lower * rest, power, upper)};
}

HM_INLINE lanes double_log_normaliser(double_gaussian unit) {
    const lanes upper = half_log_normaliser(unit.above), lower = half_log_normaliser(unit.below);
    return lanes_max(upper, lower) + log_one_plus(exp_of_minus_magnitude(upper - lower));
}

/* The mean of a feature. */
HM_INLINE lanes double_mean(double_gaussian unit, int term) {
    const lanes above = unit.share * (term < 2 ? half_mean(unit.above) : half_square_feature(unit.above));
    const lanes below = (1.0F - unit.share) * (term < 2 ? half_mean(unit.below) : half_square_feature(unit.below));
    return term == 0 ? above - below : term == 1 ? -above - below : term == 2 ? above : below;
}

HM_INLINE lanes double_draw(double_gaussian unit, lanes side, lanes uniform) {
#define CHOSEN(member) where_less(side, unit.share, unit.above.member, unit.below.member)
    const normal_tail tail = {CHOSEN(tail.cut), CHOSEN(tail.excess), .above = CHOSEN(tail.above),
                              .below = CHOSEN(tail.below)};
#undef CHOSEN
    return tail_draw(tail, uniform) * where_less(side, unit.share, unit.above.deviation, -unit.below.deviation);
}

/* max(0, field + noise), where the noise is normal with the variance sigmoid(field) (Nair and Hinton 2010).
 * Its curvature is 1 over that, and where it is above 0 it is this half. */
HM_INLINE lanes noisy_curvature(lanes field) { return one_plus_exp(-field); }

HM_INLINE half_gaussian noisy_half(lanes field, lanes curvature) {
    const lanes precision = lanes_sqrt(curvature);
    return (half_gaussian){tail_beyond(lanes_min(-field * precision, splat(10))), 1.0F / precision};
}

HM_INLINE lanes noisy_draw(lanes field, half_gaussian half, lanes normal) {
    return lanes_max(fused(normal, half.deviation, field), splat(0));
}

HM_INLINE lanes noisy_mean(half_gaussian half) { return half_mean(half) * half.tail.above; }
