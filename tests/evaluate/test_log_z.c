#include <math.h>

#include "evaluate/ais.h"
#include "evaluate/exact.h"
#include "evaluate/scorer.h"
#include "support/oracle.h"

static const hm_cluster ALONE = {.size = 1, .node_size = 1, .threads = 1};

static hm_estimate anneal(const hm_model *model, const hm_dataset *data, int64_t chains, int64_t steps) {
    hm_estimate estimate;
    hm_average rows = {.largest = -INFINITY};
    if (data) assert_ok(hm_mean_log_weight(&ALONE, model, data, 1, &rows, &error));
    assert_ok(
        hm_ais_log_z(&ALONE, model, data, rows.largest, (hm_ais_settings){chains, steps, 1}, NULL, &estimate, &error));
    return estimate;
}

static hm_dataset samples_of(const machine *m, const hm_model *model) {
    unsigned states[100];
    for (size_t i = 0; i < HM_COUNT(states); i++) states[i] = draw_visible(m);
    return dataset_of_states(model, states, HM_COUNT(states));
}

/* Either side the smaller; one input and two; small fields, and fields of thousands. */
START_TEST(exact_log_z_matches_enumeration) {
    const machine m = random_machine(_i, _i & 2 ? 4 : 10, 9, _i & 4 ? 1000 : 2);
    double value = NAN;
    assert_ok(hm_exact_log_z(&ALONE, model_of(&m), NULL, &value, &error));
    ck_assert_double_eq_tol(value / log_z(&m), 1, 3e-7);
}
END_TEST

START_TEST(free_energies_match_enumeration) {
    enum { ROWS = 300 };
    const machine m = random_machine(_i, 9, 6, 2);
    const hm_model *model = model_of(&m);
    unsigned states[ROWS];
    double sum = 0, squares = 0;
    for (unsigned v = 0; v < ROWS; v++) {
        states[v] = v;
        sum += log_weight(&m, v);
        squares += pow(log_weight(&m, v), 2);
    }
    const hm_dataset data = dataset_of_states(model, states, ROWS);
    hm_average average;
    assert_ok(hm_mean_log_weight(&ALONE, model, &data, 1, &average, &error));
    ck_assert_double_eq_tol(average.value, sum / ROWS, 1e-5);
    ck_assert_double_eq_tol(average.standard_error, sqrt((squares - sum * sum / ROWS) / (ROWS - 1) / ROWS), 1e-5);
}
END_TEST

START_TEST(ais_matches_enumeration_in_both_directions) {
    const machine m = random_machine(_i, 7, 5, 3);
    const hm_model *model = model_of(&m);
    const hm_dataset data = samples_of(&m, model);
    const hm_estimate estimate = anneal(model, _i & 2 ? &data : NULL, 512, 400);
    ck_assert_ptr_null(estimate.doubt);
    ck_assert(estimate.low < log_z(&m) && log_z(&m) < estimate.high && estimate.high - estimate.low < 0.1);
    ck_assert_double_eq_tol(estimate.reverse, log_z(&m), 0.05);
}
END_TEST

/* The mean weight is right however few the steps, if each state is weighed before it moves. */
START_TEST(two_steps_are_unbiased) {
    const machine m = random_machine(_i, 6, 4, 1);
    ck_assert_double_eq_tol(anneal(model_of(&m), NULL, 100000, 2).value, log_z(&m), 0.015);
}
END_TEST

START_TEST(without_weights_ais_is_exact) {
    machine m = random_machine(0, 6, 4, 2);
    for (int i = 0; i < 6 * 4; i++) m.weight[i / 4][i % 4] = 0;
    const hm_model *model = model_of(&m);
    const hm_estimate estimate = anneal(model, NULL, 64, _i ? 3000 : 3);
    ck_assert_double_eq_tol(estimate.value, log_z(&m), 1e-5);
    ck_assert_double_eq_tol(estimate.reverse, log_z(&m), 1e-5);
}
END_TEST

/* Each of the 64 weights is 0.49 of a rounding step, so all round to 0, which would cost 0.24 nats. */
START_TEST(the_estimate_belongs_to_the_stored_weights) {
    machine m = {.visible = 9, .hidden = 8, .first_input = 9, .visible_bias[8] = -30, .weight[8][0] = 15.9};
    for (int i = 0; i < 8; i++) {
        m.visible_bias[i] = m.hidden_bias[i] = 5;
        for (int j = 0; j < 8; j++) m.weight[i][j] = 0.49 / 128;
    }
    const hm_estimate estimate = anneal(model_of(&m), NULL, 512, 1000);
    ck_assert_double_eq_tol(estimate.value, log_z(&m), 0.03);
    ck_assert_double_eq_tol(estimate.reverse, log_z(&m), 0.03);
}
END_TEST

/* All units on is a narrow mode with most of the mass, and the base knows only the other. The rows that are in
 * it hardly move the reverse estimate: a tenth of them, one that starts a chain, or one among too many to do so. */
START_TEST(a_missed_mode_is_not_called_converged) {
    enum { UNITS = 10 };
    const int rows = (int[]){10, 512, 200000}[_i];
    machine m = {.visible = UNITS, .hidden = UNITS, .first_input = UNITS};
    for (int i = 0; i < UNITS; i++) {
        m.visible_bias[i] = -8;
        m.hidden_bias[i] = -30;
        for (int j = 0; j < UNITS; j++) m.weight[i][j] = 3.95;
    }
    hm_model *model = model_of(&m);
    model->knows_data = true;
    model->layers[0].data_mean = hm_buffer_new(&arena, HM_REALS, 1, UNITS);
    model->layers[0].independent = hm_own_new(&arena, &model->layers[0]);
    ck_assert(hm_model_refresh(model));
    unsigned *states = HM_NEW(&arena, unsigned, rows);
    states[0] = (1U << UNITS) - 1;
    const hm_dataset data = dataset_of_states(model, states, rows);
    const hm_estimate estimate = anneal(model, &data, 512, 2000);
    ck_assert_double_lt(estimate.value, log_z(&m) - 10);
    ck_assert_double_eq_tol(estimate.reverse, estimate.value, 0.3);
    ck_assert(estimate.misses_a_mode && estimate.doubt);
    ck_assert((estimate.unexplained == 0) == (_i == 2));
}
END_TEST

START_TEST(the_verdict_needs_many_chains_and_agreement) {
    double forward[100] = {0}, reverse[100] = {0};
    ck_assert_ptr_null(hm_judge_chains(forward, reverse, 100, 1, -INFINITY).doubt);
    ck_assert_ptr_nonnull(hm_judge_chains(forward, reverse, 40, 1, -INFINITY).doubt);
    reverse[0] = 15;
    ck_assert(hm_judge_chains(forward, reverse, 100, 1, -INFINITY).misses_a_mode);
    for (int i = 0; i < 100; i++) reverse[i] = 0.4;
    ck_assert_ptr_nonnull(hm_judge_chains(forward, reverse, 100, 1, -INFINITY).doubt);
    forward[0] = 20;
    const hm_estimate lopsided = hm_judge_chains(forward, reverse, 100, 1, -INFINITY);
    ck_assert_double_eq_tol(lopsided.value, 20 - log(100), 1e-6);
    ck_assert_double_eq_tol(lopsided.effective_chains, 1, 1e-6);
    ck_assert(isnan(lopsided.low));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, exact_log_z_matches_enumeration, 0, 8);
    tcase_add_loop_test(tests, free_energies_match_enumeration, 0, 2);
    tcase_add_loop_test(tests, ais_matches_enumeration_in_both_directions, 0, 4);
    tcase_add_loop_test(tests, two_steps_are_unbiased, 0, 2);
    tcase_add_loop_test(tests, without_weights_ais_is_exact, 0, 2);
    tcase_add_test(tests, the_estimate_belongs_to_the_stored_weights);
    tcase_add_loop_test(tests, a_missed_mode_is_not_called_converged, 0, 3);
    tcase_add_test(tests, the_verdict_needs_many_chains_and_agreement);
}
