#include "learn/statistics.h"

/* Means have less variance than draws, and serve for the side that was updated last. */
static const hm_buffer *counted(const hm_batch *batch, int layer) {
    return batch->model->layers[layer].side == HM_HIDDEN ? &batch->layers[layer].mean : &batch->layers[layer].state;
}

static hm_phase phase_of(const hm_batch *batch, const hm_connection *connection) {
    return (hm_phase){counted(batch, connection->lower), counted(batch, connection->upper)};
}

static hm_buffer sums_shaped(int64_t rows, int64_t columns) { return (hm_buffer){HM_SUMS, rows, columns, rows, NULL}; }

static void describe_pairs(hm_arena *arena, const hm_statistics *statistics, const hm_connection *connection,
                           hm_pair_statistics *out) {
    const hm_phase positive = phase_of(statistics->batches[HM_POSITIVE], connection);
    const hm_phase negative = phase_of(statistics->batches[HM_NEGATIVE], connection);
    const bool together = statistics->per_row[HM_POSITIVE] == statistics->per_row[HM_NEGATIVE];
    const hm_buffer *matrix = hm_weights_matrix(connection->weights);
    out->term_count = together ? 1 : 2;
    out->pairs[HM_POSITIVE] = connection->type->pairs_new(arena, positive, together ? negative : (hm_phase){0});
    if (!together) out->pairs[HM_NEGATIVE] = connection->type->pairs_new(arena, negative, (hm_phase){0});
    for (int phase = 0; phase < out->term_count; phase++) {
        const bool expands = statistics->cluster->size > 1;
        out->expanded[phase] = sums_shaped(expands ? matrix->rows : 0, matrix->columns);
        out->terms[phase] = (hm_term){out->pairs[phase], expands ? &out->expanded[phase] : NULL,
                                      statistics->per_row[phase] * (phase == HM_POSITIVE ? 1.0F : -1.0F)};
    }
}

hm_statistics *hm_statistics_new(hm_arena *arena, const hm_cluster *cluster, const hm_batch *rows, int64_t row_count,
                                 const hm_batch *chains, int64_t chain_count) {
    const hm_model *model = rows->model;
    hm_statistics *statistics = HM_NEW(arena, hm_statistics, 1);
    hm_buffer **parts = HM_NEW(arena, hm_buffer *, HM_PHASES * (model->layer_count + model->connection_count) + 1);
    if (!statistics || !parts || !rows->layers || !chains->layers) return NULL;
    *statistics = (hm_statistics){
        .cluster = cluster,
        .batches = {rows, chains},
        .per_row = {(float)(1.0 / HM_ONE / (double)row_count), (float)(1.0 / HM_ONE / (double)chain_count)},
        .units = hm_alloc(arena, model->layer_count, sizeof *statistics->units),
        .connections = HM_NEW(arena, hm_pair_statistics, model->connection_count),
        .votes = sums_shaped(1, 2),
    };
    if (!statistics->units || !statistics->connections) return NULL;
    int count = 0;
    parts[count++] = &statistics->votes;
    for (int i = 0; i < model->layer_count; i++)
        for (int phase = 0; phase < HM_PHASES; phase++) {
            statistics->units[i][phase] = sums_shaped(1, model->layers[i].size);
            parts[count++] = &statistics->units[i][phase];
        }
    for (int i = 0; i < model->connection_count; i++) {
        hm_pair_statistics *pairs = &statistics->connections[i];
        describe_pairs(arena, statistics, &model->connections[i], pairs);
        for (int phase = 0; phase < pairs->term_count; phase++) parts[count++] = &pairs->expanded[phase];
    }
    statistics->block = hm_buffers_join(arena, parts, count, &statistics->block_bytes);
    return statistics;
}

void hm_statistics_gather(hm_statistics *statistics) {
    const hm_model *model = statistics->batches[HM_POSITIVE]->model;
    for (int i = 0; i < model->layer_count; i++)
        for (int phase = 0; phase < HM_PHASES; phase++)
            hm_kernel_sum_columns(counted(statistics->batches[phase], i), &statistics->units[i][phase]);
    for (int i = 0; i < model->connection_count; i++) {
        hm_pair_statistics *pairs = &statistics->connections[i];
        for (int phase = 0; phase < pairs->term_count; phase++) {
            hm_pairs_gather(pairs->pairs[phase]);
            if (pairs->terms[phase].expanded) hm_pairs_expand(pairs->pairs[phase], &pairs->expanded[phase]);
        }
    }
}

hm_votes hm_statistics_reduce(hm_statistics *statistics, hm_votes votes) {
    float counts[] = {votes.save, votes.stop};
    hm_buffer_write(&statistics->votes, (hm_range){0, 1}, counts);
    hm_cluster_sum(statistics->cluster, statistics->block, statistics->block_bytes / sizeof *statistics->block);
    hm_buffer_read(&statistics->votes, (hm_range){0, 1}, counts);
    return (hm_votes){.save = counts[0] > 0, .stop = counts[1] > 0};
}
