/* Runs under mpirun. A failed assertion would strand the other ranks, so each test agrees on its verdict first. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cluster/node.h"
#include "evaluate/agreement.h"
#include "evaluate/ais.h"
#include "evaluate/exact.h"
#include "support/family.h"
#include "support/training.h"

static hm_cluster world;

static void leave(void) { hm_cluster_close(&world); }

static bool everywhere(bool holds) {
    int32_t failures = !holds;
    hm_cluster_sum(&world, &failures, 1);
    return failures == 0;
}

static void join(void) {
    assert_ok(hm_cluster_open(&world, &error));
    ck_assert_int_gt(world.size, 1);
    atexit(leave);
}

START_TEST(shares_join_in_order) {
    const int64_t count = (int64_t[]){0, 1, 7, 100}[_i];
    const hm_range share = hm_cluster_share(&world, count);
    int64_t mine[100], all[100], wrong = 0;
    for (int64_t i = 0; i < share.count; i++) mine[i] = share.first + i;
    hm_cluster_join(&world, mine, all, count, sizeof *all);
    for (int64_t i = 0; i < count; i++) wrong += all[i] != i;
    ck_assert(everywhere(wrong == 0));
}
END_TEST

static int64_t count_wrong(const int32_t *values, hm_range range) {
    int64_t wrong = 0;
    for (int64_t i = range.first; i < range.first + range.count; i++) wrong += values[i] != i;
    return wrong;
}

START_TEST(pools_join_in_order_and_give_back_only_what_is_asked) {
    const int64_t count = (int64_t[]){1, 6000001}[_i];
    const hm_cluster node = hm_cluster_node(&world);
    const hm_range share = hm_cluster_share(&node, count);
    hm_pool pool = {0};
    int32_t *mine = hm_pool_allocate(&pool, (size_t)share.count, sizeof *mine);
    for (int64_t i = 0; i < share.count; i++) mine[i] = (int32_t)(share.first + i);
    assert_ok(hm_pool_join(&node, &pool, &error));
    ck_assert(everywhere(pool.size == count * sizeof *mine && count_wrong(pool.bytes, (hm_range){0, count}) == 0));

    if (node.rank % 2) hm_pool_release(&pool, share.first * sizeof *mine, (share.first + share.count) * sizeof *mine);
    everywhere(true); /* waits for the others */
    const bool released = node.rank % 2 && count > 1;
    ck_assert(everywhere((count_wrong(pool.bytes, share) > 0) == released));
    hm_pool_free(&pool);
}
END_TEST

START_TEST(a_failure_on_the_last_rank_reaches_all) {
    const bool last = world.rank == world.size - 1;
    const hm_status status = hm_cluster_agree(&world, last ? hm_fail(&error, HM_BAD_INPUT, "no file") : HM_OK, &error);
    const char *expected = hm_format(&arena, "rank %d: no file", world.size - 1);
    ck_assert(everywhere(status == HM_BAD_INPUT && strcmp(error.message, expected) == 0));
}
END_TEST

static hm_dataset some_rows(const hm_model *model, bool graded) {
    float rows[23 * 9];
    seed_numbers(1);
    for (size_t i = 0; i < HM_COUNT(rows); i++) rows[i] = (float)(graded ? next_number() : next_number() < 0.3);
    return dataset_of(model, rows, 23);
}

START_TEST(training_has_the_bits_of_one_rank) {
    static const char *const STAGES[] = {"{updates: 50, batch: 11}",
                                         "{updates: 50, batch: 1, sampler: {chains: 2}, optimizer: {momentum: 0.5}}",
                                         "{updates: 50, batch: 7, sampler: {method: cd, sweeps: 2}, optimizer: adam}"};
    const hm_cluster alone = hm_cluster_alone();
    const machine m = random_machine(_i, 9, 7, 0.5);
    uint64_t digests[3];
    assert_ok(hm_model_digest(model_of(&m), &digests[2], &error));
    for (int together = 0; together < 2; together++) {
        hm_model *model = model_of(&m);
        const hm_dataset data = some_rows(model, _i >= 3);
        train_to_the_end(trainer_for(together ? &world : &alone, model, &data, STAGES[_i % 3]));
        assert_ok(hm_model_digest(model, &digests[together], &error));
    }
    ck_assert(everywhere(digests[0] == digests[1] && digests[0] != digests[2]));
}
END_TEST

static const family_layer INPUTS[] = {{.units = "bernoulli", .sites = 5},
                                      {.units = "spin", .sites = 5},
                                      {.units = "softmax", .sites = 2, .states = 3},
                                      {.units = "binomial", .sites = 4, .states = 3},
                                      {.units = "replicated_softmax", .sites = 1, .states = 4},
                                      {.units = "gaussian", .sites = 3},
                                      {.units = "relu", .sites = 3}};

/* With three ladders, a rank has a different number of the top replicas from one update to the next. */
START_TEST(tempering_of_every_input_is_that_of_one_rank) {
    enum { ROWS = 6, UPDATES = 40 };
    const hm_cluster alone = hm_cluster_alone();
    seed_numbers(_i);
    const family start = random_family(INPUTS[_i / 2], (family_layer){.units = "bernoulli", .sites = 4}, 0.3);
    double rows[ROWS][MOST_IN_LAYER], *parameters[2][100];
    for (int r = 0; r < ROWS; r++) family_some_values(&start.layers[HM_VISIBLE], rows[r]);
    const char *stage = hm_format(&arena, "{updates: %d, batch: 5, sampler: {method: %s, chains: 3, temperatures: 5}}",
                                  UPDATES, _i % 2 ? "ptt" : "pt");
    family learnt[2];
    double agreements[2] = {0}, difference = 0;
    for (int together = 0; together < 2; together++) {
        const hm_cluster *cluster = together ? &world : &alone;
        hm_model *model = model_of_family(&start);
        const hm_dataset data = dataset_of_family(model, (const double(*)[MOST_IN_LAYER])rows, ROWS, ROWS);
        hm_trainer *trainer = trainer_for(cluster, model, &data, stage);
        const hm_statistics *both = trainer->statistics;
        hm_comparer *comparer =
            hm_comparer_new(&arena, cluster, (hm_batch_share){both->batches[HM_POSITIVE], both->rows[HM_POSITIVE]},
                            (hm_batch_share){both->batches[HM_NEGATIVE], both->rows[HM_NEGATIVE]});
        while (trainer->update < UPDATES) {
            train_one_update(trainer);
            agreements[together] += fmax(-2, hm_comparer_read(comparer).means);
        }
        learnt[together] = family_of_model(&start, model);
    }
    family_parameters(&learnt[0], parameters[0]);
    for (int i = family_parameters(&learnt[1], parameters[1]); i-- > 0;)
        difference += fabs(*parameters[0][i] - *parameters[1][i]);
    const double tolerance = _i / 2 < 5 ? 0 : 0.01; /* sums of reals depend on the ranks */
    ck_assert(everywhere(difference <= tolerance));
    ck_assert(everywhere(fabs(agreements[0] - agreements[1]) <= tolerance));
}
END_TEST

START_TEST(one_vote_is_enough) {
    const machine m = random_machine(0, 9, 7, 0.5);
    hm_model *model = model_of(&m);
    const hm_dataset data = some_rows(model, false);
    const hm_trainer *trainer = trainer_for(&world, model, &data, "{}");
    const hm_votes votes = hm_statistics_reduce(trainer->statistics, (hm_votes){.stop = world.rank == 1});
    ck_assert(everywhere(votes.stop && !votes.save));
}
END_TEST

START_TEST(log_z_has_the_bits_of_one_rank) {
    const hm_cluster alone = hm_cluster_alone();
    const machine m = random_machine(1, 9, 7, 1);
    const hm_model *model = model_of(&m);
    const hm_dataset data = some_rows(model, false);
    hm_estimate estimates[2];
    double exact[2];
    for (int together = 0; together < 2; together++) {
        const hm_cluster *cluster = together ? &world : &alone;
        const hm_ais_settings settings = {_i ? 2 : 37, 120, 1};
        assert_ok(hm_ais_log_z(cluster, model, &data, -INFINITY, settings, NULL, &estimates[together], &error));
        assert_ok(hm_exact_log_z(cluster, model, NULL, &exact[together], &error));
    }
    ck_assert(everywhere(estimates[0].value == estimates[1].value && estimates[0].reverse == estimates[1].reverse &&
                         exact[0] == exact[1]));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_unchecked_fixture(tests, join, NULL);
    tcase_add_loop_test(tests, shares_join_in_order, 0, 4);
    tcase_add_loop_test(tests, pools_join_in_order_and_give_back_only_what_is_asked, 0, 2);
    tcase_add_test(tests, a_failure_on_the_last_rank_reaches_all);
    tcase_add_loop_test(tests, training_has_the_bits_of_one_rank, 0, 6);
    tcase_add_loop_test(tests, tempering_of_every_input_is_that_of_one_rank, 0, 2 * HM_COUNT(INPUTS));
    tcase_add_test(tests, one_vote_is_enough);
    tcase_add_loop_test(tests, log_z_has_the_bits_of_one_rank, 0, 2);
}
