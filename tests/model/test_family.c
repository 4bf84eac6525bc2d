/* Every unit type and every sampler, against enumeration or quadrature. */
#include <math.h>
#include <string.h>

#include "evaluate/ais.h"
#include "evaluate/exact.h"
#include "evaluate/scorer.h"
#include "model/copies.h"
#include "support/family.h"
#include "support/training.h"

enum { ROWS = 8, CHAINS = 16384, MOST_PARAMETERS = 64 };

#define BITS                                                                                                           \
    { .units = "bernoulli", .sites = 3 }
static const struct {
    family_layer visible, hidden;
    double spread;
} CASES[] = {
    {BITS, BITS, 1.5},
    {{.units = "spin", .sites = 3}, BITS, 0.8},
    {BITS, {.units = "spin", .sites = 2}, 0.8},
    {{.units = "spin", .sites = 3}, {.units = "spin", .sites = 3}, 0.5},
    {{.units = "binomial", .sites = 2, .states = 5}, BITS, 0.5},
    {BITS, {.units = "binomial", .sites = 2, .states = 4}, 0.6},
    {{.units = "softmax", .sites = 2, .states = 3}, BITS, 1.2},
    {BITS, {.units = "softmax", .sites = 2, .states = 3}, 1.2},
    {{.units = "replicated_softmax", .sites = 1, .states = 4}, BITS, 0.6},
    {{.units = "replicated_softmax", .sites = 1, .states = 3}, {.units = "drelu", .sites = 1}, 0.3},
    {{.units = "gaussian", .sites = 2}, BITS, 0.8},
    {{.units = "gaussian", .sites = 2, .learns_variance = true}, {.units = "spin", .sites = 2}, 0.5},
    {{.units = "relu", .sites = 2, .learns_variance = true}, BITS, 0.8},
    {BITS, {.units = "gaussian", .sites = 2}, 0.8},
    {{.units = "spin", .sites = 3}, {.units = "relu", .sites = 2}, 0.5},
    {{.units = "softmax", .sites = 2, .states = 3}, {.units = "drelu", .sites = 2}, 0.8},
    {{.units = "gaussian", .sites = 1}, {.units = "gaussian", .sites = 2}, 0.5},
    {{.units = "gaussian", .sites = 1}, {.units = "relu", .sites = 2}, 0.5},
    {BITS, {.units = "nrelu", .sites = 3}, 1}, /* last, since it has only conditionals */
};
enum { WITH_ENERGY = HM_COUNT(CASES) - 1 };

static const hm_cluster ALONE = {.size = 1, .node_size = 1, .threads = 1};

static family family_of_case(int index) {
    seed_numbers((unsigned)index);
    return random_family(CASES[index].visible, CASES[index].hidden, CASES[index].spread);
}

static float *values_of(const hm_batch *batch, int layer, const hm_buffer *buffer) {
    float *values = HM_NEW(&arena, float, (buffer->rows * buffer->columns));
    hm_layer_read(&batch->model->layers[layer], buffer, (hm_range){0, buffer->rows}, values);
    return values;
}

/* Their means and mean squares, within 5 standard errors. */
static void assert_draws_match(const hm_batch *batch, int layer, const family_moments *expected) {
    const hm_buffer *state = &batch->layers[layer].state;
    const float *values = values_of(batch, layer, state);
    for (int unit = 0; unit < state->columns; unit++)
        for (int power = 0; power < 2; power++) {
            const double mean = expected->powers[power][unit],
                         variance = expected->powers[power + 1][unit] - mean * mean;
            double sum = 0;
            for (int64_t at = unit; at < state->rows * state->columns; at += state->columns)
                sum += values[at] * (power ? values[at] : 1);
            ck_assert_double_eq_tol(sum / (double)state->rows, mean,
                                    5 * sqrt(fmax(variance, 1e-12) / (double)state->rows));
        }
}

static void assert_conditional(const family *plain, hm_side side) {
    const hm_model *model = model_of_family(plain);
    hm_batch batch = hm_batch_new(&arena, model, NULL, HM_FOR_RESULTS, (hm_range){0, CHAINS});
    double given[MOST_IN_LAYER] = {0}, shown[MOST_IN_LAYER] = {0};
    family_some_values(&plain->layers[!side], given);
    for (int i = 0; i < MOST_IN_LAYER; i++) shown[i] = given[i] / exp(plain->layers[!side].log_variance[i] / 2);
    for (int row = 0; row < CHAINS; row++) copy_row(&batch.layers[!side].state, row, shown, true);
    hm_batch_update(&batch, side,
                    &(hm_pass){.draws = true, .means = true, .unrounded = true, .key = hm_key_new(1, HM_FOR_SAMPLING)});
    const family_moments expected = family_given(plain, side, given);
    const float *means =
        values_of(&batch, (int)side, &batch.layers[side].mean) + (CHAINS - 1) * model->layers[side].size;
    for (int unit = 0; unit < model->layers[side].size; unit++)
        ck_assert_double_eq_tol(means[unit], expected.powers[0][unit], 2e-5);
    assert_draws_match(&batch, (int)side, &expected);
}

START_TEST(conditionals_follow_the_energy) {
    const family plain = family_of_case(_i);
    assert_conditional(&plain, HM_VISIBLE);
    assert_conditional(&plain, HM_HIDDEN);
}
END_TEST

START_TEST(log_z_and_free_energies_follow_the_energy) {
    const family plain = family_of_case(_i);
    const hm_model *model = model_of_family(&plain);
    double rows[ROWS][MOST_IN_LAYER], weights[ROWS], exact = 0;
    for (int r = 0; r < ROWS; r++) family_some_values(plain.layers, rows[r]);
    const hm_dataset data = dataset_of_family(model, rows, ROWS, ROWS);
    hm_scorer scorer = hm_scorer_new(&arena, model, &data, 1);
    assert_ok(hm_scorer_run(&scorer, (hm_range){0, ROWS}, weights, &error));
    for (int r = 0; r < ROWS; r++) ck_assert_double_eq_tol(weights[r], family_log_weight(&plain, rows[r]), 3e-5);

    if (isfinite(hm_exact_log2_cost(model))) {
        assert_ok(hm_exact_log_z(&ALONE, model, NULL, &exact, &error));
        ck_assert_double_eq_tol(exact, family_log_z(&plain), 3e-5);
    }
    hm_estimate estimate;
    assert_ok(hm_ais_log_z(&ALONE, model, _i % 2 ? &data : NULL, -INFINITY, (hm_ais_settings){512, 200, 1}, NULL,
                           &estimate, &error));
    ck_assert_double_eq_tol(estimate.value, family_log_z(&plain), 0.03);
    ck_assert_double_eq_tol(estimate.reverse, family_log_z(&plain), 0.03);
    ck_assert_ptr_null(estimate.doubt);
}
END_TEST

START_TEST(without_weights_annealing_is_exact) {
    seed_numbers((unsigned)_i);
    const family plain = random_family(CASES[_i].visible, CASES[_i].hidden, 0);
    hm_estimate estimate;
    assert_ok(hm_ais_log_z(&ALONE, model_of_family(&plain), NULL, -INFINITY, (hm_ais_settings){2, 3, 1}, NULL,
                           &estimate, &error));
    ck_assert_double_eq_tol(estimate.value, family_log_z(&plain), 3e-5);
}
END_TEST

static double log_likelihood(const family *plain, const double (*rows)[MOST_IN_LAYER]) {
    double sum = 0;
    for (int r = 0; r < ROWS; r++) sum += family_log_weight(plain, rows[r]) / ROWS;
    return sum - family_log_z(plain);
}

static bool tempers(const hm_sampler_type *sampler) { return strncmp(sampler->name, "pt", 2) == 0; }

/* Its YAML. Ladders are few and short, for speed. */
static const char *method_of(const hm_sampler_type *sampler, int rungs) {
    if (!tempers(sampler)) return sampler->name;
    return hm_format(&arena, "%s, chains: %d, temperatures: %d", sampler->name, CHAINS / 4, rungs);
}

/* One update at rate 1. A variance moves at a quarter of the rate. */
static void assert_step_is_gradient(const family *plain, const double (*rows)[MOST_IN_LAYER],
                                    const hm_sampler_type *sampler) {
    hm_model *model = model_of_family(plain);
    const hm_dataset data = dataset_of_family(model, rows, ROWS, CHAINS);
    const char *stage = hm_format(&arena,
                                  "{updates: 1, batch: %d, centering: false, sampler: {method: %s, sweeps: 15}, "
                                  "optimizer: {method: sgd, rate: 1, weight_decay: 0}}",
                                  CHAINS, method_of(sampler, 2));
    train_to_the_end(trainer_for(&ALONE, model, &data, stage));
    family before = *plain, after = family_of_model(plain, model);
    double *old[MOST_PARAMETERS], *new[MOST_PARAMETERS];
    family_parameters(&after, new);
    const double noise =
        (tempers(sampler) ? 0.04 : 0.02) * fmax(1, fmax(plain->layers[0].states, plain->layers[1].states) / 2.0);
    for (int i = 0, count = family_parameters(&before, old); i < count; i++) {
        const bool is_variance =
            old[i] >= before.layers->log_variance && old[i] < before.layers->log_variance + MOST_IN_LAYER;
        const double value = *old[i], step = (*new[i] - value) * (is_variance ? 4 : 1);
        *old[i] = value + 1e-5;
        const double up = log_likelihood(&before, rows);
        *old[i] = value - 1e-5;
        ck_assert_double_eq_tol(step, (up - log_likelihood(&before, rows)) / 2e-5,
                                noise * (1 + !!hm_model_is_continuous(model, HM_VISIBLE)));
        *old[i] = value;
    }
}

START_TEST(each_samplers_step_is_the_gradient) {
    const family plain = family_of_case(_i);
    double rows[ROWS][MOST_IN_LAYER];
    for (int r = 0; r < ROWS; r++) family_some_values(plain.layers, rows[r]);
    for (const hm_sampler_type *const *sampler = hm_sampler_types; *sampler; sampler++)
        assert_step_is_gradient(&plain, rows, *sampler);
}
END_TEST

/* At a rate of 0 the model stands still, and the chains must come to its distribution from one row of data.
 * The stage starts at another model, which is what the lower rungs of a trajectory keep. */
START_TEST(each_samplers_chains_become_stationary) {
    const family plain = family_of_case(_i);
    double row[1][MOST_IN_LAYER], pairs[MOST_IN_LAYER][MOST_IN_LAYER];
    family_some_values(plain.layers, *row);
    const family earlier = random_family(CASES[_i].visible, CASES[_i].hidden, CASES[_i].spread / 2);
    const family_moments expected = family_marginal(&plain, pairs);
    for (const hm_sampler_type *const *sampler = hm_sampler_types; *sampler; sampler++) {
        hm_model *model = model_of_family(&earlier);
        const hm_dataset data = dataset_of_family(model, row, 1, CHAINS / 2);
        const char *stage =
            hm_format(&arena, "{updates: %d, batch: %d, sampler: {method: %s, sweeps: %d}, optimizer: {rate: 0}}",
                      hm_sampler_persists(*sampler) ? 10 : 1, CHAINS / 2, method_of(*sampler, 3),
                      hm_sampler_persists(*sampler) ? 2 : 20);
        hm_trainer *trainer = trainer_for(&ALONE, model, &data, stage);
        hm_model_copy(model, model_of_family(&plain));
        train_to_the_end(trainer);
        assert_draws_match(&trainer->sampler.chains, HM_VISIBLE, &expected);
    }
}
END_TEST

/* Of a replica's state, which is its values over the deviations of whichever model weighs it. */
static double log_weight_of_replica(const family *plain, hm_ladder *ladder, int rung) {
    double values[MOST_IN_LAYER] = {0};
    copy_row(&ladder->replicas.layers[HM_VISIBLE].state, ladder->replica_on[rung], values, false);
    for (int i = 0; i < MOST_IN_LAYER; i++) values[i] *= exp(plain->layers[HM_VISIBLE].log_variance[i] / 2);
    return family_log_weight(plain, values);
}

/* Sweeps of such small models would hide a wrong swap. Below the model is the base, or for ptt an earlier model. */
START_TEST(swaps_are_judged_by_the_energy) {
    const family plain = family_of_case(_i);
    const family below[] = {{.layers = {CASES[_i].visible, CASES[_i].hidden}},
                            random_family(CASES[_i].visible, CASES[_i].hidden, CASES[_i].spread)};
    double row[1][MOST_IN_LAYER], largest = 0;
    family_some_values(plain.layers, *row);
    for (int earlier = 0; earlier < 2; earlier++) {
        hm_model *model = model_of_family(&below[earlier]);
        const hm_dataset data = dataset_of_family(model, row, 1, 1);
        const char *stage =
            hm_format(&arena, "{sampler: {method: %s, chains: 1, temperatures: 2}}", earlier ? "ptt" : "pt");
        hm_sampler *sampler = &trainer_for(&ALONE, model, &data, stage)->sampler;
        hm_ladder *ladder = sampler->ladder;
        hm_model_copy(model, model_of_family(&plain));
        ladder->betas[0] = (float)earlier;
        for (int round = 0; round < 20; round++) {
            const double gain = log_weight_of_replica(&plain, ladder, 0) - log_weight_of_replica(&plain, ladder, 1) +
                                log_weight_of_replica(&below[earlier], ladder, 1) -
                                log_weight_of_replica(&below[earlier], ladder, 0);
            sampler->type->advance(sampler, NULL, 1, hm_key_new(round, HM_FOR_TRAINING));
            ck_assert_double_eq_tol(ladder->all_gains[0] + ladder->all_gains[1], round % 2 ? 0 : gain, 0.01);
            largest = fmax(largest, fabs(gain));
        }
    }
    ck_assert_double_gt(largest, 0.2);
}
END_TEST

/* Far below 0 a rectified unit is nearly exponential, and far above it a Gaussian. */
START_TEST(rectified_units_are_right_in_their_tails) {
    const double bias = (double[]){-1000, -30, -8.1, 1000}[_i];
    const family plain = {.layers = {BITS, {.units = "relu", .sites = 1, .bias = {bias}}}};
    hm_batch batch = hm_batch_new(&arena, model_of_family(&plain), NULL, HM_FOR_RESULTS, (hm_range){0, 4 * CHAINS});
    hm_batch_update(&batch, HM_HIDDEN, &(hm_pass){.draws = true, .means = true, .key = hm_key_new(1, HM_FOR_SAMPLING)});
    double fraction = 0; /* Laplace's, for the mean excess of a normal over -bias */
    for (int k = 200; k > 0; k--) fraction = k / (fraction - bias);
    const double mean = bias < 0 ? fraction : bias, square = 1 + bias * mean;
    ck_assert_double_eq_tol(*values_of(&batch, HM_HIDDEN, &batch.layers[HM_HIDDEN].mean) / mean, 1, 1e-5);
    assert_draws_match(
        &batch, HM_HIDDEN,
        &(family_moments){{{mean}, {square}, {square * square + (bias < 0 ? 5 * square * square : 4 * square)}}});
}
END_TEST

START_TEST(fields_of_a_thousand_stay_finite) {
    family plain = family_of_case(_i);
    for (int i = 0; i < MOST_IN_LAYER; i++) plain.layers[0].bias[i] = plain.layers[1].bias[i] = i % 2 ? 1000 : -1000;
    hm_batch batch = hm_batch_new(&arena, model_of_family(&plain), NULL, HM_FOR_RESULTS, (hm_range){0, 64});
    hm_totals *totals = hm_totals_new(&arena, 64, MOST_IN_LAYER);
    double sums[64] = {0};
    for (int side = 0; side < 2; side++) {
        hm_batch_update(&batch, side, &(hm_pass){.draws = true, .means = true, .tally = {totals, HM_NORMALISER, 1}});
        ck_assert(hm_kernel_is_finite(&batch.layers[side].mean));
        ck_assert(batch.layers[side].state.form != HM_REALS || hm_kernel_is_finite(&batch.layers[side].state));
    }
    hm_totals_drain(totals, 64, sums);
    ck_assert(isfinite(sums[63]));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, conditionals_follow_the_energy, 0, HM_COUNT(CASES));
    tcase_add_loop_test(tests, log_z_and_free_energies_follow_the_energy, 0, WITH_ENERGY);
    tcase_add_loop_test(tests, without_weights_annealing_is_exact, 0, WITH_ENERGY);
    tcase_add_loop_test(tests, each_samplers_step_is_the_gradient, 0, WITH_ENERGY);
    tcase_add_loop_test(tests, each_samplers_chains_become_stationary, 0, WITH_ENERGY);
    tcase_add_loop_test(tests, swaps_are_judged_by_the_energy, 0, WITH_ENERGY);
    tcase_add_loop_test(tests, rectified_units_are_right_in_their_tails, 0, 4);
    tcase_add_loop_test(tests, fields_of_a_thousand_stay_finite, 0, HM_COUNT(CASES));
}
