#include <math.h>
#include <string.h>

#include "kernel/kernel.h"
#include "kernel/product.h"
#include "support/oracle.h"
#include "support/testing.h"

/* Between them: several passes, blocks and panels, and ragged edges. */
static const struct { int rows, inner, outer; } SIZES[] = {{1, 1, 1}, {261, 70, 131}, {7, 1601, 5}, {0, 3, 3}};

static float *random_values(int count) {
    float *values = HM_NEW(&arena, float, count);
    for (int i = 0; i < count; i++) values[i] = next_number() < 0.3 ? 0 : (float)(2 * next_number() - 1);
    return values;
}

START_TEST(a_row_has_the_same_right_bits_however_it_is_computed) {
    const int rows = SIZES[_i / 2].rows, inner = SIZES[_i / 2].inner, outer = SIZES[_i / 2].outer;
    const bool transposed = _i % 2;
    seed_numbers(_i);
    const float *matrix = random_values(inner * outer), *values = random_values(rows * inner);
    const hm_product *product = hm_product_new(&arena, matrix, inner, outer, transposed);
    hm_multiplier *single = hm_multiplier_new(&arena, product, false), *team = hm_multiplier_new(&arena, product, true);
    float *apart = HM_NEW(&arena, float, rows *outer);
    assert_ok(hm_arena_check(&arena, &error));
    int faults = 0;
    for (int r = 0; r < rows; r++) {
        hm_multiply(single, values + r * inner, 1, apart + r * outer);
        for (int j = 0; j < outer; j++) {
            double sum = 0;
            for (int i = 0; i < inner; i++)
                sum += (double)values[r * inner + i] * matrix[transposed ? j * inner + i : i * outer + j];
            faults += !(fabs(apart[r * outer + j] - sum) < 1e-4);
        }
    }
    ck_assert_int_eq(faults, 0);
    static const char *const SETS[] = {"base", "avx2", "avx512", "vnni"};
    for (size_t set = 0; set < HM_COUNT(SETS) && hm_kernel_select(SETS[set], 3, &error) == HM_OK; set++) {
        float *together = HM_NEW(&arena, float, rows *outer);
        hm_multiply(team, values, rows, together);
        ck_assert_int_eq(memcmp(together, apart, sizeof(float) * rows * outer), 0);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_row_has_the_same_right_bits_however_it_is_computed, 0, 2 * HM_COUNT(SIZES));
}
