#include "evaluate/counts.h"

#include <inttypes.h>
#include <math.h>

#include "evaluate/each_length.h"
#include "evaluate/exact.h"
#include "evaluate/length_annealing.h"
#include "evaluate/scorer.h"

static hm_status sum_exactly(hm_arena *arena, const hm_cluster *cluster, hm_supervisor *supervisor,
                             hm_count_likelihood *self, hm_error *error) {
    double *values = HM_NEW(arena, double, self->lengths.count);
    HM_TRY(hm_cluster_agree(cluster, hm_arena_check(arena, error), error));
    HM_TRY(hm_exact_log_z_by_length(cluster, hm_model_machine(self->model), &self->lengths, supervisor, values, error));
    for (int64_t i = 0; i < self->lengths.count; i++)
        self->estimates[i] = (hm_estimate){.value = values[i], .low = values[i], .high = values[i]};
    return HM_OK;
}

static hm_status anneal(hm_arena *arena, const hm_cluster *cluster, hm_supervisor *supervisor,
                        const double *log_weights, hm_count_likelihood *self, hm_error *error) {
    hm_flip_model flips;
    HM_TRY(hm_cluster_agree(cluster, hm_flip_model_of(arena, self->model, &flips, error), error));
    if (flips.units)
        return hm_anneal_length(cluster, self->model, &flips, self->data, &self->lengths, self->ais, supervisor,
                                self->estimates, error);
    return hm_anneal_each_length(arena, cluster, hm_model_machine(self->model), self->data, log_weights, &self->lengths,
                                 self->ais, supervisor, self->estimates, error);
}

/* The lengths' errors may all have one sign, so the ends of their intervals are averaged too. */
static void summarise(hm_arena *arena, hm_count_likelihood *self) {
    const hm_lengths *lengths = &self->lengths;
    hm_estimate all = self->estimates[0];
    int64_t doubtful = 0, first_doubtful = 0;
    all.value = all.low = all.high = all.reverse = 0;
    for (int64_t i = 0; i < lengths->count; i++) {
        const hm_estimate *each = &self->estimates[i];
        const double share = lengths->shares[i];
        all.value += share * each->value;
        all.low += share * each->low;
        all.high += share * each->high;
        all.reverse += share * each->reverse;
        all.steps = hm_max(all.steps, each->steps);
        all.effective_chains = fmin(all.effective_chains, each->effective_chains);
        all.reverse_effective_chains = fmin(all.reverse_effective_chains, each->reverse_effective_chains);
        all.unexplained = fmax(all.unexplained, each->unexplained);
        all.misses_a_mode |= each->misses_a_mode;
        if (each->doubt && !doubtful++) first_doubtful = i;
        self->mean_length += share * lengths->values[i];
        self->words += lengths->rows[i] * lengths->values[i];
    }
    if (doubtful)
        all.doubt =
            hm_format(arena, "%s, at %" PRId64 " of %" PRId64 " lengths, from %d words",
                      self->estimates[first_doubtful].doubt, doubtful, lengths->count, lengths->values[first_doubtful]);
    self->log_z = all;
}

hm_status hm_evaluate_counts(hm_arena *arena, const hm_cluster *cluster, hm_supervisor *supervisor,
                             hm_count_likelihood *self, hm_error *error) {
    const int64_t rows = self->data ? self->data->rows : 0;
    double *values = NULL;
    if (rows) HM_TRY(hm_log_weights_of_rows(arena, cluster, self->model, self->data, self->data_seed, &values, error));
    HM_TRY(
        hm_cluster_agree(cluster, hm_lengths_of(arena, self->model, self->data, values, &self->lengths, error), error));
    self->estimates = HM_NEW(arena, hm_estimate, self->lengths.count);
    HM_TRY(hm_cluster_agree(cluster, hm_arena_check(arena, error), error));
    HM_TRY(self->exact ? sum_exactly(arena, cluster, supervisor, self, error)
                       : anneal(arena, cluster, supervisor, values, self, error));
    for (int64_t r = 0; r < rows; r++)
        if (self->lengths.places[r] >= 0) values[r] -= self->estimates[self->lengths.places[r]].value;
    if (rows) HM_TRY(hm_cluster_agree(cluster, hm_average_rows(self->data, values, &self->weight, error), error));
    summarise(arena, self);
    const double likelihood = self->weight.value;
    self->perplexity =
        self->model->layers[1].side == HM_HIDDEN && self->words ? exp(-likelihood / self->mean_length) : NAN;
    self->weight.value = likelihood + self->log_z.value;
    return hm_cluster_agree(cluster, hm_arena_check(arena, error), error);
}
