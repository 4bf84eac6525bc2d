/* Each step of preprocessing, its undoing and its Jacobian, against the plain formulas. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "data/preprocess/pipeline.h"
#include "support/testing.h"

#define SHAPE(...) (&(hm_shape){HM_COUNT(((int64_t[]){__VA_ARGS__})), {__VA_ARGS__}})
#define FLOATS(...) ((float[]){__VA_ARGS__})
#define assert_values(got, ...) check_close(got, FLOATS(__VA_ARGS__), HM_COUNT(FLOATS(__VA_ARGS__)), 1e-6)
#define assert_shape(shape, ...) ck_assert_mem_eq((shape)->size, SHAPE(__VA_ARGS__)->size, sizeof(shape)->size)

static hm_job job;
static hm_pipeline *pipeline;

static void check_close(const float *got, const float *wanted, size_t count, double tolerance) {
    for (size_t i = 0; i < count; i++)
        if (isnan(wanted[i]) ? !isnan(got[i]) : !(fabsf(got[i] - wanted[i]) <= tolerance * (1 + fabsf(wanted[i]))))
            ck_abort_msg("value %zu is %.9g, not %.9g", i, got[i], wanted[i]);
}

static hm_status build_input(const char *input, const hm_shape *row) {
    const char *text = hm_format(&arena, "{model: {pathways: {v: {input: {%s}}}}, stages: []}", input);
    HM_TRY(hm_job_parse(&arena, text, "job", (hm_strings){0}, &job, &error));
    return hm_pipeline_new(&arena, job.pathways, row, &pipeline, &error);
}

static hm_status build(const char *steps, const hm_shape *row) {
    return build_input(hm_format(&arena, "preprocess: [%s]", steps), row);
}

static int64_t width_after(int steps) { return hm_shape_product(hm_pipeline_shape(pipeline, steps), 0); }
static const hm_shape *final_shape(void) { return hm_pipeline_shape(pipeline, hm_pipeline_length(pipeline)); }

static hm_status run(const float *values, int64_t rows, const hm_shape *shape, float **out) {
    const int ready = hm_pipeline_ready(pipeline);
    hm_key *keys = HM_NEW(&arena, hm_key, rows);
    for (int64_t r = 0; r < rows; r++) keys[r] = hm_key_at((hm_key){0}, r);
    *out = HM_NEW(&arena, float, rows *hm_pipeline_patches(pipeline) * width_after(ready));
    return hm_runner_apply(hm_runner_new(&arena, pipeline, (hm_range){0, ready}, false),
                           &(hm_runner_input){values, {0, rows}, keys, shape}, *out, &error);
}

static float *applied(const float *values, int64_t rows) {
    float *out = NULL;
    assert_ok(run(values, rows, NULL, &out));
    return out;
}

static float *undone(const float *values, int64_t rows) {
    float *out = HM_NEW(&arena, float, rows *hm_shape_product(hm_pipeline_undone_shape(pipeline), 0));
    hm_runner_undo(hm_runner_new_undoing(&arena, pipeline, false), values, rows, out);
    return out;
}

typedef struct {
    hm_supply supply;
    const float *values;
    int64_t rows;
} plain_supply;

static hm_status next_slab(hm_supply *supply, int64_t index, const float **values, int64_t *rows, hm_error *failure) {
    (void)failure;
    const plain_supply *self = (plain_supply *)supply;
    const int64_t first = hm_min(self->rows, index * supply->most_rows);
    *values = self->values + first * supply->columns;
    *rows = hm_min(supply->most_rows, self->rows - first);
    return HM_OK;
}

static hm_status fit(const float *values, int64_t rows) {
    const hm_cluster alone = hm_cluster_alone();
    while (hm_pipeline_ready(pipeline) < hm_pipeline_length(pipeline)) {
        plain_supply supply = {{width_after(hm_pipeline_ready(pipeline)), 2, next_slab},
                               applied(values, rows),
                               rows * hm_pipeline_patches(pipeline)};
        HM_TRY(hm_pipeline_fit_next(pipeline, &alone, &supply.supply, &error));
    }
    return HM_OK;
}

static float *counting(int64_t count) {
    float *values = HM_NEW(&arena, float, count);
    for (int64_t i = 0; i < count; i++) values[i] = (float)i;
    return values;
}

/* Each column is a mix of those before it, times `growth` to the power of its index. */
static float *correlated(int64_t rows, int64_t width, double growth) {
    float *values = HM_NEW(&arena, float, rows *width);
    for (int64_t r = 0; r < rows; r++) {
        double mix = 0;
        for (int64_t i = 0; i < width; i++) {
            mix = 0.8 * mix + (double)(hm_key_at((hm_key){1, 2}, r * width + i).high >> 11) * 0x1p-53;
            values[r * width + i] = (float)(mix * pow(growth, (double)i));
        }
    }
    return values;
}

static double covariance(const float *a, const float *b, int64_t rows, int64_t width) {
    double sum = 0, mean_a = 0, mean_b = 0;
    for (int64_t r = 0; r < rows; r++) mean_a += a[r * width] / (double)rows, mean_b += b[r * width] / (double)rows;
    for (int64_t r = 0; r < rows; r++) sum += (a[r * width] - mean_a) * (b[r * width] - mean_b);
    return sum / (double)rows;
}

static void write_npy(const char *path, const char *shape, const float *values, size_t count) {
    FILE *file = fopen(path, "wb");
    fwrite("\x93NUMPY\1\0\x76\0", 1, 10, file);
    fprintf(file, "%-117s\n", hm_format(&arena, "{'descr': '<f4', 'fortran_order': False, 'shape': (%s), }", shape));
    fwrite(values, sizeof *values, count, file);
    fclose(file);
}

START_TEST(scale_and_binarize_keep_what_is_missing) {
    assert_ok(build("{scale: 4}, binarize", SHAPE(4)));
    assert_values(applied(FLOATS(0, 2, 3, NAN), 1), 0, 0, 1, NAN);
    assert_values(undone(FLOATS(0, 1, 0.5F, 0), 1), 0, 4, 2, 0);
    ck_assert(hm_pipeline_undone_scale(pipeline) == 4 && isnan(hm_pipeline_log_jacobian(pipeline)));
    ck_assert(hm_pipeline_keeps_zeros(pipeline, (hm_range){0, 2}) && !hm_pipeline_draws(pipeline));
    assert_ok(build("{binarize: {threshold: -1}}, contrast, {binarize: sample}", SHAPE(4)));
    ck_assert(!hm_pipeline_keeps_zeros(pipeline, (hm_range){0, 1}));
    ck_assert(!hm_pipeline_keeps_zeros(pipeline, (hm_range){1, 1}) && hm_pipeline_draws(pipeline));
}

START_TEST(log_counts_is_log1p) {
    float counts[] = {0, 1, 7, 4095, 4096, 0.25F, 1e-12F, 3e30F, NAN}, wanted[HM_COUNT(counts)];
    for (size_t i = 0; i < HM_COUNT(counts); i++) wanted[i] = log1pf(counts[i]);
    assert_ok(build("log_counts", SHAPE(3)));
    check_close(applied(counts, 3), wanted, HM_COUNT(counts), 1e-7);
    check_close(undone(wanted, 3), counts, HM_COUNT(counts), 1e-5);
    float *out = NULL;
    assert_fails(run(FLOATS(1, 1, 1, 1, -2, 1), 2, NULL, &out), HM_BAD_INPUT, "log_counts: -2 is negative");
    ck_assert_ptr_nonnull(strstr(error.message, "row 1 "));

    float sparse[] = {1, 3, 4, 100000};
    assert_ok(build("{log_counts: {round: true}}", SHAPE(3)));
    ck_assert(hm_pipeline_keeps_zeros(pipeline, (hm_range){0, 1}));
    assert_ok(hm_pipeline_apply_to_values(pipeline, (hm_range){0, 1}, sparse, 4, &error));
    assert_values(sparse, 1, 1, 2, 12);
    assert_fails(hm_pipeline_apply_to_values(pipeline, (hm_range){0, 1}, FLOATS(-1), 1, &error), HM_BAD_INPUT, "-1");
}

START_TEST(square_root_is_undone_from_zero_up) {
    assert_ok(build("square_root", SHAPE(4)));
    check_close(applied(FLOATS(0, 0.25F, 9, NAN), 1), FLOATS(0, 0.5F, 3, NAN), 4, 1e-7);
    assert_values(undone(FLOATS(0, 0.5F, 3, -1), 1), 0, 0.25F, 9, 0);
    float *out = NULL;
    assert_fails(run(FLOATS(1, -2, 1, 1), 1, NULL, &out), HM_BAD_INPUT, "square_root: -2 is negative");
}

START_TEST(contrast_uses_the_row_alone) {
    const float rows[] = {NAN, 1e7F, 1e7F + 4, 0.1F, 0.1F, 0.1F, NAN, NAN, NAN};
    assert_ok(build("contrast", SHAPE(3)));
    assert_values(applied(rows, 3), NAN, -1, 1, 0, 0, 0, NAN, NAN, NAN);
    assert_ok(build("{contrast: {epsilon: 12}}", SHAPE(3)));
    assert_values(applied(rows, 1), NAN, -0.5F, 0.5F);
    assert_ok(build("{contrast: {divide: false}}", SHAPE(11)));
    assert_values(applied(counting(11), 1), -5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5);
    assert_values(undone(counting(11), 1), 0, 1, 2);
}

/* The columns: a large mean, a gap, a constant, and nothing at all. */
START_TEST(standardize_copes_with_any_column) {
    const float rows[] = {1e7F, 0, 0.1F, NAN, 1e7F + 2, NAN, 0.1F, NAN, 1e7F, 14, 0.1F, NAN, 1e7F + 2, NAN, 0.1F, NAN};
    assert_ok(build("standardize", SHAPE(4)));
    ck_assert_int_eq(hm_pipeline_ready(pipeline), 0);
    assert_ok(fit(rows, 4));
    assert_values(applied(rows, 2), -1, -1, 0, NAN, 1, NAN, 0, NAN);
    assert_values(applied(FLOATS(1e7F + 4, 7, 10.1F, 5), 1), 3, 0, 2, 1); /* 25 is the mean of the variances 1 and 49 */
    check_close(undone(applied(rows, 4), 4), rows, 16, 1e-7);

    assert_ok(build("{standardize: all}", SHAPE(2)));
    assert_ok(fit(FLOATS(1, 3, NAN, 3, 1, NAN), 3));
    assert_values(applied(FLOATS(0, 5), 1), -2, 3);
    assert_ok(build("{standardize: all}", SHAPE(3)));
    assert_ok(fit(FLOATS(0.1F, 0.1F, 0.1F), 1));
    assert_values(applied(FLOATS(0.1F, 1.1F, 0.1F), 1), 0, 1, 0);
}

START_TEST(standardize_does_not_depend_on_the_order_of_rows) {
    enum { ROWS = 999, WIDTH = 5 };
    float *rows = correlated(ROWS, WIDTH, 30), *reversed = HM_NEW(&arena, float, ROWS *WIDTH);
    double jacobians[2], wanted = 0;
    for (int64_t r = 0; r < ROWS; r++)
        memcpy(reversed + r * WIDTH, rows + (ROWS - 1 - r) * WIDTH, sizeof(float[WIDTH]));
    for (int order = 0; order < 2; order++) {
        assert_ok(build("standardize", SHAPE(WIDTH)));
        assert_ok(fit(order ? reversed : rows, ROWS));
        jacobians[order] = hm_pipeline_log_jacobian(pipeline);
    }
    for (int i = 0; i < WIDTH; i++) wanted -= log(covariance(rows + i, rows + i, ROWS, WIDTH)) / 2;
    ck_assert(jacobians[0] == jacobians[1]);
    ck_assert_double_eq_tol(jacobians[0], wanted, 1e-11);
}

START_TEST(crop_finds_the_spatial_axes) {
    const hm_shape *rows[][2] = {
        {SHAPE(9), SHAPE(2)},
        {SHAPE(3, 9), SHAPE(2, 2)},
        {SHAPE(3, 9, 9), SHAPE(3, 2, 2)},
        {SHAPE(9, 9, 3), SHAPE(2, 2, 3)},
        {SHAPE(9, 9, 9), SHAPE(2, 2, 2)},
        {SHAPE(1, 9, 9, 9), SHAPE(1, 2, 2, 2)},
        {SHAPE(9, 9, 9, 9), SHAPE(2, 2, 2, 9)},
    };
    for (size_t i = 0; i < HM_COUNT(rows); i++) {
        assert_ok(build("{crop: 2}", rows[i][0]));
        ck_assert_mem_eq(final_shape()->size, rows[i][1]->size, sizeof rows[i][1]->size);
    }
    assert_ok(build("{crop: {size: [1, 2]}}", SHAPE(2, 3, 5)));
    assert_values(applied(counting(60), 2), 6, 7, 21, 22, 36, 37, 51, 52);
    assert_ok(build("{crop: {size: [2, 1], start: [0, 2]}}", SHAPE(3, 3)));
    assert_values(applied(counting(9), 1), 2, 5);
    assert_values(undone(FLOATS(7, 8), 1), 0, 0, 7, 0, 0, 8, 0, 0, 0);
}

START_TEST(sizes_that_do_not_fit_are_named) {
    assert_fails(build("{crop: 6}", SHAPE(1, 5, 7)), HM_BAD_INPUT, "crop: `size` comes to 1 x 6 x 6, which does not");
    assert_fails(build("{crop: {size: 3, start: 3}}", SHAPE(5, 7)), HM_BAD_INPUT, "starts at 3 x 3");
    assert_fails(build("{downsample: 6}", SHAPE(5, 7)), HM_BAD_INPUT, "a row of 5 x 7");
    assert_fails(build("{crop: {size: [2, 2]}}", SHAPE(16)), HM_BAD_INPUT, "`shape` gives flat rows axes");
    assert_fails(build("{whiten: {components: 5}}", SHAPE(4)), HM_BAD_INPUT, "only 4 values");
    assert_fails(build_input("shape: [2, 2], preprocess: [{crop: 2}]", SHAPE(16)), HM_BAD_INPUT, "before any");
    assert_ok(build_input("shape: [4, 4], preprocess: [{crop: 2}]", SHAPE(16)));
    assert_values(applied(counting(16), 1), 5, 6, 9, 10);
    assert_fails(build("standardize, {patches: {size: 2, count: 1}}", SHAPE(4)), HM_BAD_INPUT, "must come after");
    assert_fails(build("{patches: {size: 2, count: 1}}, {patches: {size: 1, count: 1}}", SHAPE(4)), HM_BAD_INPUT,
                 "once");
}

START_TEST(downsample_takes_means_of_blocks) {
    assert_ok(build("{downsample: 2}", SHAPE(3, 3)));
    assert_values(applied(FLOATS(1, 2, 3, NAN, 6, 5, 7, 8, NAN), 1), 3, 4, 7.5F, NAN);
    assert_values(undone(FLOATS(1, 2, 3, 4), 1), 1, 1, 2, 1, 1, 2, 3, 3, 4);

    /* The mean of a block of counted values is the value at its middle. */
    assert_ok(build("{downsample: {by: [2, 3, 2]}}", SHAPE(6, 6, 4, 2)));
    assert_shape(final_shape(), 3, 2, 2, 2);
    const float *means = applied(counting(576), 2), *repeated = undone(means, 2);
    for (int i = 0; i < 576; i++) {
        const int x = i / 48 / 2, y = i / 8 % 6 / 3, z = i / 2 % 4 / 2, t = i % 2;
        const double middle = (2 * x + 0.5) * 48 + (3 * y + 1) * 8 + (2 * z + 0.5) * 2 + t;
        ck_assert(means[x * 8 + y * 4 + z * 2 + t] == middle && repeated[i] == middle);
    }
}

START_TEST(a_mask_follows_earlier_steps) {
    write_npy("two.npy", "2, 2, 2", FLOATS(0, 3, 0, NAN, 0, -1, 1, 0), 8);
    assert_ok(build("{mask: two.npy}", SHAPE(2, 2)));
    assert_values(applied(counting(8), 2), 1, 2, 5, 6);
    assert_values(undone(FLOATS(7, 8), 1), 0, 7, 8, 0);
    assert_ok(build("{mask: two.npy}", SHAPE(3, 2, 2)));
    assert_values(applied(counting(12), 1), 1, 2, 5, 6, 9, 10);
    assert_ok(build("{downsample: 2}, {mask: two.npy}", SHAPE(4, 4)));
    assert_values(applied(counting(16), 1), 4.5F, 10.5F);

    write_npy("one.npy", "2, 6", FLOATS(1, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1), 12);
    assert_ok(build("{crop: {size: [2, 4]}}, {scale: 0.5}, {downsample: 2}, {mask: one.npy}", SHAPE(2, 6)));
    assert_shape(final_shape(), 1);
    assert_values(applied(counting(12), 1), 13);
    assert_fails(build("{crop: 2}, {mask: one.npy}", SHAPE(6, 2)), HM_BAD_INPUT,
                 "its shape is 2 x 6, but a row here is 2 x 2, and in the file 6 x 2");
    assert_fails(build("{crop: 1}, {mask: one.npy}", SHAPE(2, 6)), HM_BAD_INPUT, "no value would be left");
}

START_TEST(patches_come_from_every_place_alike) {
    enum { COUNT = 6000 };
    assert_ok(build("{scale: 0.5}, {patches: {size: [2, 3], count: 6000}}", SHAPE(1, 4, 4)));
    ck_assert(hm_pipeline_takes_any_shape(pipeline) && hm_pipeline_patches(pipeline) == COUNT);
    const float *patches = undone(applied(counting(16), 1), COUNT);
    int seen[16] = {0};
    for (int64_t p = 0; p < COUNT; p++) {
        const float at = patches[6 * p];
        assert_values(patches + 6 * p, at, at + 1, at + 2, at + 4, at + 5, at + 6);
        seen[(int)at]++;
    }
    for (int at = 0; at < 16; at++) ck_assert_double_eq_tol(seen[at], at < 12 && at % 4 < 2 ? 1000 : 0, 120);
    ck_assert_double_eq_tol(hm_pipeline_log_jacobian(pipeline), 6 * log(2), 1e-12);

    assert_ok(build("{patches: {size: [2, 3], count: 6000}}", SHAPE(4, 4)));
    check_close(applied(counting(16), 1), patches, 6 * (size_t)COUNT, 0);
}

START_TEST(patches_come_from_rows_of_any_size) {
    float *out = NULL, most = 0;
    assert_ok(build("{crop: {size: [4, 4]}}, {patches: {size: 2, count: 1}}", SHAPE(1, 4, 4)));
    assert_shape(hm_pipeline_undone_shape(pipeline), 1, 2, 2);
    assert_ok(build("{downsample: 2}, {patches: {size: 2, count: 50}}", SHAPE(1, 4, 4)));
    assert_shape(hm_pipeline_undone_shape(pipeline), 1, 4, 4);
    assert_ok(run(counting(6000), 1, SHAPE(1, 60, 100), &out));
    for (const float *patch = out; patch < out + 200; patch += 4) {
        assert_values(patch, *patch, *patch + 2, *patch + 200, *patch + 202);
        most = fmaxf(most, *patch);
    }
    ck_assert(most > 5000);
    assert_fails(run(counting(16), 1, SHAPE(1, 2, 8), &out), HM_BAD_INPUT, "does not fit in a row of 1 x 1 x 4");
    assert_fails(run(counting(48), 1, SHAPE(3, 4, 4), &out), HM_BAD_INPUT, "patches of 3 x 2 x 2, but");
}

/* Whitening W is ZCA just when W is symmetric, and so when the covariance of its input with its output is. */
START_TEST(whitening_gives_the_identity) {
    enum { ROWS = 500, WIDTH = 12 };
    const bool zca = _i % 2;
    const float *rows = correlated(ROWS, WIDTH, _i < 2 ? 1 : 3);
    assert_ok(build(zca ? "whiten" : "{whiten: pca}", SHAPE(3, 4)));
    ck_assert_int_eq(final_shape()->axes, zca ? 2 : 1);
    assert_ok(fit(rows, ROWS));
    const float *white = applied(rows, ROWS);
    for (int i = 0; i < WIDTH; i++)
        for (int j = 0; j < WIDTH; j++) {
            ck_assert_double_eq_tol(covariance(white + i, white + j, ROWS, WIDTH), i == j, 1e-4);
            if (_i == 1)
                ck_assert_double_eq_tol(covariance(rows + i, white + j, ROWS, WIDTH),
                                        covariance(rows + j, white + i, ROWS, WIDTH), 1e-5);
        }
    check_close(undone(white, ROWS), rows, (size_t)ROWS * WIDTH, 1e-4);
    ck_assert_mem_eq(applied(rows + (int64_t)499 * WIDTH, 1), white + (int64_t)499 * WIDTH, sizeof(float[WIDTH]));
}

START_TEST(whitening_leaves_empty_directions_at_zero) {
    const struct {
        const char *before;
        int rows, rank;
    } cases[] = {{"{contrast: {divide: false}},", 200, 7}, {"contrast,", 200, 7}, {"", 4, 3}};
    float *rows = correlated(200, 8, 1);
    for (size_t c = 0; c < HM_COUNT(cases); c++) {
        assert_ok(build(hm_format(&arena, "%s {whiten: pca}", cases[c].before), SHAPE(8)));
        assert_ok(fit(rows, cases[c].rows));
        const float *white = applied(rows, 200);
        for (int i = 0; i < 8; i++)
            ck_assert_double_eq_tol(covariance(white + i, white + i, cases[c].rows, 8), i < cases[c].rank, 1e-4);
        ck_assert(white[199 * 8 + 7] == 0 && isnan(hm_pipeline_log_jacobian(pipeline)));
    }
    assert_ok(build("whiten", SHAPE(2)));
    assert_ok(fit(FLOATS(5, 0.1F, 9, 0.1F), 2));
    assert_values(applied(FLOATS(11, 1000), 1), 2, 0);
    assert_values(undone(FLOATS(2, 3), 1), 11, 0.1F);

    assert_ok(build("whiten", SHAPE(2)));
    assert_fails(fit(correlated(50, 2, 1e12), 50), HM_BAD_INPUT, "whiten: column 0 has a deviation of");
    assert_fails(fit(correlated(50, 2, 5e6), 50), HM_BAD_INPUT, "whiten: axis 1 has a deviation of");
}

START_TEST(whitening_takes_its_keys_and_whole_rows_only) {
    const float rows[] = {NAN, NAN, NAN, NAN, 3, 0, NAN, NAN, -3, 0, 0, 1, 0, -1}; /* variances 4.5 and 0.5 */
    assert_ok(build("{whiten: {epsilon: 4.5}}", SHAPE(2)));
    assert_ok(fit(rows, 7));
    assert_values(applied(FLOATS(3, 5, NAN, NAN), 2), 1, sqrtf(5), NAN, NAN);
    assert_ok(build("{whiten: {components: 1, epsilon: 4.5}}", SHAPE(2)));
    assert_ok(fit(rows, 7));
    assert_values(applied(FLOATS(3, 5), 1), 1, 0);
    ck_assert(isnan(hm_pipeline_log_jacobian(pipeline)));
    float *out = NULL;
    assert_fails(run(FLOATS(1, NAN), 1, NULL, &out), HM_BAD_INPUT, "whiten: a row lacks 1 of its 2 values");
    assert_ok(build("whiten", SHAPE(2)));
    assert_fails(fit(FLOATS(1, 2, 3, 4, 5, NAN), 3), HM_BAD_INPUT, "whiten: a row lacks 1");
}

/* The map from the two kept values to the layer is affine, so differences give its Jacobian. */
START_TEST(the_jacobian_is_that_of_the_kept_values) {
    write_npy("mask.npy", "3,", FLOATS(1, 0, 1), 3);
    const char *steps = "{scale: 7}, standardize, {crop: 3}, {mask: mask.npy}, whiten, {scale: 0.3}";
    assert_ok(build(steps, SHAPE(5)));
    assert_ok(fit(correlated(100, 5, 2), 100));
    const float rows[] = {0, 0, 0, 0, 0, 0, 64, 0, 0, 0, 0, 0, 0, 64, 0}, *y = applied(rows, 3);
    const double determinant = ((y[2] - y[0]) * (y[5] - y[1]) - (y[3] - y[1]) * (y[4] - y[0])) / (64.0 * 64);
    ck_assert_double_eq_tol(hm_pipeline_log_jacobian(pipeline), log(fabs(determinant)), 1e-5);

    hm_store *store = NULL;
    assert_ok(hm_store_create("model.h5", &store, &error));
    assert_ok(hm_pipeline_save(pipeline, store, &error));
    assert_ok(hm_store_commit(store, &error));
    hm_store_close(store);
    remove("mask.npy");
    const double jacobian = hm_pipeline_log_jacobian(pipeline);
    assert_ok(hm_store_open("model.h5", &store, &error));
    assert_ok(hm_pipeline_restore(&arena, job.pathways, store, &pipeline, &error));
    hm_store_close(store);
    ck_assert_mem_eq(applied(rows, 3), y, sizeof(float[6]));
    ck_assert(hm_pipeline_log_jacobian(pipeline) == jacobian);
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, scale_and_binarize_keep_what_is_missing);
    tcase_add_test(tests, log_counts_is_log1p);
    tcase_add_test(tests, square_root_is_undone_from_zero_up);
    tcase_add_test(tests, contrast_uses_the_row_alone);
    tcase_add_test(tests, standardize_copes_with_any_column);
    tcase_add_test(tests, standardize_does_not_depend_on_the_order_of_rows);
    tcase_add_test(tests, crop_finds_the_spatial_axes);
    tcase_add_test(tests, sizes_that_do_not_fit_are_named);
    tcase_add_test(tests, downsample_takes_means_of_blocks);
    tcase_add_test(tests, a_mask_follows_earlier_steps);
    tcase_add_test(tests, patches_come_from_every_place_alike);
    tcase_add_test(tests, patches_come_from_rows_of_any_size);
    tcase_add_loop_test(tests, whitening_gives_the_identity, 0, 4);
    tcase_add_test(tests, whitening_leaves_empty_directions_at_zero);
    tcase_add_test(tests, whitening_takes_its_keys_and_whole_rows_only);
    tcase_add_test(tests, the_jacobian_is_that_of_the_kept_values);
}
