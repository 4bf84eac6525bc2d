#include <string.h>

#include "data/shuffle.h"
#include "support/testing.h"

static const int64_t ROW_COUNTS[] = {1, 5, 1000, 600011}; /* the last has several windows and a ragged block */

static const int64_t WIDTHS[] = {1, 784, 5000, 1 << 20, HM_MAX_UNITS};

static int64_t *order(int64_t row_count, int64_t width, hm_range positions) {
    int64_t *rows = HM_NEW(&arena, int64_t, positions.count);
    const hm_order shuffled = hm_order_new(hm_key_new(3, HM_FOR_SHUFFLING), row_count, width);
    hm_order_rows(&shuffled, positions, rows);
    return rows;
}

START_TEST(each_epoch_has_every_row_once) {
    const int64_t count = ROW_COUNTS[_i], *rows = order(count, 5000, (hm_range){0, 2 * count});
    int *seen = HM_NEW(&arena, int, count);
    int64_t wrong = 0;
    for (int64_t i = 0; i < 2 * count; i++) wrong += seen[rows[i]]++ != i / count;
    ck_assert_int_eq(wrong, 0);
    if (count > 5) ck_assert_mem_ne(rows, rows + count, 20 * sizeof *rows);
}
END_TEST

START_TEST(a_part_is_the_same_alone) {
    const int64_t count = ROW_COUNTS[_i], *whole = order(count, 784, (hm_range){count / 2, count + 9});
    ck_assert_mem_eq(order(count, 784, (hm_range){count / 2 + count, 9}), whole + count, 9 * sizeof *whole);
}
END_TEST

START_TEST(sorted_data_gives_mixed_batches) {
    enum { CLASSES = 10, BATCH = 200 };
    const int64_t count = 2000000;
    for (int64_t start = 0; start < count; start += count / 7) {
        const int64_t *rows = order(count, WIDTHS[_i], (hm_range){start, BATCH});
        int classes[CLASSES] = {0};
        for (int i = 0; i < BATCH; i++) classes[rows[i] * CLASSES / count]++;
        for (int i = 0; i < CLASSES; i++) ck_assert(classes[i] > 5 && classes[i] < 40);
    }
}
END_TEST

START_TEST(data_within_one_window_has_one_order_at_any_width) {
    const hm_range positions = {59990, 20};
    ck_assert_mem_eq(order(60000, 784, positions), order(60000, 1, positions), 20 * sizeof(int64_t));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, each_epoch_has_every_row_once, 0, HM_COUNT(ROW_COUNTS));
    tcase_add_loop_test(tests, a_part_is_the_same_alone, 0, HM_COUNT(ROW_COUNTS));
    tcase_add_loop_test(tests, sorted_data_gives_mixed_batches, 0, HM_COUNT(WIDTHS));
    tcase_add_test(tests, data_within_one_window_has_one_order_at_any_width);
}
