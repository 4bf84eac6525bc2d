#include <string.h>

#include "evaluate/couplings.h"
#include "run/coding.h"
#include "run/output.h"
#include "run/splits.h"

static const char *const COLUMNS[] = {"i", "j", "score", "norm"};

typedef struct {
    hm_producer producer;
    hm_couplings couplings;
} coupling_table;

static hm_status produce_scores(hm_producer *producer, hm_range rows, void *values, hm_error *error) {
    (void)error;
    const hm_couplings *couplings = &((coupling_table *)producer)->couplings;
    double(*out)[HM_COUNT(COLUMNS)] = values;
    for (int64_t r = 0; r < rows.count; r++) {
        const hm_site_pair pair = hm_pair_at(couplings->sites, rows.first + r);
        const double norm = couplings->norms[rows.first + r];
        out[r][0] = (double)(pair.first + 1);
        out[r][1] = (double)(pair.second + 1);
        out[r][2] = norm - hm_couplings_average_product(couplings, pair);
        out[r][3] = norm;
    }
    return HM_OK;
}

static hm_status produce_blocks(hm_producer *producer, hm_range rows, void *values, hm_error *error) {
    (void)error;
    const hm_couplings *couplings = &((coupling_table *)producer)->couplings;
    for (int64_t r = 0; r < rows.count; r++)
        hm_couplings_block(couplings, hm_pair_at(couplings->sites, rows.first + r),
                           (double *)values + r * couplings->states * couplings->states);
    return HM_OK;
}

static hm_status write_couplings(const hm_context *context, hm_saved *saved, const hm_couplings_options *options,
                                 const char *output, hm_error *error) {
    int index = 0;
    HM_TRY(hm_find_input_of_sites(&saved->model, options->layer, &index, error));
    const bool has_hidden = hm_model_side_size(&saved->model, HM_HIDDEN) > 0;
    if (saved->job.layer_count > 1 || !hm_model_has_free_energy(&saved->model))
        return hm_fail(error, HM_BAD_INPUT,
                       "couplings need a model of at most one hidden layer, which is not lateral; `mutants` takes any");
    if (has_hidden) HM_TRY(hm_saved_needs_inputs(saved, error));
    const hm_layer *layer = &saved->model.layers[index];
    const int64_t pairs = hm_pair_count(hm_layer_sites(layer));
    if (pairs < 1 || pairs > HM_MAX_ROWS)
        return hm_fail(error, HM_BAD_INPUT, "couplings need 2 to 65536 sites, but \"%s\" has %d", layer->name,
                       (int)hm_layer_sites(layer));
    const hm_result scores = {"couplings", COLUMNS, HM_FLOAT64, .shape = hm_matrix_shape(pairs, HM_COUNT(COLUMNS))};
    const hm_result blocks = {"couplings", NULL, HM_FLOAT64, .shape = {3, {pairs, layer->states, layer->states}}};
    coupling_table self = {
        .producer = {"couplings", options->full ? blocks : scores, options->full ? produce_blocks : produce_scores}};
    HM_TRY(hm_check_output(context, saved, output, &self.producer.result, error));
    if (context->rehearses) return HM_OK;
    if (has_hidden && strcmp(saved->data_name, hm_split_names[HM_TRAIN]) == 0 && saved->inputs.splits[HM_TRAIN].rows) {
        HM_TRY(hm_inputs_reweigh(&saved->inputs, error));
        saved->data = saved->inputs.splits[HM_TRAIN];
    }
    HM_TRY(hm_couplings_find(&saved->arena, &context->cluster, &saved->model, index, &saved->data,
                             hm_key_new(saved->job.seed, HM_FOR_FILLING), &self.couplings, error));
    return hm_write_output(context, saved, output, &self.producer, error);
}

hm_status hm_write_couplings(hm_context *context, const hm_query *query, const hm_couplings_options *options,
                             const char *output, hm_error *error) {
    hm_query asked = *query;
    if (!asked.data.count && !asked.split) asked.split = hm_split_names[HM_TRAIN];
    hm_saved saved = {0};
    hm_status status = hm_saved_open(context, &asked, false, &saved, error);
    if (status == HM_OK) status = write_couplings(context, &saved, options, output, error);
    hm_saved_close(&saved);
    return status;
}
