/* A matrix in the kernels' own layout. Code outside kernel/ reads its sizes and passes it on, but never indexes it. */
#pragma once
#include "base/shape.h"

/* Means are rounded to multiples of 1 / HM_ONE, so that sums over rows are integers and do not depend on their order.
 */
enum { HM_ONE = 2047 };

typedef enum {
    HM_BITS,      /* 0 or 1 */
    HM_SPINS,     /* -1 or 1, as a bit */
    HM_COUNTS,    /* 0 to 32767 */
    HM_FRACTIONS, /* -1 to 1, in steps of 1 / HM_ONE */
    HM_REALS,     /* float */
    HM_SUMS,      /* int32 sums of fractions */
} hm_form;

static inline bool hm_is_bits(hm_form form) { return form == HM_BITS || form == HM_SPINS; }

typedef struct {
    hm_form form;
    int64_t rows; /* in use; the owner may set it to anything up to `capacity` */
    int64_t columns, capacity;
    void *data;
} hm_buffer;

/* Spins as the 0s and 1s that data gives them as; any other form as it is. It shares the values. */
static inline hm_buffer hm_as_data(hm_buffer states) {
    if (states.form == HM_SPINS) states.form = HM_BITS;
    return states;
}
