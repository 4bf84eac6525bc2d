#include "run/length_limits.h"

#include <inttypes.h>
#include <math.h>

#include "learn/trainer.h"

/* Each word adds up to HM_ONE to an int32. */
enum { MOST_WORDS = INT32_MAX / HM_ONE };

hm_status hm_check_lengths(const hm_model *model, const hm_dataset *data, hm_error *error) {
    const int counted = hm_model_layer_with_lengths(model);
    if (counted < 0 || !data->rows || !data->matrices[counted]) return HM_OK;
    return hm_dataset_lengths(data, counted, NULL, NULL, error);
}

typedef struct {
    int64_t *tally, rows;
    int64_t draws; /* of one row in an epoch, at most */
} corpus;

static int64_t most_draws(const hm_dataset *train) {
    if (!train->weights_before) return 1;
    double heaviest = 0;
    for (int64_t r = 0; r < train->rows; r++)
        heaviest = fmax(heaviest, train->weights_before[r + 1] - train->weights_before[r]);
    return (int64_t)(heaviest / train->weights_before[train->rows] * (double)train->rows) + 1;
}

/* In `count` consecutive draws, which may reach into one more epoch than they fill. */
static int64_t most_words(const corpus *train, int64_t count) {
    const int64_t repeats = hm_min(count, (hm_divide_up(count - 1, train->rows) + 1) * train->draws);
    int64_t words = 0;
    for (int64_t length = HM_LONGEST_ROW; length > 0; length--) {
        const int64_t taken = hm_min(count, train->tally[length] * repeats);
        words += taken * length;
        count -= taken;
    }
    return words;
}

static hm_status check_stage(const hm_job_stage *stage, const hm_layer *layer, const corpus *train, hm_error *error) {
    const int64_t asked = hm_max(hm_stage_batch(stage, train->rows), stage->sampler.chains);
    int64_t fitting = 0;
    for (int64_t step = MOST_WORDS; step > 1;) {
        step = hm_divide_up(step, 2);
        if (most_words(train, fitting + step) <= MOST_WORDS) fitting += step;
    }
    if (asked <= fitting) return HM_OK;
    return hm_fail(error, HM_BAD_INPUT,
                   "%s: %" PRId64 " of the longest rows of \"%s\" hold %" PRId64 " words, and an update has room for "
                   "%d; make the batch and the chains at most %" PRId64 ", or add `log_counts` to `preprocess`",
                   stage->place, asked, layer->name, most_words(train, asked), MOST_WORDS, fitting);
}

static hm_status check_scouts(const hm_model *model, const hm_job_stage *stage, hm_error *error) {
    if (stage->sampler.scouts <= 0 || (hm_scouts_suit(model) && stage->dropout == 0)) return HM_OK;
    return hm_fail(error, HM_BAD_INPUT,
                   "%s: scouts need a replicated_softmax input under one discrete hidden layer, and no dropout",
                   stage->place);
}

hm_status hm_check_words(const hm_model *model, const hm_dataset *train, const hm_job *job, hm_error *error) {
    for (int i = 0; i < job->stage_count; i++) HM_TRY(check_scouts(model, &job->stages[i], error));
    const int counted = hm_model_layer_with_lengths(model);
    if (counted < 0 || !model->knows_data) return HM_OK;
    hm_arena scratch = {0};
    int64_t *tally = HM_NEW(&scratch, int64_t, HM_LONGEST_ROW + 1), missing = train->rows;
    hm_status status = tally ? hm_dataset_lengths(train, counted, NULL, tally, error) : hm_out_of_memory(error);
    if (status == HM_OK) {
        for (int length = 0; length <= HM_LONGEST_ROW; length++) missing -= tally[length];
        tally[hm_layer_median_length(&model->layers[counted])] += missing;
    }
    const corpus rows = {tally, train->rows, most_draws(train)};
    for (int i = 0; status == HM_OK && i < job->stage_count; i++)
        status = check_stage(&job->stages[i], &model->layers[counted], &rows, error);
    hm_arena_free(&scratch);
    return status;
}
