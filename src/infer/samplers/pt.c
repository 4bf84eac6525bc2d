/* Parallel tempering: the rungs run from independent units fitted to the data up to the model. */
#include "infer/samplers/ladders.h"
#include "infer/tempering.h"

typedef struct {
    hm_tempering tempering;
    hm_base base;
} heating;

static void allocate(hm_arena *arena, hm_sampler *sampler, hm_registry *state) {
    heating *self = sampler->own = HM_NEW(arena, heating, 1);
    if (!self || !hm_sampler_allocate_ladder(arena, sampler)) return;
    *self = (heating){hm_tempering_new(arena, sampler->ladder), hm_base_new(arena, sampler->model)};
    hm_ladder_register(sampler->ladder, state);
}

static hm_status restore(hm_sampler *sampler, hm_error *error) { return hm_ladder_restore(sampler->ladder, error); }

static void advance(hm_sampler *sampler, const hm_batch *rows, int64_t sweeps, hm_key key) {
    (void)rows;
    heating *self = sampler->own;
    hm_base_follow(&self->base, sampler->model);
    hm_tempering_step(&self->tempering, &self->base, sweeps, key);
    hm_tempering_adapt(&self->tempering);
    hm_sampler_take_top_rung(sampler, hm_key_at(key, -3));
}

const hm_sampler_type hm_sampler_pt = {
    .name = "pt", .allocate = allocate, .start = hm_sampler_start_ladder, .restore = restore, .advance = advance};
