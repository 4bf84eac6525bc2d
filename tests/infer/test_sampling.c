#include <math.h>

#include "infer/samplers/samplers.h"
#include "infer/sampling.h"
#include "support/oracle.h"

enum { VISIBLE = 5, HIDDEN = 4, STATES = 1 << VISIBLE, CHAINS = 40000 };

static bool chains_follow(const hm_batch *chains, const double probabilities[STATES]) {
    int counts[STATES] = {0};
    for (int64_t row = 0; row < chains->rows.count; row++) counts[visible_state(chains, row)]++;
    return counts_match(counts, probabilities, STATES);
}

/* One Gibbs sweep of a distribution over visible states. */
static void transition(const machine *m, double probabilities[STATES]) {
    double hidden[1 << HIDDEN] = {0};
    for (unsigned h = 0; h < HM_COUNT(hidden); h++)
        for (unsigned v = 0; v < STATES; v++) hidden[h] += probabilities[v] * hidden_given(m, h, v);
    for (unsigned v = 0; v < STATES; v++) {
        probabilities[v] = 0;
        for (unsigned h = 0; h < HM_COUNT(hidden); h++) probabilities[v] += hidden[h] * visible_given(m, v, h);
    }
}

/* Strong couplings, so that one more sweep makes a difference that the test can see. */
static machine slow_machine(int seed) {
    machine m = random_machine(seed, VISIBLE, HIDDEN, 0.5);
    for (int i = 0; i < VISIBLE; i++)
        for (int j = 0; j < HIDDEN; j++) {
            m.weight[i][j] += 1.5;
            m.visible_bias[i] -= 0.75;
            m.hidden_bias[j] -= 0.75;
        }
    return m;
}

static hm_batch batch_at(const hm_model *model, unsigned state) {
    const hm_dataset data = dataset_of_states(model, &state, 1);
    hm_batch batch = hm_batch_new(&arena, model, &data, HM_FOR_STATISTICS, (hm_range){0, CHAINS});
    hm_loader loader = hm_loader_new(&arena, &data, CHAINS);
    assert_ok(hm_batch_load_any(&batch, &loader, hm_key_new(0, HM_FOR_STARTING), &error));
    hm_batch_update(&batch, HM_HIDDEN, &(hm_pass){.draws = true, .means = true, .key = hm_key_new(1, HM_FOR_STARTING)});
    return batch;
}

/* Chains start at one state and data at another: persistent chains must go on from theirs, others from the data. */
START_TEST(k_sweeps_follow_the_transition_matrix) {
    const int sweeps = 1 + _i % 3;
    const machine m = slow_machine(_i);
    const hm_model *model = model_of(&m);
    const hm_cluster alone = hm_cluster_alone();
    for (int persists = 0; persists < 2; persists++) {
        const hm_job_sampler settings = {.method = persists ? "pcd" : "cd", .chains = CHAINS};
        hm_sampler sampler = hm_sampler_new(&arena, &alone, model, &settings, CHAINS, &(hm_registry){.arena = &arena});
        const hm_batch chains = sampler.chains = batch_at(model, 0);
        const hm_batch rows = batch_at(model, STATES - 1);
        sampler.type->advance(&sampler, &rows, sweeps, hm_key_new(_i, HM_FOR_TRAINING));
        double probabilities[STATES] = {0};
        probabilities[persists ? 0 : STATES - 1] = 1;
        for (int sweep = 0; sweep < sweeps; sweep++) transition(&m, probabilities);
        ck_assert_msg(chains_follow(&chains, probabilities), "%s", settings.method);
        transition(&m, probabilities);
        ck_assert_msg(!chains_follow(&chains, probabilities), "the test cannot tell k sweeps from k + 1");
    }
}
END_TEST

START_TEST(free_samples_follow_the_model) {
    machine m = random_machine(_i, VISIBLE, HIDDEN, 1.5);
    if (_i == 2) m.weight[0][0] = -1000; /* rounding to this scale would erase the other weights */
    const hm_model *model = model_of(&m);
    hm_base base;
    assert_ok(hm_base_fit(&arena, model, NULL, hm_key_new(1, HM_FOR_STARTING), &base, &error));
    hm_batch chains = hm_batch_new(&arena, model, NULL, HM_FOR_RESULTS, (hm_range){0, CHAINS / 4});
    hm_sample_freely(&chains, &base, 30, hm_key_new(_i, HM_FOR_SAMPLING));
    double probabilities[STATES];
    for (unsigned v = 0; v < STATES; v++) probabilities[v] = exp(log_weight(&m, v) - log_z(&m));
    ck_assert(chains_follow(&chains, probabilities));
}
END_TEST

START_TEST(stuck_chains_are_noticed) {
    machine m = {.visible = 10, .hidden = 10, .first_input = 10};
    const double coupling = _i ? 4 : 0.2;
    for (int i = 0; i < 10; i++) {
        m.visible_bias[i] = m.hidden_bias[i] = -5 * coupling;
        for (int j = 0; j < 10; j++) m.weight[i][j] = coupling;
    }
    const hm_model *model = model_of(&m);
    hm_base base;
    hm_mixing mixing;
    assert_ok(hm_base_fit(&arena, model, NULL, hm_key_new(1, HM_FOR_STARTING), &base, &error));
    assert_ok(hm_measure_mixing(model, &base, 500, hm_key_new(1, HM_FOR_SAMPLING), &mixing, &error));
    ck_assert(mixing.mixed == !_i);
    ck_assert_double_eq_tol(mixing.memory, _i, 0.1);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, k_sweeps_follow_the_transition_matrix, 0, 4);
    tcase_add_loop_test(tests, free_samples_follow_the_model, 0, 3);
    tcase_add_loop_test(tests, stuck_chains_are_noticed, 0, 2);
}
