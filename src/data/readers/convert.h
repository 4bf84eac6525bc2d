/* Numbers as files hold them, to floats. */
#pragma once
#include <stddef.h>

#include "store/element.h"

/* Rounds to nearest; what is too large for a float becomes infinite. `elements` need not be aligned. */
void hm_convert(hm_element element, const void *restrict elements, size_t count, float *restrict values);
