#include "evaluate/exact.h"

#include <inttypes.h>
#include <math.h>

#include "base/numbers.h"
#include "infer/batch.h"

/* Ranks take whole blocks, whose sums are added in order, so the result does not depend on the ranks. */
enum { BATCH_STATES = 1024, BLOCK_STATES = 16 * BATCH_STATES };

static hm_side smaller_side(const hm_model *model) {
    return hm_model_side_size(model, HM_VISIBLE) < hm_model_side_size(model, HM_HIDDEN) ? HM_VISIBLE : HM_HIDDEN;
}

double hm_exact_log2_cost(const hm_model *model) {
    const hm_side side = smaller_side(model);
    return (double)hm_model_side_size(model, side) + log2(fmax(64, (double)hm_model_side_size(model, !side)));
}

hm_status hm_exact_check(const hm_model *model, hm_error *error) {
    if (hm_exact_log2_cost(model) <= HM_EXACT_LIMIT) return HM_OK;
    return hm_fail(error, HM_BAD_INPUT, "an exact sum over 2^%" PRId64 " states is out of reach; use the method ais",
                   hm_model_side_size(model, smaller_side(model)));
}

/* The layers of the side take their units from the bits of each row's number. */
static void count_in_binary(hm_batch *batch, hm_side side) {
    for (int i = 0, shift = 0; i < batch->model->layer_count; i++) {
        const hm_layer *layer = &batch->model->layers[i];
        if (layer->side != side) continue;
        for (int64_t r = 0; r < batch->rows.count; r++) {
            const uint64_t word = (uint64_t)(batch->rows.first + r) >> shift & ((UINT64_C(1) << layer->size) - 1);
            hm_buffer_write_bits(&batch->layers[i].state, r, &word);
        }
        shift += (int)layer->size;
    }
}

static double log_sum_of_block(hm_batch *batch, hm_totals *totals, int64_t block, int64_t states, double *values) {
    const hm_side side = smaller_side(batch->model);
    const int64_t count = hm_min(BLOCK_STATES, states - block * BLOCK_STATES);
    for (int64_t at = 0; at < count; at += BATCH_STATES) {
        hm_batch_move(batch, (hm_range){block * BLOCK_STATES + at, hm_min(BATCH_STATES, count - at)});
        count_in_binary(batch, side);
        hm_batch_log_weights(batch, side, totals, values + at);
    }
    return hm_log_sum_exp(values, count);
}

static hm_status enumerate(hm_arena *arena, const hm_cluster *cluster, const hm_model *model, hm_supervisor *supervisor,
                           double *log_z, hm_error *error) {
    const int64_t states = INT64_C(1) << hm_model_side_size(model, smaller_side(model));
    const int64_t blocks = hm_divide_up(states, BLOCK_STATES);
    hm_batch batch = hm_batch_new(arena, model, NULL, HM_FOR_RESULTS, (hm_range){0, BATCH_STATES});
    hm_totals *totals = hm_totals_new(arena, BATCH_STATES, hm_model_widest_layer(model));
    double *values = HM_NEW(arena, double, BLOCK_STATES), *sums = HM_NEW(arena, double, cluster->size);
    int64_t done = 0;
    hm_registry state = {.arena = arena};
    *log_z = -INFINITY;
    hm_register_counter(&state, "/exact/blocks_done", &done);
    hm_register(&state, (hm_entry){"/exact/log_sum", hm_vector_shape(1), .values = log_z, .type = HM_FLOAT64});
    HM_TRY(hm_cluster_agree(cluster, hm_arena_check(arena, error), error));
    if (supervisor) HM_TRY(supervisor->restore(supervisor, &state, error));

    while (done < blocks) {
        const int64_t count = hm_min(cluster->size, blocks - done);
        const double mine =
            cluster->rank < count ? log_sum_of_block(&batch, totals, done + cluster->rank, states, values) : 0;
        hm_cluster_join(cluster, &mine, sums, count, sizeof mine);
        for (int64_t i = 0; i < count; i++) *log_z = hm_log_sum_exp((double[]){*log_z, sums[i]}, 2);
        done += count;
        if (supervisor)
            HM_TRY(supervisor->pause(supervisor, &state, &(hm_progress){"exact sum", done, blocks, ""}, error));
    }
    return HM_OK;
}

hm_status hm_exact_log_z(const hm_cluster *cluster, const hm_model *model, hm_supervisor *supervisor, double *log_z,
                         hm_error *error) {
    HM_TRY(hm_exact_check(model, error));
    hm_arena arena = {0};
    const hm_status status = enumerate(&arena, cluster, model, supervisor, log_z, error);
    hm_arena_free(&arena);
    return status;
}
