/* Standard normal numbers. */
#pragma once
#include "kernel/formulas/elementary.h"

/* Box and Muller's two independent ones, from two uniforms. The angle is twice x, which is within +-pi / 2. */
HM_INLINE void to_normals(lanes *first, lanes *second) {
    const lanes radius = lanes_sqrt(lanes_max(logarithm(*first) * -2.0F, splat(0)));
    const lanes x = (*second - 0.5F) * 3.14159265F, square = x * x;
    lanes sine = splat(1), cosine = splat(1);
    HM_UNROLL
    for (int n = 10; n > 0; n -= 2) {
        sine = fused(sine * square, splat(-1.0F / (float)(n * (n + 1))), splat(1));
        cosine = fused(cosine * square, splat(-1.0F / (float)(n * (n - 1))), splat(1));
    }
    sine *= x;
    *first = radius * (2.0F * sine * cosine);
    *second = radius * fused(sine * sine, splat(-2), splat(1));
}
