#include "learn/objectives/objectives.h"

#include <stddef.h>

extern const hm_objective hm_objective_likelihood;

const hm_objective *const hm_objectives[] = {&hm_objective_likelihood, NULL};
