/* What the samplers that temper share. Their chains are the replicas on the top rung, one of each ladder. */
#pragma once
#include "infer/replicas.h"
#include "infer/samplers/samplers.h"

/* Makes the ladder, which is not yet registered, and the chains. Returns whether it could. */
bool hm_sampler_allocate_ladder(hm_arena *arena, hm_sampler *sampler);
/* Starts all replicas of a ladder at one row of the data, so that documents in a ladder share a length. */
HM_MUST_CHECK hm_status hm_sampler_start_ladder(hm_sampler *sampler, hm_loader *loader, hm_key key, hm_error *error);
/* Fills the chains from the top rung. */
void hm_sampler_take_top_rung(hm_sampler *sampler, hm_key key);
