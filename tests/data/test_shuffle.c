#include <string.h>

#include "data/shuffle.h"
#include "support/testing.h"

static const int64_t ROW_COUNTS[] = {1, 5, 1000, 600011}; /* the last has several windows and a ragged block */

static int64_t *order(int64_t row_count, hm_range positions) {
    int64_t *rows = HM_NEW(&arena, int64_t, positions.count);
    hm_shuffle(hm_key_new(3, HM_FOR_SHUFFLING), row_count, positions, rows);
    return rows;
}

START_TEST(each_epoch_has_every_row_once) {
    const int64_t count = ROW_COUNTS[_i], *rows = order(count, (hm_range){0, 2 * count});
    int *seen = HM_NEW(&arena, int, count);
    int64_t wrong = 0;
    for (int64_t i = 0; i < 2 * count; i++) wrong += seen[rows[i]]++ != i / count;
    ck_assert_int_eq(wrong, 0);
    if (count > 5) ck_assert_mem_ne(rows, rows + count, 20 * sizeof *rows);
}
END_TEST

START_TEST(a_part_is_the_same_alone) {
    const int64_t count = ROW_COUNTS[_i], *whole = order(count, (hm_range){count / 2, count + 9});
    ck_assert_mem_eq(order(count, (hm_range){count / 2 + count, 9}), whole + count, 9 * sizeof *whole);
}
END_TEST

START_TEST(sorted_data_gives_mixed_batches) {
    enum { CLASSES = 10, BATCH = 200 };
    const int64_t count = 2000000;
    for (int64_t start = 0; start < count; start += count / 7) {
        const int64_t *rows = order(count, (hm_range){start, BATCH});
        int classes[CLASSES] = {0};
        for (int i = 0; i < BATCH; i++) classes[rows[i] * CLASSES / count]++;
        for (int i = 0; i < CLASSES; i++) ck_assert(classes[i] > 5 && classes[i] < 40);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, each_epoch_has_every_row_once, 0, HM_COUNT(ROW_COUNTS));
    tcase_add_loop_test(tests, a_part_is_the_same_alone, 0, HM_COUNT(ROW_COUNTS));
    tcase_add_test(tests, sorted_data_gives_mixed_batches);
}
