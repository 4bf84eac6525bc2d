#include "learn/statistics.h"

#include <math.h>

#include "kernel/relaxation.h"

/* Means have less variance than draws, and serve for the side that was updated last. */
static const hm_buffer *counted(const hm_batch *batch, int layer) {
    return batch->model->layers[layer].side == HM_HIDDEN ? &batch->layers[layer].mean : &batch->layers[layer].state;
}

/* A chain's mean is one given the draws below it, so it pairs with those. The rows' means are independent. */
static hm_phase phase_of(const hm_statistics *statistics, hm_phase_index phase, const hm_connection *connection) {
    const hm_batch *batch = statistics->batches[phase];
    return (hm_phase){phase == HM_POSITIVE && !batch->layers[connection->lower].shows_means
                          ? counted(batch, connection->lower)
                          : &batch->layers[connection->lower].state,
                      &batch->layers[connection->upper].mean};
}

static hm_buffer shaped(hm_form form, int64_t rows, int64_t columns) {
    return (hm_buffer){form, rows, columns, rows, NULL};
}

static const hm_model *model_of(const hm_statistics *statistics) { return statistics->batches[HM_POSITIVE]->model; }

static bool grows_with_length(const hm_statistics *statistics, int layer) {
    return layer == statistics->counted || model_of(statistics)->layers[layer].follows_length;
}

/* What a 1 in the counted states of a layer stands for: binomial means are fractions of the trials. */
static double unit_of(const hm_statistics *statistics, int index, int term) {
    const hm_layer *layer = &model_of(statistics)->layers[index];
    if (layer->side != HM_HIDDEN || term > 0) return 1;
    return (layer->units->have_ways ? layer->states : 1) / (1.0 - statistics->batches[HM_POSITIVE]->dropout);
}

/* Turns a phase's sum into its mean. */
static double per_row(const hm_statistics *statistics, hm_phase_index phase, hm_form form, bool by_words) {
    return 1.0 / (form == HM_SUMS ? HM_ONE : 1) /
           (by_words ? statistics->lengths_worth[phase] : (double)statistics->rows[phase]);
}

static void describe_pairs(hm_arena *arena, const hm_statistics *statistics, const hm_connection *connection,
                           hm_pair_statistics *out) {
    const hm_phase positive = phase_of(statistics, HM_POSITIVE, connection);
    const hm_phase negative = phase_of(statistics, HM_NEGATIVE, connection);
    const bool together = statistics->rows[HM_POSITIVE] == statistics->rows[HM_NEGATIVE] &&
                          connection->lower != statistics->counted &&
                          (negative.lower->form == positive.lower->form || negative.lower->form == HM_BITS);
    const hm_form form = hm_pairs_form(positive);
    const hm_buffer *matrix = hm_weights_matrix(connection->weights);
    out->term_count = together ? 1 : 2;
    out->pairs[HM_POSITIVE] = connection->type->pairs_new(arena, positive, together ? negative : (hm_phase){0});
    if (!together) out->pairs[HM_NEGATIVE] = connection->type->pairs_new(arena, negative, (hm_phase){0});
    for (int phase = 0; phase < out->term_count; phase++) {
        const bool expands = statistics->cluster->size > 1;
        out->expanded[phase] = shaped(form, expands ? matrix->rows : 0, matrix->columns);
        out->terms[phase] = (hm_term){out->pairs[phase], expands ? &out->expanded[phase] : NULL, 0};
    }
}

/* Allocates those of one form in one block. `parts` has room for all. */
static void *join_parts(hm_arena *arena, hm_statistics *statistics, hm_form form, hm_buffer **parts, size_t *bytes) {
    const hm_model *model = model_of(statistics);
    int count = 0;
    if (form == HM_SUMS) parts[count++] = &statistics->votes;
    if (form == HM_SUMS) parts[count++] = &statistics->words;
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
        HM_NEW(arena, hm_buffer *, HM_PHASES * (HM_MOST_TERMS * model->layer_count + model->connection_count) + 2);
    if (!statistics || !parts || !rows->layers || !chains->layers) return NULL;
    *statistics = (hm_statistics){
        .cluster = cluster,
        .batches = {rows, chains},
        .rows = {row_count, chain_count},
        .units = hm_alloc(arena, model->layer_count, sizeof *statistics->units),
        .connections = HM_NEW(arena, hm_pair_statistics, model->connection_count),
        .counted = hm_model_layer_with_lengths(model),
        .words = shaped(HM_SUMS, 1, HM_PHASES),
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

static void gather_units(hm_statistics *statistics, int index, hm_phase_index phase) {
    const hm_batch *batch = statistics->batches[phase];
    const hm_layer *layer = &batch->model->layers[index];
    const bool hidden = layer->side == HM_HIDDEN;
    for (int k = 0; k < hm_layer_learnt_terms(layer); k++) {
        const hm_column_sum asked = {
            .states = hidden && k > 0 ? &batch->layers[index].moments[k - 1] : counted(batch, index),
            .formula = layer->units->formula,
            .term = hidden ? 0 : k,
            .lengths = layer->follows_length && k == 0 ? &batch->lengths : NULL,
        };
        hm_kernel_sum_columns(&asked, &statistics->units[index][phase].terms[k]);
    }
    /* A lateral input pairs with its own states. */
    if (layer->lateral && !hidden)
        hm_kernel_relax(&batch->layers[index].mean, &batch->layers[index].state, 1, NULL, NULL);
}

static void count_words(hm_statistics *statistics) {
    float words[HM_PHASES];
    for (int phase = 0; phase < HM_PHASES; phase++)
        words[phase] = (float)hm_buffer_total(&statistics->batches[phase]->lengths);
    hm_buffer_write(&statistics->words, (hm_range){0, 1}, words);
}

void hm_statistics_gather(hm_statistics *statistics) {
    const hm_model *model = model_of(statistics);
    if (statistics->counted >= 0) count_words(statistics);
    for (int i = 0; i < model->layer_count; i++)
        for (int phase = 0; phase < HM_PHASES; phase++) gather_units(statistics, i, phase);
    for (int i = 0; i < model->connection_count; i++) {
        hm_pair_statistics *pairs = &statistics->connections[i];
        for (int phase = 0; phase < pairs->term_count; phase++) {
            hm_pairs_gather(pairs->pairs[phase]);
            if (pairs->terms[phase].expanded) hm_pairs_expand(pairs->pairs[phase], &pairs->expanded[phase]);
        }
    }
}

static void weigh_terms(hm_statistics *statistics) {
    const hm_model *model = model_of(statistics);
    float words[HM_PHASES];
    hm_buffer_read(&statistics->words, (hm_range){0, 1}, words);
    for (int phase = 0; statistics->counted >= 0 && phase < HM_PHASES; phase++)
        statistics->lengths_worth[phase] = fmax(1, words[phase]) / model->layers[statistics->counted].mean_length;
    for (int i = 0; i < model->connection_count; i++) {
        const hm_connection *connection = &model->connections[i];
        hm_pair_statistics *pairs = &statistics->connections[i];
        for (int phase = 0; phase < pairs->term_count; phase++)
            pairs->terms[phase].factor =
                (float)(per_row(statistics, phase, pairs->expanded[phase].form,
                                connection->lower == statistics->counted) *
                        unit_of(statistics, connection->upper, 0) *
                        (phase == HM_POSITIVE ? unit_of(statistics, connection->lower, 0) : -1));
    }
}

hm_votes hm_statistics_reduce(hm_statistics *statistics, hm_votes votes) {
    float counts[] = {votes.save, votes.stop};
    hm_buffer_write(&statistics->votes, (hm_range){0, 1}, counts);
    hm_cluster_sum(statistics->cluster, statistics->integers, statistics->integer_bytes / sizeof(int32_t));
    hm_cluster_sum_reals(statistics->cluster, statistics->reals, statistics->real_bytes / sizeof(float));
    weigh_terms(statistics);
    hm_buffer_read(&statistics->votes, (hm_range){0, 1}, counts);
    return (hm_votes){.save = counts[0] > 0, .stop = counts[1] > 0};
}

void hm_statistics_blend(const hm_statistics *statistics, int layer, int term, hm_phase_index phase, float keep,
                         float sign, hm_buffer *out) {
    const hm_buffer *sums = &statistics->units[layer][phase].terms[term];
    const double factor = per_row(statistics, phase, sums->form, term == 0 && grows_with_length(statistics, layer));
    hm_kernel_blend(out, keep, sums, sign * (float)(factor * unit_of(statistics, layer, term)));
}
