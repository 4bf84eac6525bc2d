/* Maximum likelihood. The gradient is the statistics of the data less those of the model's own chains. */
#include <math.h>

#include "learn/schedule.h"
#include "learn/trainer.h"

/* Unlike the persistent chains, those that fill in what a row lacks start afresh in each update. */
enum { FEWEST_FILLING_SWEEPS = 5 };

static void gather(hm_trainer *trainer) {
    const int64_t sweeps = llround(hm_schedule_at(&trainer->stage->sampler.sweeps, trainer->update, trainer->updates));
    hm_sampler *sampler = &trainer->sampler;
    sampler->rate = hm_schedule_at(&trainer->stage->optimizer.rate, trainer->update, trainer->updates);
    if (trainer->stage->dropout > 0) {
        const hm_key masks = hm_key_at(hm_trainer_key(trainer, HM_FOR_DROPPING), trainer->update);
        hm_batch_drop(&trainer->rows, (float)trainer->stage->dropout, masks);
        hm_batch_drop(&sampler->chains, (float)trainer->stage->dropout, masks);
    }
    hm_batch_fill_gaps(&trainer->rows, hm_max(FEWEST_FILLING_SWEEPS, sweeps),
                       hm_key_at(hm_trainer_key(trainer, HM_FOR_FILLING), trainer->update));
    const hm_key key = hm_key_at(hm_trainer_key(trainer, HM_FOR_TRAINING), trainer->update);
    hm_infer_hidden(
        &trainer->rows, trainer->mean_field,
        &(hm_pass){.draws = !hm_sampler_persists(sampler->type), .means = true, .key = hm_key_at(key, sweeps)});
    sampler->type->advance(sampler, &trainer->rows, sweeps, key);
    if (trainer->mirror) hm_mirror_jump(trainer->mirror, hm_key_at(key, -3));
    hm_statistics_gather(trainer->statistics);
}

const hm_objective hm_objective_likelihood = {.name = "likelihood", .gather = gather};
