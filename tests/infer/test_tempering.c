/* Tempering on models with two modes, between which plain chains never pass. */
#include <math.h>

#include "support/training.h"

enum { UNITS = 10, STATES = 1 << UNITS, RUNGS = 8 };

static const hm_cluster ALONE = {.size = 1, .node_size = 1, .threads = 1};

static bool is_mostly_on(unsigned state) { return __builtin_popcount(state) > UNITS / 2; }

static double weight_of_mostly_on(const machine *m) {
    const double normaliser = log_z(m);
    double sum = 0;
    for (unsigned v = 0; v < STATES; v++) sum += is_mostly_on(v) ? exp(log_weight(m, v) - normaliser) : 0;
    return sum;
}

static double share_mostly_on(const hm_batch *chains) {
    double sum = 0;
    for (int64_t row = 0; row < chains->rows.count; row++) sum += is_mostly_on(visible_state(chains, row));
    return sum / (double)chains->rows.count;
}

/* All off, or all on, which has a share of about 0.73. */
static machine two_modes(void) {
    machine m = {.visible = UNITS, .hidden = UNITS, .first_input = UNITS};
    for (int i = 0; i < UNITS; i++) {
        m.visible_bias[i] = -9.9;
        m.hidden_bias[i] = -10;
        for (int j = 0; j < UNITS; j++) m.weight[i][j] = 2;
    }
    return m;
}

/* While the model stands still. */
static double mean_share(hm_sampler *sampler, int updates) {
    double sum = 0;
    for (int i = 0; i < updates; i++) {
        sampler->type->advance(sampler, NULL, 1, hm_key_at(hm_key_new(updates, HM_FOR_SAMPLING), i));
        sum += share_mostly_on(&sampler->chains);
    }
    return sum / updates;
}

/* With every chain started in the lesser mode, and given time to settle. */
static hm_sampler *settled(const machine *m, const char *settings) {
    hm_model *model = model_of(m);
    const hm_dataset data = dataset_of_states(model, &(unsigned){0}, 1);
    const char *stage = hm_format(&arena, "{sampler: {%s, chains: 128}}", settings);
    hm_sampler *sampler = &trainer_for(&ALONE, model, &data, stage)->sampler;
    mean_share(sampler, 200);
    return sampler;
}

START_TEST(tempering_weighs_the_modes_where_pcd_stays_in_one) {
    const machine m = two_modes();
    const double exact = weight_of_mostly_on(&m);
    ck_assert_double_eq_tol(exact, 0.73, 0.01);
    ck_assert_double_lt(mean_share(settled(&m, "method: pcd"), 1000), 0.001);
    hm_sampler *sampler = settled(&m, "method: pt, temperatures: 8");
    hm_ladder_read(sampler->ladder);
    ck_assert_double_eq_tol(mean_share(sampler, 1000), exact, 0.02 * exact);
    const hm_ladder_reading reading = hm_ladder_read(sampler->ladder);
    ck_assert_int_gt(reading.round_trips, 1000);
    for (int pair = 1; pair < RUNGS - 1; pair++)
        ck_assert_double_eq_tol(reading.swap_rates[pair], reading.swap_rates[0], 0.08);
}
END_TEST

/* Trains on rows of which three in four are all on, and the others all off, but for a little noise. */
static hm_trainer *trained_on_clusters(const char *sampler, bool jumps) {
    enum { ROWS = 400 };
    unsigned rows[ROWS];
    seed_numbers(1);
    for (int r = 0; r < ROWS; r++) {
        rows[r] = r % 4 ? STATES - 1 : 0;
        if (next_number() < 0.02) rows[r] ^= 1U << (int)(next_number() * UNITS);
    }
    hm_model *model = model_of(&(machine){.visible = UNITS, .hidden = 4, .first_input = UNITS});
    hm_dataset *data = HM_NEW(&arena, hm_dataset, 1);
    *data = dataset_of_states(model, rows, ROWS);
    const char *stage = hm_format(&arena,
                                  "{updates: 2500, batch: %d, sampler: {%s, chains: 250, sweeps: 1}, "
                                  "optimizer: {rate: {from: 0.5, to: 0.002, shape: exponential}}}",
                                  ROWS, sampler);
    hm_trainer *trainer = trainer_for(&ALONE, model, data, stage);
    if (!jumps) trainer->mirror = NULL;
    train_to_the_end(trainer);
    return trainer;
}

static double learnt_weight(const hm_trainer *trainer) {
    const machine learnt = machine_of(trainer->sampler.model);
    return weight_of_mostly_on(&learnt);
}

START_TEST(trajectory_tempering_learns_the_weights_of_clusters) {
    ck_assert_double_gt(fabs(learnt_weight(trained_on_clusters("method: pcd", false)) - 0.75), 0.1);
    hm_trainer *trainer = trained_on_clusters("method: ptt, temperatures: 8", false);
    ck_assert_double_eq_tol(learnt_weight(trainer), 0.75, 0.02 * 0.75);
    ck_assert_double_eq_tol(mean_share(&trainer->sampler, 1000), learnt_weight(trainer), 0.02 * 0.75);
}
END_TEST

START_TEST(jumps_weigh_mirrored_clusters_as_the_model_does) {
    enum { UPDATES = 500 };
    hm_trainer *trainer = trained_on_clusters("method: pcd", true);
    ck_assert_double_eq_tol(learnt_weight(trainer), 0.75, 0.02 * 0.75);
    double share = 0;
    for (int i = 0; i < UPDATES; i++) {
        trainer->sampler.type->advance(&trainer->sampler, NULL, 1, hm_key_new(i, HM_FOR_SAMPLING));
        hm_mirror_jump(trainer->mirror, hm_key_new(i, HM_FOR_TRAINING));
        share += share_mostly_on(&trainer->sampler.chains) / UPDATES;
    }
    ck_assert_double_eq_tol(share, learnt_weight(trainer), 0.005);
}
END_TEST

/* Where every swap is taken, each replica goes straight up and down: a round trip in 2 * RUNGS rounds. Where one pair
 * refuses, there is none, however well the others swap. */
START_TEST(round_trips_are_counted) {
    const machine m = two_modes();
    hm_ladder *ladder = hm_ladder_new(&arena, &ALONE, model_of(&m), HM_FOR_RESULTS, 1, RUNGS);
    hm_ladder_reset(ladder, ladder->ladders);
    int64_t before = 0;
    for (int round = 0; round < 14 * RUNGS; round++) {
        if (round == 4 * RUNGS) before = hm_ladder_read(ladder).round_trips;
        if (_i && hm_ladder_partner(ladder, 3) == 4) ladder->gains[ladder->replica_on[3]] = _i == 1 ? -100 : NAN;
        hm_ladder_swap(ladder, hm_key_new(round, HM_FOR_TRAINING));
    }
    const hm_ladder_reading reading = hm_ladder_read(ladder);
    ck_assert_int_eq(reading.round_trips - before, _i ? 0 : 5 * RUNGS);
    for (int pair = 0; pair < RUNGS - 1; pair++) ck_assert(reading.swap_rates[pair] == !(_i && pair == 3));
    assert_ok(hm_ladder_restore(ladder, &error));
    ladder->rung_of[0] = ladder->rung_of[1];
    ck_assert(hm_ladder_restore(ladder, &error) == HM_BAD_INPUT);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, tempering_weighs_the_modes_where_pcd_stays_in_one);
    tcase_add_test(tests, trajectory_tempering_learns_the_weights_of_clusters);
    tcase_add_test(tests, jumps_weigh_mirrored_clusters_as_the_model_does);
    tcase_add_loop_test(tests, round_trips_are_counted, 0, 3);
}
