#include <inttypes.h>

#include "evaluate/exact.h"
#include "run/evaluation.h"
#include "run/layer_result.h"
#include "run/output.h"

static const double LARGEST_LOG_PROBABILITY = 1; /* 0, with room for the error of a converged log Z */
static const char *const COLUMNS[] = {"free_energy", "log_probability"};

typedef struct {
    hm_producer producer;
    hm_scorer scorer;
    bool discrete;
    hm_lengths lengths; /* without `places` unless the model is of counts */
    double *log_z;      /* by length, less the log Jacobian of preprocessing; NaN if there is no log-probability */
} scoring;

static hm_status produce(hm_producer *producer, hm_range rows, void *values, hm_error *error) {
    scoring *self = (scoring *)producer;
    double log_weights[HM_SLAB_ROWS], (*out)[HM_COUNT(COLUMNS)] = values;
    HM_TRY(hm_scorer_run(&self->scorer, rows, log_weights, error));
    for (int64_t r = 0; r < rows.count; r++) {
        out[r][0] = -log_weights[r];
        const int32_t place = self->lengths.places ? self->lengths.places[rows.first + r] : 0;
        out[r][1] = place < 0 ? NAN : log_weights[r] - self->log_z[place];
        if (self->discrete && out[r][1] > LARGEST_LOG_PROBABILITY)
            return hm_fail(error, HM_FAILED, "row %" PRId64 " %s", rows.first + r,
                           "would have a probability above 1, so the estimate of log Z is too low; "
                           "run `harmonium evaluate` on these rows");
    }
    return HM_OK;
}

static hm_status prepare(hm_saved *saved, scoring *self, hm_error *error) {
    if (hm_model_layer_with_lengths(hm_model_machine(&saved->model)) >= 0)
        HM_TRY(hm_lengths_of(&saved->arena, &saved->model, &saved->data, NULL, &self->lengths, error));
    self->log_z = HM_NEW(&saved->arena, double, self->lengths.count);
    HM_TRY(hm_arena_check(&saved->arena, error));
    for (int64_t i = 0; i < self->lengths.count; i++) self->log_z[i] = NAN;
    return HM_OK;
}

static hm_status find_log_z(const hm_context *context, const hm_saved *saved, scoring *self, hm_error *error) {
    if (hm_dataset_layer_of_probabilities(&saved->data) >= 0) {
        hm_note(context, "log_probability is NaN: values between 0 and 1 have a free energy but no probability");
        return HM_OK;
    }
    const hm_cluster *cluster = &context->cluster;
    const hm_lengths *lengths = self->lengths.places ? &self->lengths : NULL;
    const hm_model *machine = hm_model_machine(&saved->model);
    double *log_z = self->log_z;
    if (hm_exact_log2_cost(machine) <= HM_EXACT_INSTANT)
        return lengths ? hm_exact_log_z_by_length(cluster, machine, lengths, NULL, log_z, error)
                       : hm_exact_log_z(cluster, machine, NULL, log_z, error);
    HM_TRY(hm_on_root(context, hm_known_log_z(saved->folder.evaluations, &saved->model, lengths, log_z, error), error));
    hm_cluster_broadcast(cluster, log_z, (size_t)self->lengths.count * sizeof *log_z);
    int64_t rows_without = 0;
    for (int64_t i = 0; lengths && i < lengths->count; i++) rows_without += isnan(log_z[i]) ? lengths->rows[i] : 0;
    if (rows_without)
        hm_note(context,
                "log_probability is NaN in %" PRId64 " rows, until `harmonium evaluate` on these rows has found an "
                "exact or converged log Z for their lengths",
                rows_without);
    if (!lengths && isnan(*log_z))
        hm_note(context, "log_probability is NaN until `harmonium evaluate` has found an exact or converged log Z");
    return HM_OK;
}

static hm_status score(const hm_context *context, hm_saved *saved, bool preprocessed, const char *output,
                       hm_error *error) {
    HM_TRY(hm_saved_needs_inputs(saved, error));
    HM_TRY(hm_model_needs_energy(&saved->model, "a score", error));
    const hm_result result = {"score", COLUMNS, HM_FLOAT64, hm_matrix_shape(saved->data.rows, HM_COUNT(COLUMNS)),
                              .ids = hm_ids_of_rows(&saved->arena, &saved->data)};
    scoring self = {{"score", result, produce},
                    hm_scorer_new(&saved->arena, &saved->model, &saved->data, saved->job.data_seed),
                    !hm_model_is_continuous(&saved->model, HM_VISIBLE),
                    .lengths.count = 1};
    HM_TRY(hm_agree(context, prepare(saved, &self, error), error));
    HM_TRY(hm_check_output(context, saved, output, &result, error));
    if (context->rehearses) return HM_OK;
    HM_TRY(find_log_z(context, saved, &self, error));
    const double jacobian = preprocessed ? 0 : hm_model_log_jacobian(&saved->model);
    if (isnan(jacobian)) hm_note(context, "log_probability is a density of the preprocessed values");
    for (int64_t i = 0; !isnan(jacobian) && i < self.lengths.count; i++) self.log_z[i] -= jacobian;
    if (!hm_model_has_free_energy(&saved->model))
        hm_note(context, "these are bounds: the free energy may be lower, and log_probability higher");
    if (hm_saved_has_gaps(saved, HM_VISIBLE)) hm_note(context, "rows that lack a value get NaN");
    return hm_write_output(context, saved, output, &self.producer, error);
}

hm_status hm_score(hm_context *context, const hm_query *query, const char *output, hm_error *error) {
    hm_saved saved = {0};
    hm_status status = hm_saved_open(context, query, false, &saved, error);
    if (status == HM_OK) status = score(context, &saved, query->preprocessed, output, error);
    hm_saved_close(&saved);
    return status;
}
