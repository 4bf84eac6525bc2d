#include "evaluate/mutants.h"

#include "infer/directed.h"

hm_mutator hm_mutator_new(hm_arena *arena, const hm_model *model, const hm_dataset *data, int layer,
                          int64_t data_seed) {
    return (hm_mutator){hm_scorer_new(arena, model, data, data_seed), &model->layers[layer], layer,
                        HM_NEW(arena, float, model->layers[layer].size)};
}

/* `number` counts the mutants of this row. */
static hm_mutant mutate(hm_mutator *self, int64_t row, int64_t number) {
    const hm_place_in_batch place = hm_batch_find(&self->scorer.batch, self->layer);
    const int64_t states = self->input->states;
    hm_buffer *state = &place.batch->layers[place.index].state;
    hm_mutant mutant = {.site = (int)(number / (states - 1)), .to = (int)(number % (states - 1))};
    float *site = self->row + mutant.site * states;
    hm_buffer_read(state, (hm_range){row, 1}, self->row);
    while (site[mutant.from] == 0) mutant.from++;
    mutant.to += mutant.to >= mutant.from;
    site[mutant.from] = 0;
    site[mutant.to] = 1;
    hm_buffer_write(state, (hm_range){row, 1}, self->row);
    return mutant;
}

hm_status hm_mutator_run(hm_mutator *self, hm_range numbers, hm_mutant *mutants, hm_error *error) {
    hm_scorer *scorer = &self->scorer;
    const int64_t per_row = hm_mutants_of_a_row(self->input);
    double before[HM_SLAB_ROWS], after[HM_SLAB_ROWS];
    hm_batch_move(&scorer->batch, numbers);
    for (int64_t r = 0; r < numbers.count; r++) scorer->loader.rows[r] = (numbers.first + r) / per_row;
    HM_TRY(hm_loader_fetch(&scorer->loader, numbers.count, error));
    hm_batch_load(&scorer->batch, &scorer->loader, scorer->key);
    hm_scorer_weigh(scorer, before);
    for (int64_t r = 0; r < numbers.count; r++) mutants[r] = mutate(self, r, (numbers.first + r) % per_row);
    hm_scorer_weigh(scorer, after);
    for (int64_t r = 0; r < numbers.count; r++) mutants[r].change = after[r] - before[r];
    return HM_OK;
}
