/* Each instruction set that this processor has, on one thread and on three, against plain loops in double. */
#include <math.h>
#include <string.h>

#include "support/oracle.h"

static const char *const SETS[] = {"base", "avx2", "avx512", "vnni"};
enum { LAYOUTS = 2 * HM_COUNT(SETS) };

static bool use_layout(int layout) { return hm_kernel_select(SETS[layout / 2], 1 + 2 * (layout % 2), &error) == HM_OK; }

typedef struct {
    int rows, lower, upper;
    double density, spread;
} problem;

/* Between them: each method of summing, several blocks and chunks, ragged edges, and weights too large to round. */
static const problem PROBLEMS[] = {
    {1, 1, 1, 1, 1},         {70, 130, 67, 0.05, 1},    {300, 130, 67, 0.6, 1}, {40, 3300, 70, 0.9, 0.05},
    {9, 3300, 5, 0.95, 0.1}, {33, 200, 129, 0.3, 1000}, {0, 10, 10, 0.5, 1},
};

static float *random_values(int64_t count, double low, double high) {
    float *values = HM_NEW(&arena, float, count);
    for (int64_t i = 0; i < count; i++) values[i] = (float)(low + (high - low) * next_number());
    return values;
}

static hm_buffer *buffer_of(hm_form form, int64_t rows, int64_t columns, const float *values) {
    hm_buffer *buffer = HM_NEW(&arena, hm_buffer, 1);
    *buffer = hm_buffer_new(&arena, form, rows, columns);
    if (values) hm_buffer_write(buffer, (hm_range){0, rows}, values);
    return buffer;
}

static float *values_of(const hm_buffer *buffer) {
    float *values = HM_NEW(&arena, float, buffer->rows * buffer->columns);
    hm_buffer_read(buffer, (hm_range){0, buffer->rows}, values);
    return values;
}

static hm_buffer *random_states(hm_form form, int rows, int columns, double density) {
    float *values = random_values(rows * columns, 0, 1);
    for (int i = 0; i < rows * columns; i++) values[i] = next_number() > density ? 0 : form == HM_BITS ? 1 : values[i];
    return buffer_of(form, rows, columns, values);
}

static hm_weights *weights_of(int lower, int upper, const float *values) {
    hm_weights *weights = hm_weights_new(&arena, lower, upper);
    hm_buffer_write(hm_weights_matrix(weights), (hm_range){0, lower}, values);
    hm_weights_refresh(weights);
    return weights;
}

/* The first layout's result is kept, and the others must have its bits. */
static void assert_same_bits(int layout, const void **first, const void *result, size_t bytes) {
    if (layout == 0) *first = result;
    ck_assert_msg(memcmp(*first, result, bytes) == 0, "%s on %d threads differs", SETS[layout / 2], 1 + layout % 2 * 2);
}

static double softplus(double x) { return fmax(x, 0) + log1p(exp(-fabs(x))); }

START_TEST(layer_updates_match_plain_sums) {
    const problem p = PROBLEMS[_i / 12];
    const hm_form form = (hm_form[]){HM_BITS, HM_FRACTIONS, HM_REALS}[_i % 3];
    const bool unrounded = _i / 6 % 2;
    const bool down = _i / 3 % 2; /* then the matrix is upper x lower, so that the sum is still over `lower` units */
    seed_numbers((unsigned)_i);
    const float *w = random_values(p.lower * p.upper, -p.spread, p.spread), *bias = random_values(p.upper, -2, 2);
    const hm_buffer *from = random_states(form, p.rows, p.lower, p.density);
    const float *x = values_of(from);
    const void *first[3] = {0};
    for (int layout = 0; layout < LAYOUTS && use_layout(layout); layout++) {
        hm_weights *weights = down ? weights_of(p.upper, p.lower, w) : weights_of(p.lower, p.upper, w);
        hm_input *input = hm_input_new(&arena, weights, down ? HM_DOWNWARD : HM_UPWARD, from);
        hm_buffer *means = buffer_of(HM_REALS, p.rows, p.upper, NULL),
                  *draws = buffer_of(HM_BITS, p.rows, p.upper, NULL);
        hm_totals *totals = hm_totals_new(&arena, p.rows, p.upper);
        double *normalisers = HM_NEW(&arena, double, p.rows);
        hm_kernel_update(&(hm_layer_update){.rows = p.rows,
                                            .inputs = &input,
                                            .input_count = 1,
                                            .own = buffer_of(HM_REALS, 1, p.upper, bias),
                                            .beta = 1,
                                            .unrounded = unrounded,
                                            .noise = {hm_key_new(1, HM_FOR_SAMPLING), 5},
                                            .draws = draws,
                                            .means = means,
                                            .tally = {totals, HM_NORMALISER, 1}});
        hm_totals_drain(totals, p.rows, normalisers);
        assert_same_bits(layout, &first[0], values_of(means), sizeof(float) * p.rows * p.upper);
        assert_same_bits(layout, &first[1], values_of(draws), sizeof(float) * p.rows * p.upper);
        assert_same_bits(layout, &first[2], normalisers, sizeof(double) * p.rows);
    }
    ck_assert(first[0] && first[2]);
    /* Six deviations of the sum of the roundings, or of float32's own. */
    const bool rounded = !unrounded && p.spread < 16;
    const double tolerance = 6 * sqrt(p.lower / 6.0) * p.spread * (rounded ? 1.0 / 1800 : 3e-7) + 1e-6;
    for (int r = 0; r < p.rows; r++) {
        double normaliser = 0, worst = 0;
        for (int j = 0; j < p.upper; j++) {
            double field = bias[j];
            for (int i = 0; i < p.lower; i++)
                field += (double)x[r * p.lower + i] * w[down ? j * p.lower + i : i * p.upper + j];
            worst = fmax(worst, fabs(((const float *)first[0])[r * p.upper + j] - 1 / (1 + exp(-field))));
            normaliser += softplus(field);
        }
        ck_assert_double_le(worst, tolerance / 4);
        ck_assert_double_eq_tol(((const double *)first[2])[r], normaliser,
                                tolerance * sqrt(p.upper) + 3e-7 * normaliser);
    }
}
END_TEST

START_TEST(the_largest_sums_do_not_overflow) {
    enum { LOWER = 9000, ROWS = 100 };
    if (!use_layout(_i)) return;
    const float *ones = random_values(ROWS * LOWER, 1, 1);
    for (int rows = 1; rows <= ROWS; rows += ROWS - 1) /* by lists, and by nibbles */
        for (int sign = -1; sign <= 1; sign += 2) {
            const double weight = sign * 2047.0 / 16384; /* rounds to the largest integer, exactly */
            hm_weights *weights = weights_of(LOWER, 1, random_values(LOWER, weight, weight));
            hm_input *input = hm_input_new(&arena, weights, HM_UPWARD, buffer_of(HM_BITS, rows, LOWER, ones));
            hm_buffer *means = buffer_of(HM_REALS, rows, 1, NULL);
            hm_kernel_update(&(hm_layer_update){.rows = rows,
                                                .inputs = &input,
                                                .input_count = 1,
                                                .own = buffer_of(HM_REALS, 1, 1, (float[]){(float)(-LOWER * weight)}),
                                                .beta = 1,
                                                .means = means});
            ck_assert_float_eq_tol(values_of(means)[rows - 1], 0.5, 1e-4);
        }
}
END_TEST

static const float *fields_but_for(const hm_buffer *idle, hm_weights *weights, const hm_buffer *from) {
    const int64_t units = hm_weights_matrix(weights)->columns;
    hm_input *input = hm_input_new(&arena, weights, HM_UPWARD, from);
    hm_buffer *fields = buffer_of(HM_REALS, from->rows, units, NULL);
    hm_kernel_update(&(hm_layer_update){.rows = from->rows,
                                        .inputs = &input,
                                        .input_count = 1,
                                        .own = buffer_of(HM_REALS, 1, units, NULL),
                                        .idle = idle,
                                        .fields = fields});
    return values_of(fields);
}

static const float *fields_from(hm_weights *weights, const hm_buffer *from) {
    return fields_but_for(NULL, weights, from);
}

START_TEST(idle_rows_leave_the_others_as_they_were) {
    enum { ROWS = 45, LOWER = 300, UPPER = 70 };
    ck_assert(hm_kernel_select(NULL, 3, &error) == HM_OK);
    seed_numbers(7);
    const double spread = _i < 2 ? 1 : 100; /* by products, and by reals */
    hm_weights *weights = weights_of(LOWER, UPPER, random_values(LOWER * UPPER, -spread, spread));
    const hm_buffer *from = random_states(_i % 2 ? HM_REALS : HM_FRACTIONS, ROWS, LOWER, 0.9);
    const float *idle = random_values(ROWS, -2, 1), *all = fields_from(weights, from);
    const float *some = fields_but_for(buffer_of(HM_REALS, 1, ROWS, idle), weights, from);
    for (int r = 0; r < ROWS; r++)
        if (idle[r] >= 0) ck_assert_mem_eq(some + r * UPPER, all + r * UPPER, sizeof(float) * UPPER);
    ck_assert_mem_ne(some, all, sizeof(float) * ROWS * UPPER);
}
END_TEST

/* Weights that round to themselves. Rows are sparse or dense, and some have the largest counts. */
START_TEST(counts_multiply_exactly) {
    enum { ROWS = 23, LOWER = 301, UPPER = 70, SCALE = 16384 };
    if (!use_layout(_i)) return;
    seed_numbers(5);
    float *w = random_values(LOWER * UPPER, -2047, 2047), *x = random_values(ROWS * LOWER, 0, 9);
    for (int i = 0; i < LOWER * UPPER; i++) w[i] = (i % 7 ? roundf(w[i]) : 2047) / SCALE;
    for (int i = 0; i < ROWS * LOWER; i++) x[i] = i < 4 * LOWER && i % 31 ? 0 : floorf(x[i]);
    x[4 * LOWER + 10] = x[9 * LOWER + 299] = INT16_MAX;
    x[12 * LOWER + 1] = INT16_MAX - 2046;
    x[17 * LOWER + 1] = INT16_MAX - 2047;
    const float *got = fields_from(weights_of(LOWER, UPPER, w), buffer_of(HM_COUNTS, ROWS, LOWER, x));
    int faults = 0;
    for (int at = 0; at < ROWS * UPPER; at++) {
        double field = 0;
        for (int i = 0; i < LOWER; i++) field += (double)x[at / UPPER * LOWER + i] * w[i * UPPER + at % UPPER];
        faults += got[at] != (float)field;
    }
    ck_assert_int_eq(faults, 0);
}
END_TEST

START_TEST(the_largest_products_do_not_overflow) {
    enum { LOWER = 9000, ROWS = 5 };
    if (!use_layout(_i)) return;
    const double weight = 2047.0 / 16384;
    hm_weights *weights = weights_of(LOWER, 1, random_values(LOWER, weight, weight));
    for (int sign = -1; sign <= 1; sign += 2)
        for (hm_form form = HM_FRACTIONS; form <= HM_REALS; form++) {
            const float *got =
                fields_from(weights, buffer_of(form, ROWS, LOWER, random_values(ROWS * LOWER, sign, sign)));
            for (int r = 0; r < ROWS; r++) ck_assert_double_eq_tol(got[r], sign * LOWER * weight, 0.01);
        }
}
END_TEST

/* Tiny ones keep their digits. Those far from 0, which would magnify the weights' rounding, are not rounded. */
START_TEST(reals_of_any_size_give_good_fields) {
    enum { ROWS = 6, LOWER = 300 };
    const double centre = (double[]){0, 0, 3000}[_i], spread = (double[]){1e-9, 3, 1}[_i];
    ck_assert(hm_kernel_select(NULL, 1, &error) == HM_OK);
    seed_numbers(6);
    float *w = random_values(LOWER, -1, 1), *x = random_values(ROWS * LOWER, centre - spread, centre + spread);
    hm_weights *weights = weights_of(LOWER, 1, w);
    const float *got = fields_from(weights, buffer_of(HM_REALS, ROWS, LOWER, x));
    for (int r = 0; r < ROWS; r++) {
        double field = 0;
        for (int i = 0; i < LOWER; i++) field += (double)x[r * LOWER + i] * w[i];
        ck_assert_double_eq_tol(got[r], field, 0.01 * spread + 2e-5 * centre);
    }
    x[7] = NAN;
    ck_assert(isnan(fields_from(weights, buffer_of(HM_REALS, ROWS, LOWER, x))[0]));
}
END_TEST

START_TEST(a_layer_too_wide_for_integers_is_still_summed) {
    enum { LOWER = 1100000 };
    ck_assert(use_layout(0));
    hm_weights *weights = weights_of(1, LOWER, random_values(LOWER, 0.0625, 0.0625));
    hm_input *input =
        hm_input_new(&arena, weights, HM_DOWNWARD, buffer_of(HM_BITS, 1, LOWER, random_values(LOWER, 1, 1)));
    hm_buffer *fields = buffer_of(HM_REALS, 1, 1, NULL);
    hm_kernel_update(&(hm_layer_update){
        .rows = 1, .inputs = &input, .input_count = 1, .own = buffer_of(HM_REALS, 1, 1, NULL), .fields = fields});
    ck_assert_float_eq(values_of(fields)[0], LOWER * 0.0625F);
}
END_TEST

START_TEST(kept_sums_give_the_bits_of_fresh_ones) {
    enum { ROWS = 50, LOWER = 1700, UPPER = 70 };
    if (!use_layout(_i)) return;
    seed_numbers(1);
    hm_weights *weights = weights_of(LOWER, UPPER, random_values(LOWER * UPPER, -0.1, 0.1));
    hm_buffer *from = random_states(HM_BITS, ROWS, LOWER, 0.5), *means = buffer_of(HM_REALS, ROWS, UPPER, NULL);
    hm_input *kept = hm_input_new(&arena, weights, HM_UPWARD, from);
    float *states = values_of(from);
    for (int step = 0; step < 5; step++) {
        for (int i = 0; i < ROWS * LOWER; i++) states[i] = next_number() < 0.02 ? 1 - states[i] : states[i];
        hm_buffer_write(from, (hm_range){0, ROWS}, states);
        if (step == 3) {
            hm_buffer_write(hm_weights_matrix(weights), (hm_range){0, 9}, random_values(9 * UPPER, -0.1, 0.1));
            hm_weights_refresh(weights);
        }
        const float *results[2];
        for (int fresh = 0; fresh < 2; fresh++) {
            hm_input *input = fresh ? hm_input_new(&arena, weights, HM_UPWARD, from) : kept;
            hm_kernel_update(&(hm_layer_update){.rows = ROWS,
                                                .inputs = &input,
                                                .input_count = 1,
                                                .own = buffer_of(HM_REALS, 1, UPPER, NULL),
                                                .beta = 1,
                                                .repeats = true,
                                                .means = means});
            results[fresh] = values_of(means);
        }
        ck_assert_mem_eq(results[0], results[1], sizeof(float) * ROWS * UPPER);
    }
}
END_TEST

START_TEST(a_rise_is_the_difference_of_normalisers) {
    enum { UNITS = 100 };
    const double rise = (double[]){0.5, 0.01, -0.01, 1e-6}[_i];
    seed_numbers(2);
    const float *bias = random_values(UNITS, -20, 20), *base = random_values(UNITS, -2, 2);
    double expected = 0;
    for (int i = 0; i < UNITS; i++) {
        const double gap = bias[i] - base[i];
        expected += softplus(base[i] + 0.5 * gap) - softplus(base[i] + (0.5 - rise) * gap);
    }
    const void *first = NULL;
    for (int layout = 0; layout < LAYOUTS && use_layout(layout); layout++) {
        hm_totals *totals = hm_totals_new(&arena, 1, UNITS);
        double *total = HM_NEW(&arena, double, 1);
        hm_kernel_update(&(hm_layer_update){.rows = 1,
                                            .own = buffer_of(HM_REALS, 1, UNITS, bias),
                                            .base = buffer_of(HM_REALS, 1, UNITS, base),
                                            .beta = 0.5F,
                                            .tally = {totals, HM_RISE, rise}});
        hm_totals_drain(totals, 1, total);
        ck_assert_double_eq_tol(*total / expected, 1, 5e-6);
        assert_same_bits(layout, &first, total, sizeof *total);
    }
}
END_TEST

/* The known answer for a zero counter and key, from the authors' Random123 test vectors. */
START_TEST(noise_is_philox) {
    static const uint32_t WORDS[] = {0x5F6FB709, 0x0D893F64, 0x4F121F81, 0x4F730A48};
    static const int UNITS[] = {0, 1, 32, 33};
    if (!use_layout(_i)) return;
    hm_buffer *noise = buffer_of(HM_REALS, 1, 64, NULL);
    hm_kernel_fill_uniform(noise, (hm_key){0}, 1 / sqrtf(12));
    for (int i = 0; i < 4; i++)
        ck_assert_double_eq_tol(values_of(noise)[UNITS[i]] + 0.5, ((WORDS[i] & 0x7FFFFF) + 0.5) / 0x1p23, 1e-7);
}
END_TEST

START_TEST(draws_are_independent_across_units_and_rows) {
    enum { ROWS = 4000, UNITS = 130 };
    if (!use_layout(_i)) return;
    hm_buffer *bits = buffer_of(HM_BITS, ROWS, UNITS, NULL);
    hm_kernel_draw(buffer_of(HM_REALS, ROWS, UNITS, random_values(ROWS * UNITS, 0.25, 0.25)),
                   (hm_noise){hm_key_new(7, HM_FOR_SAMPLING), 0}, bits);
    const float *values = values_of(bits);
    static const int LAGS[] = {1, 2, 32, 64, UNITS};
    for (size_t lag = 0; lag < HM_COUNT(LAGS); lag++) {
        int counts[4] = {0};
        for (int i = 0; i + LAGS[lag] < ROWS * UNITS; i += 3) counts[(int)(2 * values[i] + values[i + LAGS[lag]])]++;
        ck_assert(counts_match(counts, (double[]){9 / 16.0, 3 / 16.0, 3 / 16.0, 1 / 16.0}, 4));
    }
}
END_TEST

START_TEST(pairs_and_columns_match_plain_sums) {
    const problem p = (problem[]){{150, 70, 66, 0.1, 0}, {1700, 300, 3, 0.7, 0}, {0, 5, 5, 1, 0}}[_i / 2];
    const bool graded = _i % 2;
    seed_numbers((unsigned)_i);
    const hm_phase phases[] = {
        {random_states(graded ? HM_FRACTIONS : HM_BITS, p.rows, p.lower, p.density),
         random_states(HM_FRACTIONS, p.rows, p.upper, 1)},
        {random_states(HM_BITS, p.rows, p.lower, p.density), random_states(HM_FRACTIONS, p.rows, p.upper, 1)}};
    double *pairs = HM_NEW(&arena, double, p.lower *p.upper), *columns = HM_NEW(&arena, double, p.lower);
    for (int phase = 0; phase < 2; phase++) {
        const float *x = values_of(phases[phase].lower), *y = values_of(phases[phase].upper);
        for (int at = 0; at < p.rows * p.lower; at++) {
            if (phase == 0) columns[at % p.lower] += roundf(x[at] * HM_ONE);
            for (int j = 0; j < p.upper; j++)
                pairs[at % p.lower * p.upper + j] +=
                    (phase ? -1.0 : 1.0) * x[at] * roundf(y[at / p.lower * p.upper + j] * HM_ONE);
        }
    }
    const void *first = NULL;
    for (int layout = 0; layout < LAYOUTS && use_layout(layout); layout++) {
        hm_buffer *sums = buffer_of(HM_SUMS, p.lower, p.upper, NULL), *totals = buffer_of(HM_SUMS, 1, p.lower, NULL);
        hm_pairs *factors = hm_pairs_new(&arena, phases[0], phases[1]);
        hm_pairs_gather(factors);
        hm_pairs_expand(factors, sums);
        hm_kernel_sum_columns(&(hm_column_sum){.states = phases[0].lower}, totals);
        const float *got = values_of(sums), *got_columns = values_of(totals);
        double worst = 0;
        for (int i = 0; i < p.lower * p.upper; i++) worst = fmax(worst, fabs(got[i] - pairs[i]));
        ck_assert_double_le(worst, graded ? 2 * sqrt(p.rows * p.density) : 0);
        for (int i = 0; i < p.lower; i++) ck_assert_double_eq(got_columns[i], columns[i]);
        assert_same_bits(layout, &first, got, sizeof(float) * p.lower * p.upper);
    }
}
END_TEST

static hm_buffer *states_within(hm_form form, int rows, int columns, double low, double high) {
    return buffer_of(form, rows, columns, random_values(rows * columns, low, high));
}

START_TEST(pairs_with_reals_match_plain_sums) {
    enum { ROWS = 150, LOWER = 70, UPPER = 66 };
    static const struct {
        hm_form plus, minus, upper;
        double lower_size, upper_size, tolerance; /* of a product, over those sizes */
    } CASES[] = {
        {HM_REALS, HM_REALS, HM_FRACTIONS, 5, 1, 1e-4},   {HM_REALS, HM_REALS, HM_REALS, 5, 9, 2e-4},
        {HM_BITS, HM_BITS, HM_REALS, 1, 1e-6, 2e-4},      {HM_SPINS, HM_SPINS, HM_REALS, 1, 9, 2e-4},
        {HM_COUNTS, HM_COUNTS, HM_REALS, 9, 9, 2e-4},     {HM_FRACTIONS, HM_BITS, HM_REALS, 1, 9, 2e-4},
        {HM_REALS, HM_REALS, HM_FRACTIONS, 1e4, 1, 1e-6}, {HM_SPINS, HM_SPINS, HM_REALS, 1, 1e4, 1e-6},
    };
    const double size = CASES[_i].lower_size, reach = CASES[_i].upper_size;
    seed_numbers((unsigned)_i);
    hm_phase phases[2];
    double *pairs = HM_NEW(&arena, double, (LOWER * UPPER));
    for (int phase = 0; phase < 2; phase++) {
        const hm_form form = phase ? CASES[_i].minus : CASES[_i].plus;
        phases[phase] = (hm_phase){states_within(form, ROWS, LOWER, form == HM_COUNTS ? 0 : -size, size),
                                   states_within(CASES[_i].upper, ROWS, UPPER, -reach, reach / (2 - phase))};
        const float *x = values_of(phases[phase].lower), *y = values_of(phases[phase].upper);
        for (int at = 0; at < ROWS * LOWER; at++)
            for (int j = 0; j < UPPER; j++)
                pairs[at % LOWER * UPPER + j] += (phase ? -1.0 : 1.0) * x[at] * y[at / LOWER * UPPER + j];
    }
    const void *first = NULL;
    for (int layout = 0; layout < LAYOUTS && use_layout(layout); layout++) {
        hm_buffer *sums = buffer_of(HM_REALS, LOWER, UPPER, NULL);
        hm_pairs *factors = hm_pairs_new(&arena, phases[0], phases[1]);
        hm_pairs_gather(factors);
        hm_pairs_expand(factors, sums);
        assert_same_bits(layout, &first, values_of(sums), sizeof(float) * LOWER * UPPER);
    }
    ck_assert(first);
    double worst = 0;
    for (int i = 0; i < LOWER * UPPER; i++) worst = fmax(worst, fabs(((const float *)first)[i] - pairs[i]));
    ck_assert_double_le(worst, 4 * sqrt(2 * ROWS) * CASES[_i].tolerance * size * reach);
}
END_TEST

START_TEST(a_step_follows_its_formula) {
    enum { LOWER = 333, UPPER = 130, ALL = LOWER * UPPER };
    const hm_step_rule rule = {0.5F, 0.9F, 0.99F, 1e-3F};
    const bool has_first = _i & 1, has_second = _i & 2;
    seed_numbers(4);
    const float *w = random_values(ALL, -1, 1), *first = random_values(ALL, -1, 1),
                *second = random_values(ALL, 0.5, 1);
    const hm_buffer *sums = buffer_of(HM_SUMS, LOWER, UPPER, random_values(ALL, -1000, 1000));
    const float *terms = values_of(sums), *m = random_values(LOWER, 0, 1), *a = random_values(LOWER, -1, 1);
    const float *n = random_values(UPPER, 0, 1), *b = random_values(UPPER, -1, 1);
    const void *results[3] = {0};
    for (int layout = 0; layout < LAYOUTS && use_layout(layout); layout++) {
        hm_weights *weights = weights_of(LOWER, UPPER, w);
        const hm_weight_gradient gradient = {{{.expanded = sums, .factor = 1e-3F}},
                                             1,
                                             {buffer_of(HM_REALS, 1, LOWER, m), buffer_of(HM_REALS, 1, LOWER, a),
                                              buffer_of(HM_REALS, 1, LOWER, NULL), NULL},
                                             {buffer_of(HM_REALS, 1, UPPER, n), buffer_of(HM_REALS, 1, UPPER, b),
                                              buffer_of(HM_REALS, 1, UPPER, NULL), NULL},
                                             .decay = 0.1F};
        const hm_moments moments = {has_first ? buffer_of(HM_REALS, LOWER, UPPER, first) : NULL,
                                    has_second ? buffer_of(HM_REALS, LOWER, UPPER, second) : NULL};
        hm_kernel_step_weights(weights, &gradient, moments, rule);
        assert_same_bits(layout, &results[0], values_of(hm_weights_matrix(weights)), sizeof(float) * ALL);
        assert_same_bits(layout, &results[1], values_of(gradient.lower.bias), sizeof(float) * LOWER);
        assert_same_bits(layout, &results[2], values_of(gradient.upper.bias), sizeof(float) * UPPER);
    }
    ck_assert(results[0] && results[1] && results[2]);
    double lower_bias[LOWER] = {0}, upper_bias[UPPER] = {0}, worst = 0;
    for (int at = 0; at < ALL; at++) {
        const int i = at / UPPER, j = at % UPPER;
        const double g = 1e-3 * terms[at] - m[i] * b[j] - a[i] * n[j] - 0.1 * w[at];
        const double step = 0.5 * (has_first ? 0.9 * first[at] + 0.1 * g : g) /
                            (has_second ? sqrt(0.99 * second[at] + 0.01 * g * g) + 1e-3 : 1);
        worst = fmax(worst, fabs(((const float *)results[0])[at] - (w[at] + step)));
        lower_bias[i] -= step * n[j];
        upper_bias[j] -= step * m[i];
    }
    ck_assert_double_le(worst, 2e-6);
    for (int i = 0; i < LOWER; i++) ck_assert_double_eq_tol(((const float *)results[1])[i], lower_bias[i], 1e-4);
    for (int j = 0; j < UPPER; j++) ck_assert_double_eq_tol(((const float *)results[2])[j], upper_bias[j], 1e-4);
}
END_TEST

START_TEST(weights_that_are_not_finite_show) {
    if (!use_layout(_i)) return;
    float *values = random_values(70 * 70, -1, 1);
    values[4000] = -3;
    ck_assert_float_eq(hm_weights_largest(weights_of(70, 70, values)), 3);
    values[100] = NAN;
    ck_assert(!isfinite(hm_weights_largest(weights_of(70, 70, values))));
    ck_assert(!hm_kernel_is_finite(buffer_of(HM_REALS, 1, 200, values)));
    ck_assert(hm_kernel_is_finite(buffer_of(HM_REALS, 1, 100, values)));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, layer_updates_match_plain_sums, 0, 12 * HM_COUNT(PROBLEMS));
    tcase_add_loop_test(tests, the_largest_sums_do_not_overflow, 0, LAYOUTS);
    tcase_add_loop_test(tests, idle_rows_leave_the_others_as_they_were, 0, 4);
    tcase_add_loop_test(tests, counts_multiply_exactly, 0, LAYOUTS);
    tcase_add_loop_test(tests, the_largest_products_do_not_overflow, 0, LAYOUTS);
    tcase_add_loop_test(tests, reals_of_any_size_give_good_fields, 0, 3);
    tcase_add_test(tests, a_layer_too_wide_for_integers_is_still_summed);
    tcase_add_loop_test(tests, kept_sums_give_the_bits_of_fresh_ones, 0, LAYOUTS);
    tcase_add_loop_test(tests, a_rise_is_the_difference_of_normalisers, 0, 4);
    tcase_add_loop_test(tests, noise_is_philox, 0, LAYOUTS);
    tcase_add_loop_test(tests, draws_are_independent_across_units_and_rows, 0, LAYOUTS);
    tcase_add_loop_test(tests, pairs_and_columns_match_plain_sums, 0, 6);
    tcase_add_loop_test(tests, pairs_with_reals_match_plain_sums, 0, 8);
    tcase_add_loop_test(tests, a_step_follows_its_formula, 0, 4);
    tcase_add_loop_test(tests, weights_that_are_not_finite_show, 0, LAYOUTS);
}
