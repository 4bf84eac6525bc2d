/* Each penalty changes one step by its own gradient. Runs with one seed share their noise, so the difference is exact.
 */
#include <math.h>

#include "data/shuffle.h"
#include "data/weights.h"
#include "support/training.h"

enum { VISIBLE = 5, HIDDEN = 3, ROWS = 32, MANY = 65536 };

static const hm_cluster ALONE = {.size = 1, .node_size = 1, .threads = 1};

/* Most of the visible states in turn, and some twice. */
static unsigned state_of(unsigned row) { return row % (row % 4 ? ROWS : 8); }

static hm_dataset all_states(const hm_model *model, int count) {
    unsigned *states = HM_NEW(&arena, unsigned, count);
    for (int r = 0; r < count; r++) states[r] = state_of(r);
    return dataset_of_states(model, states, count);
}

static machine after(const machine *m, int rows, const char *settings) {
    hm_model *model = model_of(m);
    const hm_dataset data = all_states(model, rows);
    train_to_the_end(
        trainer_for(&ALONE, model, &data, hm_format(&arena, "{updates: 1, batch: %d, %s}", rows, settings)));
    return machine_of(model);
}

START_TEST(l1_penalties_pull_on_the_plain_weights) {
    const machine m = random_machine(_i, VISIBLE, HIDDEN, 1), plain = after(&m, ROWS, "optimizer: {rate: 0.5}");
    const machine pulled = after(&m, ROWS, "optimizer: {rate: 0.5, l1: 0.1, l1_squared: 0.3}");
    for (int j = 0; j < HIDDEN; j++)
        for (int i = 0; i < VISIBLE; i++) {
            const int first = i < m.first_input ? 0 : m.first_input, end = i < m.first_input ? m.first_input : VISIBLE;
            double norm = 0;
            for (int k = first; k < end; k++) norm += fabs(m.weight[k][j]);
            const double pull = copysign(0.1 + 0.3 * norm / (end - first), m.weight[i][j]);
            ck_assert_double_eq_tol(pulled.weight[i][j] - plain.weight[i][j], -0.5 * pull, 1e-6);
        }
}
END_TEST

/* With centring, a unit's field at the data's mean stays as it was. */
START_TEST(max_norm_scales_back_only_the_long_columns) {
    const machine m = random_machine(_i, VISIBLE, HIDDEN, 1), plain = after(&m, ROWS, "optimizer: {rate: 0.1}");
    double norms[HIDDEN] = {0}, most = 0, means[VISIBLE] = {0};
    for (int i = 0; i < VISIBLE * HIDDEN; i++)
        norms[i % HIDDEN] = hypot(norms[i % HIDDEN], plain.weight[i / HIDDEN][i % HIDDEN]);
    for (int j = 0; j < HIDDEN; j++) most += norms[j] / HIDDEN;
    for (int i = 0; i < ROWS * VISIBLE; i++)
        means[i % VISIBLE] += (state_of(i / VISIBLE) >> i % VISIBLE & 1) / (double)ROWS;
    const machine limited = after(&m, ROWS, hm_format(&arena, "optimizer: {rate: 0.1, max_norm: %.9f}", most));
    for (int j = 0; j < HIDDEN; j++) {
        double shift = limited.hidden_bias[j] - plain.hidden_bias[j];
        for (int i = 0; i < VISIBLE; i++) {
            ck_assert_double_eq_tol(limited.weight[i][j], plain.weight[i][j] * fmin(1, most / norms[j]), 1e-6);
            shift += (limited.weight[i][j] - plain.weight[i][j]) * means[i];
        }
        ck_assert_double_eq_tol(shift, 0, 1e-6);
    }
}
END_TEST

START_TEST(sparsity_pulls_each_bias_by_its_miss) {
    const machine m = random_machine(_i, VISIBLE, HIDDEN, 1), plain = after(&m, ROWS, "optimizer: {rate: 1}");
    const machine pulled = after(&m, ROWS, "optimizer: {rate: 1}, sparsity: {target: 0.1, cost: 2}");
    for (int j = 0; j < HIDDEN; j++) {
        double activity = 0;
        for (unsigned i = 0; i < ROWS << HIDDEN; i++)
            activity += (i >> j & 1) * hidden_given(&m, i % (1 << HIDDEN), state_of(i >> HIDDEN)) / ROWS;
        ck_assert_double_eq_tol(pulled.hidden_bias[j] - plain.hidden_bias[j], 2 * (0.1 - activity), 2e-3);
        ck_assert_double_eq(pulled.weight[0][j], plain.weight[0][j]);
    }
}
END_TEST

/* The mean over all masks of the likelihood of the units that are left, whose parameters are divided by their chance.
 */
static double dropped_likelihood(const machine *m, double keep) {
    double sum = 0;
    for (unsigned mask = 0; mask < 1U << HIDDEN; mask++) {
        machine left = *m;
        double chance = 1;
        for (int j = 0; j < HIDDEN; j++) {
            const double gain = mask >> j & 1 ? 1 / keep : 0;
            chance *= mask >> j & 1 ? keep : 1 - keep;
            left.hidden_bias[j] *= gain;
            for (int i = 0; i < VISIBLE; i++) left.weight[i][j] *= gain;
        }
        for (unsigned r = 0; r < ROWS; r++) sum += chance * log_weight(&left, state_of(r)) / ROWS;
        sum -= chance * log_z(&left);
    }
    return sum;
}

START_TEST(dropout_follows_the_mean_likelihood_of_the_thinned_models) {
    machine m = random_machine(_i, VISIBLE, HIDDEN, 1);
    const machine stepped = after(
        &m, MANY,
        hm_format(
            &arena,
            "dropout: 0.3, centering: false, sampler: {method: %s, sweeps: 15}, optimizer: {rate: 1, weight_decay: 0}",
            _i ? "cd" : "pcd"));
    for (int at = 0; at < (VISIBLE + 1) * HIDDEN; at++) {
        const int i = at / HIDDEN, j = at % HIDDEN;
        double *parameter = i < VISIBLE ? &m.weight[i][j] : &m.hidden_bias[j];
        const double step = (i < VISIBLE ? stepped.weight[i][j] : stepped.hidden_bias[j]) - *parameter,
                     here = dropped_likelihood(&m, 0.7);
        *parameter += 1e-6;
        ck_assert_double_eq_tol(step, (dropped_likelihood(&m, 0.7) - here) / 1e-6, 0.01);
        *parameter -= 1e-6;
    }
}
END_TEST

START_TEST(fast_weights_are_a_decaying_sum_of_the_steps) {
    const machine m = random_machine(1, VISIBLE, HIDDEN, 1);
    hm_model *model = model_of(&m);
    const hm_dataset data = all_states(model, ROWS);
    hm_trainer *trainer =
        trainer_for(&ALONE, model, &data,
                    "{updates: 6, sampler: {method: fpcd, fast_rate: 0.3, fast_decay: 0.8}, optimizer: {rate: 0.1}}");
    double fast = 0, fast_bias = 0;
    while (trainer->update < trainer->updates) {
        const double gain = 0.3 / (0.1 * (1 - (double)trainer->update / 6));
        const machine before = machine_of(model);
        train_one_update(trainer);
        const machine used = machine_of(trainer->sampler.chains.model), now = machine_of(model);
        ck_assert_double_eq_tol(used.weight[3][1], before.weight[3][1] + fast, 1e-4);
        double biases[HIDDEN];
        copy_row(trainer->sampler.chains.model->layers[2].own.terms, 0, biases, false);
        ck_assert_double_eq_tol(biases[2], before.hidden_bias[2] + fast_bias, 1e-4);
        fast = 0.8 * fast + gain * (now.weight[3][1] - before.weight[3][1]);
        fast_bias = 0.8 * fast_bias + gain * (now.hidden_bias[2] - before.hidden_bias[2]);
    }
    ck_assert(fabs(fast) > 1e-3 && fabs(fast_bias) > 1e-3);
}
END_TEST

START_TEST(rows_are_drawn_as_often_as_they_weigh) {
    enum { COUNT = 6, EPOCHS = 2000 };
    const float weights[COUNT] = {0, 2, 0.25F, 0, 1.75F, 0};
    hm_dataset data = {.rows = COUNT};
    assert_ok(hm_weigh_records(&arena, &data, weights, &error));
    int64_t rows[COUNT * EPOCHS];
    double drawn[COUNT] = {0};
    hm_shuffle(hm_key_new(1, HM_FOR_SHUFFLING), COUNT, data.weights_before, (hm_range){0, HM_COUNT(rows)}, rows);
    for (size_t i = 0; i < HM_COUNT(rows); i++) drawn[rows[i]] += 4.0 / COUNT / EPOCHS;
    for (int row = 0; row < COUNT; row++)
        ck_assert_double_eq_tol(drawn[row], weights[row], weights[row] == 0.25F || weights[row] == 1.75F ? 0.03 : 1e-9);
}
END_TEST

START_TEST(rows_that_are_alike_share_one_weight) {
    const unsigned states[] = {0x000, 0x001, 0x003, 0x000, 0x3FF, 0x0F0};
    const double expected[] = {1.0 / 3, 1.0 / 4, 1.0 / 2, 1.0 / 3, 1, 1};
    hm_dataset data = dataset_of_states(model_of(&(machine){.visible = 10, .hidden = 1, .first_input = 10}), states, 6);
    assert_ok(hm_reweigh_by_identity(&arena, &ALONE, &data, 0, 1, 0.9, &error));
    for (int row = 0; row < 6; row++)
        ck_assert_double_eq_tol(data.weights_before[row + 1] - data.weights_before[row], expected[row], 1e-12);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, l1_penalties_pull_on_the_plain_weights, 0, 2);
    tcase_add_loop_test(tests, max_norm_scales_back_only_the_long_columns, 0, 2);
    tcase_add_loop_test(tests, sparsity_pulls_each_bias_by_its_miss, 0, 2);
    tcase_add_loop_test(tests, dropout_follows_the_mean_likelihood_of_the_thinned_models, 0, 2);
    tcase_add_test(tests, fast_weights_are_a_decaying_sum_of_the_steps);
    tcase_add_test(tests, rows_are_drawn_as_often_as_they_weigh);
    tcase_add_test(tests, rows_that_are_alike_share_one_weight);
}
