#include "learn/objectives/objectives.h"

#include <stddef.h>

extern const hm_objective hm_objective_pretrain;

const hm_objective *const hm_objectives[] = {&hm_objective_likelihood, &hm_objective_pretrain, NULL};
