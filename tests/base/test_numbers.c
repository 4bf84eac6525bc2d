#include <math.h>

#include "base/numbers.h"
#include "base/random.h"
#include "support/oracle.h"

START_TEST(portable_functions_match_the_c_library) {
    for (int i = -300; i <= 300; i++) {
        const double x = i / 7.0;
        ck_assert_double_eq_tol(hm_exp(x) / exp(x), 1, 2e-14);
        ck_assert_double_eq_tol(hm_log(exp(x)), x, 2e-14);
        ck_assert_double_eq_tol(hm_cos_pi((i + 300) / 600.0), cos(M_PI * (i + 300) / 600), 2e-14);
    }
    ck_assert_double_eq(hm_exp(-1e15), 0);
}
END_TEST

START_TEST(log_sum_exp_does_not_overflow) {
    ck_assert_double_eq_tol(hm_log_sum_exp((double[]){5000, 5000, -INFINITY}, 3), 5000 + log(2), 1e-9);
    ck_assert(isnan(hm_log_sum_exp((double[]){1, NAN}, 2)));
}
END_TEST

START_TEST(permutations_take_each_index_once) {
    static const int64_t COUNTS[] = {1, 2, 3, 17, 64, 1000, 4097};
    const int64_t count = COUNTS[_i];
    bool *seen = HM_NEW(&arena, bool, count);
    for (int64_t i = 0; i < count; i++) {
        const int64_t to = hm_permute(hm_key_new(_i, HM_FOR_SHUFFLING), count, i);
        ck_assert(to >= 0 && to < count && !seen[to]);
        seen[to] = true;
    }
}
END_TEST

START_TEST(neighbours_land_anywhere) {
    enum { COUNT = 11, PAIRS = COUNT * COUNT };
    int counts[PAIRS] = {0};
    double probabilities[PAIRS];
    for (int i = 0; i < PAIRS; i++) probabilities[i] = i / COUNT == i % COUNT ? 0 : 1.0 / (PAIRS - COUNT);
    for (int epoch = 0; epoch < 10000; epoch++) {
        const hm_key key = hm_key_at(hm_key_new(1, HM_FOR_SHUFFLING), epoch);
        counts[hm_permute(key, COUNT, 0) * COUNT + hm_permute(key, COUNT, 1)]++;
    }
    ck_assert(counts_match(counts, probabilities, PAIRS));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, portable_functions_match_the_c_library);
    tcase_add_test(tests, log_sum_exp_does_not_overflow);
    tcase_add_loop_test(tests, permutations_take_each_index_once, 0, 7);
    tcase_add_test(tests, neighbours_land_anywhere);
}
