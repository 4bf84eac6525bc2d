/* A matrix in the kernels' own layout. Code outside kernel/ reads its sizes and passes it on, but never indexes it. */
#pragma once
#include "base/shape.h"

/* Means are rounded to multiples of 1 / HM_ONE, so that sums over rows are integers and do not depend on their order.
 */
enum { HM_ONE = 2047 };

typedef enum {
    HM_BITS,      /* 0 or 1 */
    HM_FRACTIONS, /* 0 to 1, in steps of 1 / HM_ONE */
    HM_REALS,     /* float */
    HM_SUMS,      /* int32 sums of fractions */
} hm_form;

typedef struct {
    hm_form form;
    int64_t rows; /* in use; the owner may set it to anything up to `capacity` */
    int64_t columns, capacity;
    void *data;
} hm_buffer;
