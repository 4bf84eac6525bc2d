#include "infer/tempering.h"

#include <string.h>

enum { ROUNDS_BETWEEN_MOVES = 16 };

hm_tempering hm_tempering_new(hm_arena *arena, hm_ladder *ladder) {
    const hm_model *model = ladder->replicas.model;
    const int64_t rows = ladder->held.count;
    const hm_tempering tempering = {
        .ladder = ladder,
        .totals = hm_totals_new(arena, rows, hm_model_widest_layer(model)),
        .fields = HM_NEW(arena, hm_buffer, model->layer_count),
        .betas = hm_buffer_new(arena, HM_REALS, 1, rows),
        .values = HM_NEW(arena, float, hm_max(rows, ladder->rungs)),
        .own_gaps = HM_NEW(arena, double, rows),
    };
    for (int i = 0; tempering.fields && i < model->layer_count; i++)
        if (model->layers[i].summed) tempering.fields[i] = hm_buffer_new(arena, HM_REALS, rows, model->layers[i].size);
    return tempering;
}

void hm_heated_sweeps(hm_batch *batch, const hm_heat *heat, const hm_buffer *fields, int64_t sweeps, hm_key key) {
    for (int64_t sweep = 0; sweep < sweeps; sweep++) {
        hm_pass pass = {.draws = true, .key = hm_key_at(key, sweep), .heat = heat, .repeats = sweep + 1 < sweeps};
        pass.known_fields = sweep == 0 ? fields : NULL;
        hm_batch_update(batch, HM_SUMMED, &pass);
        pass.known_fields = NULL;
        hm_batch_update(batch, HM_KEPT, &pass);
    }
}

static float beta_of(const hm_ladder *ladder, int64_t row, bool of_partner) {
    const int rung = ladder->rung_of[ladder->held.first + row];
    return ladder->betas[of_partner ? hm_ladder_partner(ladder, rung) : rung];
}

static void set_betas(hm_tempering *self, bool of_partners) {
    for (int64_t r = 0; r < self->ladder->held.count; r++) self->values[r] = beta_of(self->ladder, r, of_partners);
    hm_buffer_write(&self->betas, (hm_range){0, 1}, self->values);
}

/* With some layers summed out, which gets more swaps taken than the joint energy does:
 *   log f(v) = base(v) + beta * gaps(v) + A(beta)
 * The fields do not depend on beta, so one product with the weights serves both rungs and the next sweep. */
static void find_gains(hm_tempering *self, const hm_base *base, const hm_heat *heat, bool repeats) {
    hm_ladder *ladder = self->ladder;
    hm_batch *replicas = &ladder->replicas;
    const int64_t rows = ladder->held.count;
    memset(self->own_gaps, 0, (size_t)rows * sizeof *self->own_gaps);
    hm_add_gap_from_base(replicas, base, 1, self->totals);
    hm_totals_drain(self->totals, rows, self->own_gaps);
    for (int64_t r = 0; r < rows; r++)
        ladder->gains[r] = ((double)beta_of(ladder, r, true) - beta_of(ladder, r, false)) * self->own_gaps[r];

    hm_batch_update(replicas, HM_SUMMED, &(hm_pass){.heat = heat, .fields = self->fields, .repeats = repeats});
    for (int of_partners = 0; of_partners < 2; of_partners++) {
        set_betas(self, of_partners);
        const hm_tally tally = {self->totals, HM_NORMALISER, of_partners ? 1 : -1};
        hm_batch_update(replicas, HM_SUMMED, &(hm_pass){.heat = heat, .known_fields = self->fields, .tally = tally});
    }
    hm_totals_drain(self->totals, rows, ladder->gains);
}

void hm_tempering_step(hm_tempering *tempering, const hm_base *base, int64_t sweeps, hm_key key) {
    const hm_heat heat = {.base = base->terms, .betas = &tempering->betas};
    find_gains(tempering, base, &heat, sweeps > 1);
    hm_ladder_swap(tempering->ladder, hm_key_at(key, -1));
    set_betas(tempering, false);
    hm_heated_sweeps(&tempering->ladder->replicas, &heat, tempering->fields, sweeps, key);
}

/* Each beta goes half of the way to where all distances would be equal, if each grows evenly with beta. */
void hm_tempering_adapt(hm_tempering *tempering) {
    hm_ladder *ladder = tempering->ladder;
    const double *distances = hm_ladder_measure(ladder, ROUNDS_BETWEEN_MOVES);
    if (!distances) return;
    const int pairs = ladder->rungs - 1;
    float *old = memcpy(tempering->values, ladder->betas, (size_t)ladder->rungs * sizeof *old);
    double total = 0, passed = 0;
    for (int pair = 0; pair < pairs; pair++) total += distances[pair];
    for (int rung = 1, pair = 0; rung < pairs; rung++) {
        const double target = total * rung / pairs;
        while (passed + distances[pair] < target) passed += distances[pair++];
        const double even = old[pair] + (target - passed) / distances[pair] * ((double)old[pair + 1] - old[pair]);
        ladder->betas[rung] = (float)((old[rung] + even) / 2);
    }
}
