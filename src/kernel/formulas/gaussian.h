/* A real unit with the density  exp(field x - curvature x^2 / 2) / e^A.  Its terms are the field and the curvature. */
#pragma once
#include "kernel/formulas/normal.h"

HM_INLINE lanes gaussian_feature(lanes x, int term) { return term == 0 ? x : x * x * -0.5F; }

HM_INLINE lanes gaussian_mean(const lanes *terms) { return terms[0] / terms[1]; }

HM_INLINE lanes gaussian_draw(const lanes *terms, lanes normal) {
    return fused(normal, lanes_sqrt(terms[1]), terms[0]) / terms[1];
}

/* A = field^2 / (2 curvature) + log(2 pi / curvature) / 2 */
HM_INLINE lanes gaussian_log_normaliser(const lanes *terms) {
    return fused(terms[0], gaussian_mean(terms), 1.83787707F - logarithm(terms[1])) * 0.5F;
}
