/* How one number lies in a user's file. */
#pragma once
#include "base/shape.h"

typedef enum { HM_BOOLEAN, HM_UNSIGNED, HM_SIGNED, HM_REAL } hm_number_kind;

typedef struct {
    hm_number_kind kind;
    unsigned size; /* in bytes: 1 for a boolean; 1, 2, 4 or 8 for an integer; 2, 4 or 8 for an IEEE real */
    bool big_endian;
} hm_element;

/* An array in memory, with its numbers as the file had them. */
typedef struct {
    hm_shape shape;
    hm_element element;
    const void *elements;
} hm_raw_array;

/* Numbers are hashed, written and converted as they lie in memory. */
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "Harmonium needs a little-endian processor");
