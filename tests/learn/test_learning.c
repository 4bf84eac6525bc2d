#include <math.h>

#include "learn/schedule.h"
#include "support/training.h"

enum { VISIBLE = 5, HIDDEN = 3, ROWS = 16, PARAMETERS = VISIBLE * HIDDEN + VISIBLE + HIDDEN };

static double *parameter(machine *m, int index) {
    if (index < VISIBLE * HIDDEN) return &m->weight[index / HIDDEN][index % HIDDEN];
    index -= VISIBLE * HIDDEN;
    return index < VISIBLE ? &m->visible_bias[index] : &m->hidden_bias[index - VISIBLE];
}

static double log_likelihood(const machine *m, const float *rows, int count) {
    double sum = 0;
    for (int r = 0; r < count; r++) {
        double row[VISIBLE];
        for (int i = 0; i < VISIBLE; i++) row[i] = rows[r * VISIBLE + i];
        sum += log_weight_of_values(m, row);
    }
    return sum / count - log_z(m);
}

static machine finite_differences(machine m, const float *rows) {
    machine slope = m;
    for (int index = 0; index < PARAMETERS; index++) {
        machine up = m, down = m;
        *parameter(&up, index) += 1e-5;
        *parameter(&down, index) -= 1e-5;
        *parameter(&slope, index) = (log_likelihood(&up, rows, ROWS) - log_likelihood(&down, rows, ROWS)) / 2e-5;
    }
    return slope;
}

/* ROWS random rows, repeated to `count`. */
static float *random_rows(bool graded, int count) {
    float *rows = HM_NEW(&arena, float, count *VISIBLE);
    for (int i = 0; i < count * VISIBLE; i++)
        rows[i] =
            i >= ROWS * VISIBLE ? rows[i - ROWS * VISIBLE] : (float)(graded ? next_number() : next_number() < 0.4);
    return rows;
}

/* The step of one update at rate 1, with so many chains that their noise is about 0.002. */
static machine step_of(const machine *m, const float *rows, int count, const char *settings) {
    const hm_cluster alone = hm_cluster_alone();
    hm_model *model = model_of(m);
    const hm_dataset data = dataset_of(model, rows, count);
    train_to_the_end(trainer_for(
        &alone, model, &data,
        hm_format(&arena, "{updates: 1, batch: 65536, sampler: {sweeps: 12, chains: 65536}, %s}", settings)));
    machine before = *m, step = machine_of(model);
    for (int index = 0; index < PARAMETERS; index++) *parameter(&step, index) -= *parameter(&before, index);
    return step;
}

static void assert_close(machine got, machine expected, double tolerance) {
    for (int index = 0; index < PARAMETERS; index++)
        ck_assert_double_eq_tol(*parameter(&got, index), *parameter(&expected, index), tolerance);
}

/* One and two inputs; binary rows and probabilities; a batch smaller than the chains, and one as large. */
START_TEST(the_step_is_the_gradient_of_the_likelihood) {
    const int count = _i & 4 ? 65536 : ROWS;
    const machine m = random_machine(_i, VISIBLE, HIDDEN, 1);
    const float *rows = random_rows(_i & 2, count);
    machine expected = finite_differences(m, rows);
    for (int i = 0; i < VISIBLE; i++)
        for (int j = 0; j < HIDDEN; j++) expected.weight[i][j] -= 0.25 * m.weight[i][j];
    assert_close(step_of(&m, rows, count, "centering: false, optimizer: {rate: 1, weight_decay: 0.25}"), expected,
                 0.008);
}
END_TEST

/* The centred model has the energy -(v - m)' W (h - n) - a' (v - m) - b' (h - n), where m and n are the data's means.
 * Its plain biases are a - W n and b - W' m, so the chain rule gives its gradient, and that step in plain terms. */
START_TEST(the_centred_step_is_the_gradient_of_the_centred_model) {
    const machine m = random_machine(_i, VISIBLE, HIDDEN, 1);
    const float *rows = random_rows(false, ROWS);
    double visible_mean[VISIBLE] = {0}, hidden_mean[HIDDEN] = {0};
    for (int r = 0; r < ROWS; r++) {
        unsigned v = 0;
        for (int i = 0; i < VISIBLE; i++) {
            v |= (unsigned)rows[r * VISIBLE + i] << i;
            visible_mean[i] += rows[r * VISIBLE + i] / ROWS;
        }
        for (unsigned h = 0; h < 1U << HIDDEN; h++)
            for (int j = 0; j < HIDDEN; j++) hidden_mean[j] += (h >> j & 1) * hidden_given(&m, h, v) / ROWS;
    }
    const machine plain = finite_differences(m, rows);
    machine expected = plain;
    for (int i = 0; i < VISIBLE; i++)
        for (int j = 0; j < HIDDEN; j++) {
            expected.weight[i][j] -= visible_mean[i] * plain.hidden_bias[j] + plain.visible_bias[i] * hidden_mean[j];
            expected.visible_bias[i] -= expected.weight[i][j] * hidden_mean[j];
            expected.hidden_bias[j] -= expected.weight[i][j] * visible_mean[i];
        }
    assert_close(step_of(&m, rows, ROWS, "optimizer: {rate: 1, weight_decay: 0}"), expected, 0.008);
}
END_TEST

START_TEST(adams_first_step_is_the_rate_times_the_sign) {
    const machine m = random_machine(0, VISIBLE, HIDDEN, 1);
    const float *rows = random_rows(false, ROWS);
    machine slope = finite_differences(m, rows);
    machine step = step_of(&m, rows, ROWS,
                           "centering: false, optimizer: {method: adam, rate: 0.1, momentum: 0.9, weight_decay: 0}");
    int compared = 0;
    for (int index = 0; index < PARAMETERS; index++) {
        if (fabs(*parameter(&slope, index)) < 0.01) continue;
        ck_assert_double_eq_tol(*parameter(&step, index), copysign(0.1, *parameter(&slope, index)), 1e-4);
        compared++;
    }
    ck_assert_int_gt(compared, PARAMETERS / 2);
}
END_TEST

/* Two patterns with noise. Independent units get about -3.4 nats, and the true distribution -2.3. */
START_TEST(training_from_zero_weights_learns) {
    static const char *const STAGES[] = {"{updates: 3000}", "{updates: 3000, sampler: cd}",
                                         "{updates: 3000, optimizer: {method: adam, rate: 0.02}}",
                                         "{updates: 3000, optimizer: {momentum: 0.5}, centering: false}"};
    enum { COUNT = 500 };
    const hm_cluster alone = hm_cluster_alone();
    float rows[COUNT * VISIBLE];
    seed_numbers(5);
    for (int i = 0; i < COUNT * VISIBLE; i++) rows[i] = (float)((i / VISIBLE % 3 == 0) != (next_number() < 0.1));
    hm_model *model = model_of(&(machine){.visible = VISIBLE, .hidden = HIDDEN, .first_input = VISIBLE});
    const hm_dataset data = dataset_of(model, rows, COUNT);
    train_to_the_end(trainer_for(&alone, model, &data, STAGES[_i]));
    const machine trained = machine_of(model);
    ck_assert_double_gt(log_likelihood(&trained, rows, COUNT), -2.4);
}
END_TEST

START_TEST(schedules_have_their_shapes) {
    ck_assert_double_eq_tol(hm_schedule_at(&(hm_schedule){0.2, 0, 0, HM_LINEAR}, 25, 100), 0.15, 1e-12);
    ck_assert_double_eq_tol(hm_schedule_at(&(hm_schedule){1, 0.01, 0, HM_EXPONENTIAL}, 50, 100), 0.1, 1e-12);
    ck_assert_double_eq_tol(hm_schedule_at(&(hm_schedule){1, 0, 30, HM_COSINE}, 10, 100), 0.75, 1e-12);
    ck_assert_double_eq(hm_schedule_at(&(hm_schedule){1, 25, 30, HM_LINEAR}, 31, 100), 25);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_step_is_the_gradient_of_the_likelihood, 0, 8);
    tcase_add_loop_test(tests, the_centred_step_is_the_gradient_of_the_centred_model, 0, 2);
    tcase_add_test(tests, adams_first_step_is_the_rate_times_the_sign);
    tcase_add_loop_test(tests, training_from_zero_weights_learns, 0, 4);
    tcase_add_test(tests, schedules_have_their_shapes);
}
