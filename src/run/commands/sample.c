#include <inttypes.h>
#include <math.h>

#include "evaluate/quadratic.h"
#include "infer/conditional.h"
#include "infer/directed.h"
#include "infer/sampling.h"
#include "run/layer_result.h"
#include "run/output.h"

enum { DEFAULT_COUNT = 100, MOST_SWEEPS = 100000000 };
static const double LOW_SWAP_RATE = 0.3;

typedef struct {
    hm_producer producer;
    hm_batch batch;
    hm_key key;
    int layer;
    bool means;
    hm_layer_result result;
    float *row;       /* scratch */
    hm_loader loader; /* for conditioned samples */
    hm_side given;
    int64_t per_row;
    hm_base base;           /* for free ones */
    hm_tempering tempering; /* without a ladder, unless they are tempered */
    hm_cluster alone;
    int64_t sweeps;
} sampling;

static hm_status fail_for_running_away(hm_error *error) {
    return hm_fail(error, HM_FAILED,
                   "the chains ran away to values that are huge or not finite: the model's weights are too large for "
                   "its real units");
}

static hm_status read_samples(sampling *self, float *values, hm_error *error) {
    if (hm_has_run_away(&self->batch, self->row)) return fail_for_running_away(error);
    const hm_place_in_batch place = hm_batch_find(&self->batch, self->layer);
    const hm_batch_layer *layer = &place.batch->layers[place.index];
    hm_layer_result_read(&self->result, self->means ? &layer->mean : &layer->state, self->batch.rows.count, values);
    return HM_OK;
}

static hm_status produce_free(hm_producer *producer, hm_range rows, void *values, hm_error *error) {
    sampling *self = (sampling *)producer;
    hm_batch_move(&self->batch, rows);
    if (self->tempering.ladder)
        hm_sample_tempered(&self->batch, &self->tempering, &self->base, self->sweeps, hm_key_at(self->key, 0));
    else
        hm_sample_freely(&self->batch, &self->base, self->sweeps, hm_key_at(self->key, 0));
    if (self->batch.model->source) hm_belief_generate(&self->batch, self->layer, hm_key_at(self->key, 3));
    return read_samples(self, values, error);
}

static hm_status produce_conditioned(hm_producer *producer, hm_range rows, void *values, hm_error *error) {
    sampling *self = (sampling *)producer;
    hm_batch_move(&self->batch, rows);
    for (int64_t r = 0; r < rows.count; r++) self->loader.rows[r] = (rows.first + r) / self->per_row;
    HM_TRY(hm_loader_fetch(&self->loader, rows.count, error));
    hm_batch_load(&self->batch, &self->loader, hm_key_at(self->key, 0));
    hm_conditional_draw(&self->batch, self->given, self->layer, self->sweeps, hm_key_at(self->key, 1));
    return read_samples(self, values, error);
}

static void choose_tempered_sweeps(const hm_context *context, sampling *self) {
    const hm_travel travel =
        hm_measure_travel(&self->batch, &self->tempering, &self->base, self->sweeps, hm_key_at(self->key, 2));
    self->sweeps = travel.sweeps;
    hm_note(context,
            "each sample takes %" PRId64 " sweeps; in the last half %d trial ladders made %" PRId64
            " round trips, and their lowest swap rate was %.2f",
            travel.sweeps, HM_TRIAL_LADDERS, travel.round_trips, travel.least_swap_rate);
    if (!travel.mixed)
        hm_note(context,
                "warning: the ladders have not mixed: only %.0f%% of the replicas made a round trip, so some kinds of "
                "sample may be too common or too rare; more %s may help",
                floor(100 * travel.travelled), travel.least_swap_rate < LOW_SWAP_RATE ? "--temperatures" : "--sweeps");
}

static hm_status choose_sweeps(const hm_context *context, hm_saved *saved, sampling *self, hm_error *error) {
    hm_mixing mixing;
    HM_TRY(hm_base_fit(&saved->arena, self->batch.model, NULL, hm_key_at(self->key, 1), &self->base, error));
    if (self->tempering.ladder) {
        choose_tempered_sweeps(context, self);
        return HM_OK;
    }
    HM_TRY(hm_measure_mixing(self->batch.model, &self->base, self->sweeps, hm_key_at(self->key, 2), &mixing, error));
    if (isnan(mixing.memory)) return fail_for_running_away(error);
    if (mixing.mixed && !self->sweeps)
        hm_note(context, "each sample takes %" PRId64 " sweeps, in which trial chains forgot where they were",
                mixing.sweeps);
    self->sweeps = mixing.sweeps;
    if (!mixing.mixed)
        hm_note(context,
                "warning: chains have not mixed in %" PRId64 " sweeps: they kept %.0f%% of their state through the "
                "last half, so some kinds of sample may be too common or too rare; more --sweeps may help, or "
                "tempering with --temperatures 16",
                mixing.sweeps, 100 * mixing.memory);
    return HM_OK;
}

static hm_status prepare_tempering(hm_saved *saved, int64_t rungs, int64_t count, sampling *self, hm_error *error) {
    if (saved->data.rows) return hm_fail(error, HM_BAD_INPUT, "--temperatures is for free samples, not for given rows");
    if (rungs < 2 || rungs > HM_MOST_RUNGS)
        return hm_fail(error, HM_BAD_INPUT, "--temperatures is from 2 to %d", HM_MOST_RUNGS);
    if (count > HM_MAX_ROWS / rungs)
        return hm_fail(error, HM_BAD_INPUT, "samples times temperatures is at most %" PRId64, HM_MAX_ROWS);
    HM_TRY(hm_model_needs_energy(&saved->model, "tempering", error));
    self->alone = hm_cluster_alone();
    hm_ladder *ladder = hm_ladder_new(&saved->arena, &self->alone, hm_model_machine(&saved->model), HM_FOR_RESULTS,
                                      hm_max(HM_TRIAL_LADDERS, hm_min(count, HM_SLAB_ROWS)), (int)rungs);
    if (ladder) self->tempering = hm_tempering_new(&saved->arena, ladder);
    return HM_OK;
}

static hm_status sample(const hm_context *context, hm_saved *saved, const hm_sample_options *options,
                        const char *output, hm_error *error) {
    const hm_dataset *data = saved->data.rows ? &saved->data : NULL;
    const int64_t count = options->count ? options->count : data ? 1 : DEFAULT_COUNT, rows = data ? data->rows : 1;
    if (count < 0 || count > HM_MAX_ROWS / rows)
        return hm_fail(error, HM_BAD_INPUT, "a file holds 1 to %" PRId64 " samples", HM_MAX_ROWS);
    if (options->sweeps < 0 || options->sweeps > MOST_SWEEPS)
        return hm_fail(error, HM_BAD_INPUT, "--sweeps is from 1 to %d", MOST_SWEEPS);
    sampling self = {.key = hm_key_new(options->seed ? *options->seed : saved->job.seed, HM_FOR_SAMPLING),
                     .means = options->means,
                     .given = HM_HIDDEN,
                     .per_row = count,
                     .sweeps = options->sweeps};
    if (options->temperatures) HM_TRY(prepare_tempering(saved, options->temperatures, count, &self, error));
    if (data) HM_TRY(hm_saved_given_side(saved, &self.given, error));
    if (data && options->sweeps && hm_saved_is_exact_given(saved, self.given))
        return hm_fail(error, HM_BAD_INPUT, "a sample given whole rows is exact, and takes no --sweeps");
    if (data && !self.sweeps) self.sweeps = HM_SETTLING_SWEEPS + HM_AVERAGED_SWEEPS;
    HM_TRY(hm_saved_target(saved, options->layer, hm_other_side(self.given), &self.layer, error));
    const hm_layer *layer = &saved->model.layers[self.layer];
    const bool counts_words = hm_is_file_of_words(output) && !options->means && layer->units->form != HM_REALS;
    self.result = hm_layer_result_new(&saved->arena, layer, data, count * rows, HM_SLAB_ROWS,
                                      layer->units->are_grouped ? !options->means : !counts_words);
    self.result.result.counts_columns = counts_words && self.result.result.columns && !layer->units->are_grouped;
    self.producer = (hm_producer){"sample", self.result.result, data ? produce_conditioned : produce_free};
    self.batch = hm_batch_new(&saved->arena, hm_model_given(&saved->model, data), data, HM_FOR_RESULTS,
                              (hm_range){0, HM_SLAB_ROWS});
    self.row = HM_NEW(&saved->arena, float, hm_model_widest_layer(&saved->model));
    if (data) self.loader = hm_loader_new(&saved->arena, data, HM_SLAB_ROWS);
    HM_TRY(hm_agree(context, hm_arena_check(&saved->arena, error), error));
    HM_TRY(hm_check_output(context, saved, output, &self.producer.result, error));
    if (!data && hm_model_needs_energy(self.batch.model, "", &(hm_error){0}) == HM_OK)
        HM_TRY(hm_on_root(context, hm_integrate_quadratic(self.batch.model, &(double){0}, error), error));
    if (context->rehearses) return HM_OK;
    if (!data) HM_TRY(hm_agree(context, choose_sweeps(context, saved, &self, error), error));
    return hm_write_output(context, saved, output, &self.producer, error);
}

hm_status hm_sample(hm_context *context, const hm_query *query, const hm_sample_options *options, const char *output,
                    hm_error *error) {
    hm_saved saved = {0};
    hm_status status = hm_saved_open(context, query, false, &saved, error);
    if (status == HM_OK) status = sample(context, &saved, options, output, error);
    hm_saved_close(&saved);
    return status;
}
