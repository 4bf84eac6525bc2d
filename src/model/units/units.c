#include "model/units/units.h"

extern const hm_unit_type hm_unit_bernoulli, hm_unit_spin, hm_unit_binomial, hm_unit_softmax, hm_unit_replicated;
extern const hm_unit_type hm_unit_gaussian, hm_unit_relu, hm_unit_drelu, hm_unit_nrelu;

const hm_unit_type *const hm_unit_types[] = {
    &hm_unit_bernoulli, &hm_unit_spin, &hm_unit_binomial, &hm_unit_softmax, &hm_unit_replicated,
    &hm_unit_gaussian,  &hm_unit_relu, &hm_unit_drelu,    &hm_unit_nrelu,   NULL,
};
