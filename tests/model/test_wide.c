/* Each unit type in layers of several ragged panels, on each instruction set and on several threads, against plain
 * loops. */
#include <math.h>
#include <string.h>

#include "base/lookup.h"
#include "support/training.h"

enum { ROWS = 75, VISIBLE = 7 * 67, HIDDEN = 7 * 10, LENGTH = 150 };

typedef struct {
    const char *units;
    int states;
} units;

static const units CASES[][2] = {
    {{"spin", 0}, {"spin", 0}},
    {{"binomial", 200}, {"binomial", 3}},
    {{"softmax", 7}, {"softmax", 7}},
    {{"softmax", 67}, {"drelu", 0}},
    {{"replicated_softmax", 0}, {"bernoulli", 0}},
    {{"gaussian", 0}, {"nrelu", 0}},
    {{"relu", 0}, {"bernoulli", 0}},
    {{"spin", 0}, {"relu", 0}},
};

static float *values_of(const hm_buffer *buffer) {
    float *values = HM_NEW(&arena, float, (buffer->rows * buffer->columns));
    hm_buffer_read(buffer, (hm_range){0, buffer->rows}, values);
    return values;
}

static hm_model *wide_model(const units *sides, int64_t visible) {
    hm_model *model = HM_NEW(&arena, hm_model, 1);
    *model = (hm_model){HM_NEW(&arena, hm_layer, 2), HM_NEW(&arena, hm_connection, 1), .layer_count = 2,
                        .connection_count = 1};
    for (int side = 0; side < 2; side++)
        model->layers[side] = (hm_layer){side ? "h" : "v", HM_LOOK_UP(hm_unit_types, sides[side].units),
                                         hm_vector_shape(side ? HIDDEN : visible), side, .states = sides[side].states};
    *model->connections = (hm_connection){hm_connection_types[0], .lower = 0, .upper = 1};
    hm_model_allocate(&arena, model);
    const float spread = model->layers->units->form == HM_COUNTS ? 0.002F : 0.05F;
    hm_kernel_fill_uniform(hm_weights_matrix(model->connections->weights), hm_key_new(1, HM_FOR_WEIGHTS), spread);
    hm_kernel_fill_uniform(&model->layers[HM_VISIBLE].bias, hm_key_new(2, HM_FOR_WEIGHTS), 1);
    hm_kernel_fill_uniform(&model->layers[HM_HIDDEN].bias, hm_key_new(3, HM_FOR_WEIGHTS), spread);
    ck_assert(hm_model_refresh(model));
    model->layers->mean_length = LENGTH;
    for (int i = 0; model->layers->lengths && i < HM_LENGTH_QUANTILES; i++) model->layers->lengths[i] = LENGTH;
    return model;
}

/* Its fields are sums of products, its means fit those, and its draws fit the means. */
static void assert_side(hm_batch *batch, hm_side side) {
    const hm_layer *layer = &batch->model->layers[side];
    const int64_t size = layer->size, others = batch->model->layers[!side].size;
    hm_buffer fields[2] = {0};
    fields[side] = hm_buffer_new(&arena, HM_REALS, ROWS, size);
    hm_batch_update(batch, side, &(hm_pass){.unrounded = true, .fields = fields});
    hm_batch_update(
        batch, side,
        &(hm_pass){.unrounded = true, .draws = true, .means = true, .key = hm_key_new(side, HM_FOR_SAMPLING)});
    const float *weights = values_of(hm_weights_matrix(batch->model->connections->weights)),
                *bias = values_of(&layer->bias);
    const float *from = values_of(&batch->layers[!side].state), *found = values_of(&fields[side]);
    const float *means = values_of(&batch->layers[side].mean), *draws = values_of(&batch->layers[side].state);
    double excess = 0, squares = 0, leaning = 0, leaning_squares = 0;
    for (int64_t at = 0; at < ROWS * size; at++) {
        double field = bias[at % size] * (side == HM_HIDDEN && batch->lengths.data ? LENGTH : 1.0);
        for (int64_t k = 0; k < others; k++)
            field += from[at / size * others + k] *
                     weights[side == HM_HIDDEN ? k * HIDDEN + at % size : at % size * HIDDEN + k];
        ck_assert_double_eq_tol(found[at], field, 1e-4);
        const double miss = draws[at] - means[at];
        excess += miss, squares += miss * miss, leaning += miss * field, leaning_squares += miss * field * miss * field;
    }
    ck_assert(fabs(excess) < 5 * sqrt(squares) && fabs(leaning) < 5 * sqrt(leaning_squares));
    const int64_t group = layer->units->are_grouped ? layer->states : layer->units->have_lengths ? size : 0;
    for (int64_t start = 0, length = layer->units->have_lengths ? LENGTH : 1; group && start < ROWS * size;
         start += group) {
        double sum = 0, drawn = 0;
        for (int64_t at = start; at < start + group; at++) sum += expf(found[at]), drawn += draws[at];
        for (int64_t at = start; at < start + group; at++)
            ck_assert_double_eq_tol(means[at], (double)length * expf(found[at]) / sum, 1e-5);
        ck_assert(drawn == (double)length);
    }
}

static void assert_step_follows_the_batches(hm_model *model, const hm_dataset *data) {
    const hm_cluster alone = hm_cluster_alone();
    const hm_buffer *matrix = hm_weights_matrix(model->connections->weights);
    const float *before = values_of(matrix);
    hm_trainer *trainer = trainer_for(&alone, model, data,
                                      "{updates: 1, batch: 75, centering: false, sampler: {sweeps: 3, chains: 75}, "
                                      "optimizer: {rate: 1, weight_decay: 0}}");
    train_to_the_end(trainer);
    const hm_batch *phases[] = {&trainer->rows, &trainer->sampler.chains};
    const float *after = values_of(matrix), *lower[2], *upper[2];
    for (int p = 0; p < 2; p++)
        lower[p] = values_of(&phases[p]->layers[0].state), upper[p] = values_of(&phases[p]->layers[1].mean);
    const int trials = model->layers[1].units->have_ways ? model->layers[1].states : 1;
    double rounding = 0; /* of real means, to steps of 1 / HM_ONE of the largest */
    for (int i = 0; model->layers[1].units->form == HM_REALS && i < 2 * ROWS * HIDDEN; i++)
        rounding = fmax(rounding, fabsf(upper[i % 2][i / 2]) / HM_ONE);
    for (int at = 0; at < VISIBLE * HIDDEN; at += 3) {
        double step = 0, squares = 0;
        for (int i = 0; i < 2 * ROWS; i++) {
            const double x = lower[i % 2][i / 2 * VISIBLE + at / HIDDEN] * (double)trials / ROWS;
            step += (i % 2 ? -x : x) * upper[i % 2][i / 2 * HIDDEN + at % HIDDEN];
            squares += x * x;
        }
        ck_assert_double_eq_tol(after[at] - before[at], step, 1e-4 + 2 * rounding * sqrt(squares));
    }
}

static uint64_t digest_after_checks(const units *sides) {
    hm_model *model = wide_model(sides, VISIBLE);
    hm_batch batch = hm_batch_new(&arena, model, NULL, HM_FOR_RESULTS, (hm_range){0, ROWS});
    hm_batch_sweep(&batch, HM_HIDDEN, 1, hm_key_new(0, HM_FOR_STARTING), false);
    assert_side(&batch, HM_VISIBLE);
    assert_side(&batch, HM_HIDDEN);
    const hm_buffer rows = hm_as_data(batch.layers[HM_VISIBLE].state);
    const hm_dataset data = dataset_of(model, values_of(&rows), ROWS);
    assert_step_follows_the_batches(model, &data);
    uint64_t digest = 0;
    assert_ok(hm_model_digest(model, &digest, &error));
    return digest;
}

START_TEST(wide_layers_are_right_and_have_the_same_bits_everywhere) {
    assert_ok(hm_kernel_select("base", 1, &error));
    const uint64_t digest = digest_after_checks(CASES[_i]);
    if (hm_kernel_select("avx2", 3, &error) == HM_OK) ck_assert_uint_eq(digest_after_checks(CASES[_i]), digest);
    if (hm_kernel_select(NULL, 2, &error) == HM_OK) ck_assert_uint_eq(digest_after_checks(CASES[_i]), digest);
}
END_TEST

START_TEST(words_of_a_large_vocabulary_are_drawn_as_often_as_their_means_say) {
    enum { WORDS = 9001 };
    hm_model *model = wide_model((units[]){{"replicated_softmax", 0}, {"bernoulli", 0}}, WORDS);
    model->layers->mean_length = 5000;
    hm_batch batch = hm_batch_new(&arena, model, NULL, HM_FOR_RESULTS, (hm_range){0, ROWS});
    hm_batch_update(&batch, HM_VISIBLE,
                    &(hm_pass){.draws = true, .means = true, .key = hm_key_new(1, HM_FOR_SAMPLING)});
    const float *means = values_of(&batch.layers[HM_VISIBLE].mean), *draws = values_of(&batch.layers[HM_VISIBLE].state);
    double chi_square = 0;
    for (int word = 0; word < WORDS; word++) {
        double expected = 0, drawn = 0;
        for (int row = 0; row < ROWS; row++) expected += means[row * WORDS + word], drawn += draws[row * WORDS + word];
        chi_square += pow(drawn - expected, 2) / expected;
    }
    ck_assert_double_eq_tol(chi_square, WORDS, 4 * sqrt(2.0 * WORDS));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, words_of_a_large_vocabulary_are_drawn_as_often_as_their_means_say);
    tcase_add_loop_test(tests, wide_layers_are_right_and_have_the_same_bits_everywhere, 0, HM_COUNT(CASES));
}
