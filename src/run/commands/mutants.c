#include <inttypes.h>

#include "evaluate/mutants.h"
#include "run/coding.h"
#include "run/layer_result.h"
#include "run/output.h"

static const char *const COLUMNS[] = {"site", "from", "to", "log_probability_change"};

typedef struct {
    hm_producer producer;
    hm_mutator mutator;
} scan;

static hm_status produce(hm_producer *producer, hm_range rows, void *values, hm_error *error) {
    hm_mutant mutants[HM_SLAB_ROWS];
    float(*out)[HM_COUNT(COLUMNS)] = values;
    HM_TRY(hm_mutator_run(&((scan *)producer)->mutator, rows, mutants, error));
    for (int64_t r = 0; r < rows.count; r++) {
        out[r][0] = (float)(mutants[r].site + 1);
        out[r][1] = (float)mutants[r].from;
        out[r][2] = (float)mutants[r].to;
        out[r][3] = (float)mutants[r].change;
    }
    return HM_OK;
}

/* Each line must say which row it is a mutant of. */
static hm_strings ids_or_numbers(hm_arena *arena, const hm_dataset *data) {
    const hm_strings ids = hm_ids_of_rows(arena, data);
    if (ids.count) return ids;
    const char **numbers = HM_NEW(arena, const char *, data->rows);
    for (int64_t row = 0; numbers && row < data->rows; row++) numbers[row] = hm_format(arena, "%" PRId64, row);
    return (hm_strings){numbers, (int)data->rows};
}

static hm_status score_mutants(const hm_context *context, hm_saved *saved, const char *name, const char *output,
                               hm_error *error) {
    hm_arena *arena = &saved->arena;
    const hm_dataset *data = &saved->data;
    int index = 0;
    HM_TRY(hm_find_input_of_sites(&saved->model, name, &index, error));
    HM_TRY(hm_saved_needs_inputs(saved, error));
    HM_TRY(hm_model_needs_energy(&saved->model, "a mutant's score", error));
    HM_TRY(hm_check_likelihood_exists(&saved->model, data, error));
    if (hm_saved_has_gaps(saved, HM_VISIBLE))
        return hm_fail(error, HM_BAD_INPUT, "%s: a row lacks a value, so it has no probability; give whole rows",
                       saved->data_name);
    const hm_layer *layer = &saved->model.layers[index];
    const int64_t count = data->rows * hm_mutants_of_a_row(layer);
    if (count > HM_MAX_ROWS)
        return hm_fail(error, HM_BAD_INPUT,
                       "%s: its %" PRId64 " mutants are past the limit of 2^31 - 1; give fewer rows", saved->data_name,
                       count);
    scan self = {
        {"mutants",
         {"mutants", COLUMNS, HM_FLOAT32, hm_matrix_shape(count, HM_COUNT(COLUMNS)), .ids = ids_or_numbers(arena, data),
          .words = hm_words_of_states(arena, layer), .word_columns = {1, 2}},
         produce},
        hm_mutator_new(arena, &saved->model, data, index, saved->job.data_seed)};
    HM_TRY(hm_agree(context, hm_arena_check(arena, error), error));
    if (!hm_model_has_free_energy(&saved->model)) hm_note(context, "the changes are those of a lower bound");
    if (context->rehearses) return hm_check_output(context, saved, output, &self.producer.result, error);
    return hm_write_output(context, saved, output, &self.producer, error);
}

hm_status hm_score_mutants(hm_context *context, const hm_query *query, const char *layer, const char *output,
                           hm_error *error) {
    hm_saved saved = {0};
    hm_status status = hm_saved_open(context, query, false, &saved, error);
    if (status == HM_OK) status = score_mutants(context, &saved, layer, output, error);
    hm_saved_close(&saved);
    return status;
}
