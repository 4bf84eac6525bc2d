#include "infer/samplers/samplers.h"

extern const hm_sampler_type hm_sampler_pcd, hm_sampler_cd;

const hm_sampler_type *const hm_sampler_types[] = {&hm_sampler_pcd, &hm_sampler_cd, NULL};
