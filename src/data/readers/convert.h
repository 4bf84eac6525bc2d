/* Numbers as files hold them, to floats and integers. `elements` need not be aligned. */
#pragma once
#include "data/readers/format.h"
#include "store/element.h"

/* Rounds to nearest; what is too large for a float becomes infinite. */
void hm_to_floats(hm_element element, const void *restrict elements, size_t count, float *restrict values);
/* Also tells the reader if an integer was changed. */
void hm_convert(hm_reader *reader, hm_element element, const void *restrict elements, size_t count,
                float *restrict values);

/* One of an array of integers. What is too large for the result comes out negative. */
int64_t hm_integer_at(hm_element element, const void *elements, int64_t index);
