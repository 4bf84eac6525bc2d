#include "model/units/units.h"

extern const hm_unit_type hm_unit_bernoulli, hm_unit_gaussian;

const hm_unit_type *const hm_unit_types[] = {&hm_unit_bernoulli, &hm_unit_gaussian, NULL};
