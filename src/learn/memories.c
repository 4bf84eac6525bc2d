#include "learn/memories.h"

#include <inttypes.h>

#include "base/strings.h"

/* Of a row's squared length. */
static const double IN_THE_SPAN = 1e-9;

static double dot(const double *a, const double *b, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++) sum += a[i] * b[i];
    return sum;
}

/* Both rules give the sum of r r' / |r|^2. For the projection, r is what the earlier ones leave of a row. */
static void remove_earlier(double *rows, double *shares, int64_t last, int64_t size) {
    double *row = rows + last * size;
    for (int64_t earlier = 0; earlier < last; earlier++) {
        const double along = dot(rows + earlier * size, row, size) * shares[earlier];
        for (int64_t i = 0; i < size; i++) row[i] -= along * rows[earlier * size + i];
    }
    const double square = dot(row, row, size);
    shares[last] = square > IN_THE_SPAN * (double)size ? 1 / square : 0;
}

static hm_status check_rows(const hm_layer *layer, int index, const hm_dataset *data, hm_error *error) {
    if (layer->units->are_grouped)
        return hm_fail(error, HM_BAD_INPUT,
                       "memories are stored in bernoulli or spin units; train %s units by likelihood",
                       layer->units->name);
    if (!data->rows)
        return hm_fail(error, HM_BAD_INPUT, "the memories to store are the rows of `data.train`, and the job has none");
    if (data->rows >= layer->size)
        return hm_fail(error, HM_BAD_INPUT,
                       "%" PRId64 " units cannot store %" PRId64
                       " rows, only fewer than themselves; train by likelihood instead",
                       layer->size, data->rows);
    if (hm_dataset_has_gaps(data, index) || !hm_dataset_is_binary(data, index) || data->weights_before)
        return hm_fail(error, HM_BAD_INPUT, "memories must be whole rows of two values, without weights");
    return HM_OK;
}

/* For units x = (s + 1) / 2, the energy -s' J s / 2 has the weights 4 J and the bias -2 J 1. */
static hm_status store(hm_arena *arena, hm_model *model, int index, const hm_dataset *data, bool projects,
                       hm_error *error) {
    hm_layer *layer = &model->layers[index];
    const int64_t size = layer->size;
    const bool spins = layer->units->form == HM_SPINS;
    hm_loader loader = hm_loader_of_layer(arena, data, index, 1);
    hm_buffer bits = hm_buffer_new(arena, HM_BITS, 1, size);
    double *rows = HM_NEW(arena, double, (data->rows * size)), *shares = HM_NEW(arena, double, data->rows),
           *sums = HM_NEW(arena, double, size);
    float *values = HM_NEW(arena, float, size);
    HM_TRY(hm_arena_check(arena, error));
    for (int64_t r = 0; r < data->rows; r++) {
        *loader.rows = r;
        HM_TRY(hm_loader_fetch(&loader, 1, error));
        hm_loader_load(&loader, index, (hm_noise){0}, &bits, NULL);
        hm_buffer_read(&bits, (hm_range){0, 1}, values);
        for (int64_t i = 0; i < size; i++) rows[r * size + i] = 2 * values[i] - 1;
        shares[r] = 1 / (double)size;
        if (projects) remove_earlier(rows, shares, r, size);
    }
    for (int64_t i = 0; i < size; i++) {
        double bias = 0;
        for (int64_t j = 0; j < size; j++) sums[j] = 0;
        for (int64_t r = 0; r < data->rows; r++)
            for (int64_t j = 0; j < size; j++) sums[j] += rows[r * size + i] * rows[r * size + j] * shares[r];
        sums[i] = 0;
        for (int64_t j = 0; j < size; j++) {
            values[j] = (float)(spins ? sums[j] : 4 * sums[j]);
            bias -= spins ? 0 : 2 * sums[j];
        }
        hm_buffer_write(hm_weights_matrix(hm_model_lateral(model, index)->weights), (hm_range){i, 1}, values);
        hm_buffer_set(&layer->bias, i, (float)bias);
    }
    return HM_OK;
}

hm_status hm_store_memories(hm_model *model, int layer, const hm_dataset *data, const char *rule, hm_error *error) {
    HM_TRY(check_rows(&model->layers[layer], layer, data, error));
    hm_arena arena = {0};
    const hm_status status = store(&arena, model, layer, data, hm_is(rule, "projection"), error);
    hm_arena_free(&arena);
    return status;
}
