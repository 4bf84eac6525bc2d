/* Trajectory tempering (Béreux et al. 2025): the rungs between the base and the model are earlier states of the same
 * training. They begin as the stage's first model at even betas. */
#include <math.h>

#include "infer/samplers/ladders.h"
#include "infer/tempering.h"
#include "model/copies.h"

/* Few, since clusters can part within a few updates, and a model that was not kept is lost. */
enum { ROUNDS_BETWEEN_LOOKS = 4 };

typedef struct {
    hm_model earlier; /* unused on the top rung */
    hm_base base;
    hm_batch batch; /* replicas pass through it */
} rung;

typedef struct {
    rung *rungs;
    hm_totals *totals;
    double *log_weights; /* by row of a rung's batch */
} trajectory;

static void allocate(hm_arena *arena, hm_sampler *sampler, hm_registry *state) {
    const int count = sampler->settings->temperatures;
    trajectory *self = sampler->own = HM_NEW(arena, trajectory, 1);
    if (!self || !hm_sampler_allocate_ladder(arena, sampler)) return;
    const hm_range span = hm_replicas_span(sampler->ladder);
    *self = (trajectory){HM_NEW(arena, rung, count),
                         hm_totals_new(arena, span.count, hm_model_widest_layer(sampler->model)),
                         HM_NEW(arena, double, span.count)};
    sampler->ladder->taken_at = HM_NEW(arena, int64_t, count);
    hm_ladder_register(sampler->ladder, state);
    for (int i = 0; self->rungs && i < count; i++) {
        rung *each = &self->rungs[i];
        const bool is_top = i == count - 1;
        if (!is_top) each->earlier = hm_model_like(arena, sampler->model);
        if (!is_top) hm_model_register(&each->earlier, hm_format(arena, "/state/ladder/%d", i), state);
        each->base = hm_base_new(arena, sampler->model);
        each->batch = hm_batch_new(arena, is_top ? sampler->model : &each->earlier, NULL, HM_FOR_STATISTICS, span);
    }
}

static void set_model(rung *to, const hm_model *model) {
    hm_model_copy(&to->earlier, model);
    hm_base_follow(&to->base, &to->earlier);
}

static hm_status start(hm_sampler *sampler, hm_loader *loader, hm_key key, hm_error *error) {
    const trajectory *self = sampler->own;
    for (int i = 0; i < sampler->ladder->rungs - 1; i++) set_model(&self->rungs[i], sampler->model);
    return hm_sampler_start_ladder(sampler, loader, key, error);
}

static hm_status restore(hm_sampler *sampler, hm_error *error) {
    const trajectory *self = sampler->own;
    for (rung *each = self->rungs; each < self->rungs + sampler->ladder->rungs - 1; each++) {
        if (!hm_model_refresh(&each->earlier))
            return hm_fail(error, HM_BAD_INPUT, "a parameter of the saved ladder is not finite");
        hm_base_follow(&each->base, &each->earlier);
    }
    return hm_ladder_restore(sampler->ladder, error);
}

static hm_heat heat_of(const trajectory *self, const hm_ladder *ladder, int index) {
    return (hm_heat){ladder->betas[index], .base = self->rungs[index].base.terms};
}

/* Adds sign * (their log weight under the model of the rung `judge`) to the gains of the replicas on the rung `from`.
 */
static void weigh(trajectory *self, hm_ladder *ladder, int from, int judge, double sign) {
    const hm_heat heat = heat_of(self, ladder, judge);
    const hm_base *base = &self->rungs[judge].base;
    hm_batch *batch = &self->rungs[judge].batch;
    hm_replicas_gather(ladder, from, batch);
    hm_batch_add_own_terms(batch, HM_KEPT, base->terms, 1, self->totals);
    hm_add_gap_from_base(batch, base, heat.beta, self->totals);
    hm_batch_update(batch, HM_SUMMED,
                    &(hm_pass){.heat = &heat, .repeats = true, .tally = {self->totals, HM_NORMALISER, 1}});
    for (int64_t r = 0; r < batch->rows.count; r++) self->log_weights[r] = 0;
    hm_totals_drain(self->totals, batch->rows.count, self->log_weights);
    for (int64_t r = 0; r < batch->rows.count; r++)
        ladder->gains[hm_replicas_row(ladder, batch->rows.first + r, from)] += sign * self->log_weights[r];
}

/* Once the model has moved further from the rung below than some rung's neighbours are from each other, that rung is
 * dropped and the model is kept. The replicas stay on their rungs, so each moves by at most one model. */
static void adapt(trajectory *self, hm_ladder *ladder, const hm_model *model) {
    const double *distances = hm_ladder_measure(ladder, ROUNDS_BETWEEN_LOOKS);
    if (!distances) return;
    const int newest = ladder->rungs - 2;
    double shortest = INFINITY;
    int dropped = 0;
    for (int i = 1; i < newest; i++) {
        if (distances[i - 1] + distances[i] >= shortest) continue;
        shortest = distances[i - 1] + distances[i];
        dropped = i;
    }
    if (distances[newest] <= shortest) return;
    for (int i = dropped; i <= newest; i++) {
        set_model(&self->rungs[i], i < newest ? &self->rungs[i + 1].earlier : model);
        ladder->betas[i] = ladder->betas[i + 1];
        ladder->taken_at[i] = ladder->taken_at[i + 1];
    }
}

static void advance(hm_sampler *sampler, const hm_batch *rows, int64_t sweeps, hm_key key) {
    (void)rows;
    trajectory *self = sampler->own;
    hm_ladder *ladder = sampler->ladder;
    const int top = ladder->rungs - 1;
    hm_base_follow(&self->rungs[top].base, sampler->model);
    ladder->taken_at[top] = ladder->round;
    for (int i = 0; i <= top; i++) {
        const int partner = hm_ladder_partner(ladder, i);
        if (partner == i) continue;
        weigh(self, ladder, partner, i, 1);
        weigh(self, ladder, i, i, -1);
    }
    hm_ladder_swap(ladder, hm_key_at(key, -1));
    for (int i = 0; i <= top; i++) {
        const hm_heat heat = heat_of(self, ladder, i);
        hm_batch *batch = &self->rungs[i].batch;
        hm_replicas_gather(ladder, i, batch);
        hm_heated_sweeps(batch, &heat, NULL, heat.beta == 0 ? 1 : sweeps, hm_key_at(hm_key_at(key, -2), i));
        hm_replicas_scatter(ladder, i, batch);
    }
    adapt(self, ladder, sampler->model);
    hm_sampler_take_top_rung(sampler, hm_key_at(key, -3));
}

const hm_sampler_type hm_sampler_ptt = {
    .name = "ptt", .allocate = allocate, .start = start, .restore = restore, .advance = advance};
