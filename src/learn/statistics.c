#include "learn/statistics.h"

/* Means have less variance than draws, and serve for the side that was updated last. */
static const hm_buffer *counted(const hm_batch *batch, int layer) {
    return batch->model->layers[layer].side == HM_HIDDEN ? &batch->layers[layer].mean : &batch->layers[layer].state;
}

static hm_phase phase_of(const hm_batch *batch, const hm_connection *connection) {
    return (hm_phase){counted(batch, connection->lower), counted(batch, connection->upper)};
}

static hm_buffer shaped(hm_form form, int64_t rows, int64_t columns) {
    return (hm_buffer){form, rows, columns, rows, NULL};
}

/* Turns a phase's sum into its mean. */
static float per_row(const hm_statistics *statistics, hm_phase_index phase, hm_form form) {
    return (float)(1.0 / (form == HM_SUMS ? HM_ONE : 1) / (double)statistics->rows[phase]);
}

static void describe_pairs(hm_arena *arena, const hm_statistics *statistics, const hm_connection *connection,
                           hm_pair_statistics *out) {
    const hm_phase positive = phase_of(statistics->batches[HM_POSITIVE], connection);
    const hm_phase negative = phase_of(statistics->batches[HM_NEGATIVE], connection);
    const bool together = statistics->rows[HM_POSITIVE] == statistics->rows[HM_NEGATIVE];
    const hm_form form = hm_pairs_form(positive);
    const hm_buffer *matrix = hm_weights_matrix(connection->weights);
    out->term_count = together ? 1 : 2;
    out->pairs[HM_POSITIVE] = connection->type->pairs_new(arena, positive, together ? negative : (hm_phase){0});
    if (!together) out->pairs[HM_NEGATIVE] = connection->type->pairs_new(arena, negative, (hm_phase){0});
    for (int phase = 0; phase < out->term_count; phase++) {
        const bool expands = statistics->cluster->size > 1;
        out->expanded[phase] = shaped(form, expands ? matrix->rows : 0, matrix->columns);
        out->terms[phase] = (hm_term){out->pairs[phase], expands ? &out->expanded[phase] : NULL,
                                      per_row(statistics, phase, form) * (phase == HM_POSITIVE ? 1.0F : -1.0F)};
    }
}

/* Allocates those of one form in one block. `parts` has room for all. */
static void *join_parts(hm_arena *arena, hm_statistics *statistics, hm_form form, hm_buffer **parts, size_t *bytes) {
    const hm_model *model = statistics->batches[HM_POSITIVE]->model;
    int count = 0;
    if (form == HM_SUMS) parts[count++] = &statistics->votes;
    for (int phase = 0; phase < HM_PHASES; phase++) {
        for (int i = 0; i < model->layer_count; i++)
            for (int k = 0; k < hm_layer_learnt_terms(&model->layers[i]); k++)
                if (statistics->units[i][phase].terms[k].form == form)
                    parts[count++] = &statistics->units[i][phase].terms[k];
        for (int i = 0; i < model->connection_count; i++)
            if (statistics->connections[i].expanded[phase].form == form)
                parts[count++] = &statistics->connections[i].expanded[phase];
    }
    return hm_buffers_join(arena, parts, count, bytes);
}

hm_statistics *hm_statistics_new(hm_arena *arena, const hm_cluster *cluster, const hm_batch *rows, int64_t row_count,
                                 const hm_batch *chains, int64_t chain_count) {
    const hm_model *model = rows->model;
    hm_statistics *statistics = HM_NEW(arena, hm_statistics, 1);
    hm_buffer **parts =
        HM_NEW(arena, hm_buffer *, HM_PHASES * (HM_MOST_TERMS * model->layer_count + model->connection_count) + 1);
    if (!statistics || !parts || !rows->layers || !chains->layers) return NULL;
    *statistics = (hm_statistics){
        .cluster = cluster,
        .batches = {rows, chains},
        .rows = {row_count, chain_count},
        .units = hm_alloc(arena, model->layer_count, sizeof *statistics->units),
        .connections = HM_NEW(arena, hm_pair_statistics, model->connection_count),
        .votes = shaped(HM_SUMS, 1, 2),
    };
    if (!statistics->units || !statistics->connections) return NULL;
    for (int i = 0; i < model->layer_count; i++) {
        const hm_layer *layer = &model->layers[i];
        for (int k = 0; k < hm_layer_learnt_terms(layer); k++)
            statistics->units[i][HM_POSITIVE].terms[k] = statistics->units[i][HM_NEGATIVE].terms[k] =
                shaped(layer->units->form == HM_REALS ? HM_REALS : HM_SUMS, 1, layer->size);
    }
    for (int i = 0; i < model->connection_count; i++)
        describe_pairs(arena, statistics, &model->connections[i], &statistics->connections[i]);
    statistics->integers = join_parts(arena, statistics, HM_SUMS, parts, &statistics->integer_bytes);
    statistics->reals = join_parts(arena, statistics, HM_REALS, parts, &statistics->real_bytes);
    return statistics;
}

void hm_statistics_gather(hm_statistics *statistics) {
    const hm_model *model = statistics->batches[HM_POSITIVE]->model;
    for (int i = 0; i < model->layer_count; i++)
        for (int phase = 0; phase < HM_PHASES; phase++)
            for (int k = 0; k < hm_layer_learnt_terms(&model->layers[i]); k++)
                hm_kernel_sum_columns(model->layers[i].units->formula, k, counted(statistics->batches[phase], i),
                                      &statistics->units[i][phase].terms[k]);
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
    hm_cluster_sum(statistics->cluster, statistics->integers, statistics->integer_bytes / sizeof(int32_t));
    hm_cluster_sum_reals(statistics->cluster, statistics->reals, statistics->real_bytes / sizeof(float));
    hm_buffer_read(&statistics->votes, (hm_range){0, 1}, counts);
    return (hm_votes){.save = counts[0] > 0, .stop = counts[1] > 0};
}

void hm_statistics_blend(const hm_statistics *statistics, int layer, int term, hm_phase_index phase, float keep,
                         float sign, hm_buffer *out) {
    const hm_buffer *sums = &statistics->units[layer][phase].terms[term];
    hm_kernel_blend(out, keep, sums, sign * per_row(statistics, phase, sums->form));
}
