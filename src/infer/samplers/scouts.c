#include "infer/samplers/scouts.h"

#include <math.h>

#include "base/numbers.h"

enum { DEFAULT_SCOUTS = 64, SWEEPS = 3 };
enum { LENGTH = 50 }; /* of a scout: a much longer one never leaves its first word */
/* The most that an update moves of chains which are true samples. */
static const double MOST_MOVED = 1e-3;

/* With the inputs summed out, a hidden state's log weight in a row of M words is  value + M slope. */
typedef struct {
    double value, slope;
} line;

static const line NOWHERE = {-INFINITY, 0};

struct hm_scouts {
    const hm_cluster *cluster;
    const hm_layer *counts, *hidden;
    int counted, above; /* their indices */
    hm_weights *weights;
    int64_t count; /* over all ranks */
    hm_batch batch;
    line summit;
    float *summit_state;
    double *promises;        /* by word */
    double *values, *slopes; /* by row of the batch that was weighed last */
    line *offers;            /* by rank */
    float *offered_states, *row;
    hm_totals *totals, *word_totals;
    hm_buffer scratch, ones;
    hm_own scaled; /* the hidden biases times LENGTH */
};

bool hm_scouts_suit(const hm_model *model) {
    const hm_layer *top = &model->layers[model->layer_count - 1];
    return hm_model_layer_with_lengths(model) >= 0 && top->side == HM_HIDDEN && top->units->radix &&
           hm_model_side_size(model, HM_HIDDEN) == top->size && model->connection_count == model->layer_count - 1;
}

hm_scouts *hm_scouts_new(hm_arena *arena, const hm_cluster *cluster, const hm_model *model,
                         const hm_job_sampler *settings, int64_t most_rows) {
    const int64_t count = settings->scouts == HM_DEFAULT_SCOUTS ? DEFAULT_SCOUTS : settings->scouts;
    hm_scouts *self = count && hm_scouts_suit(model) ? HM_NEW(arena, hm_scouts, 1) : NULL;
    if (!self) return NULL;
    const hm_connection *connection = model->connections;
    while (connection->lower != hm_model_layer_with_lengths(model)) connection++;
    const hm_layer *counts = &model->layers[connection->lower], *hidden = &model->layers[connection->upper];
    const int64_t rows = hm_divide_up(hm_max(count, most_rows), cluster->size), widest = hm_model_widest_layer(model);
    *self = (hm_scouts){
        .cluster = cluster,
        .counts = counts,
        .hidden = hidden,
        .counted = connection->lower,
        .above = connection->upper,
        .weights = connection->weights,
        .count = count,
        .batch = hm_batch_new(arena, model, NULL, HM_FOR_STATISTICS, hm_cluster_share(cluster, count)),
        .summit_state = HM_NEW(arena, float, hidden->size),
        .promises = HM_NEW(arena, double, counts->size),
        .values = HM_NEW(arena, double, rows),
        .slopes = HM_NEW(arena, double, rows),
        .offers = HM_NEW(arena, line, cluster->size),
        .offered_states = HM_NEW(arena, float, (cluster->size * hidden->size)),
        .row = HM_NEW(arena, float, hm_max(rows, widest)),
        .totals = hm_totals_new(arena, rows, widest),
        .word_totals = hm_totals_new(arena, counts->size, hidden->size),
        .scratch = hm_scratch_new(arena, hidden->units->formula, counts->size, hidden->size),
        .scaled = hm_own_new(arena, hidden),
        .ones = hm_buffer_new(arena, HM_REALS, 1, rows),
    };
    return self;
}

/* A word's promise is the log weight of a scout that only repeats it, over the length. */
static void weigh_words(hm_scouts *self) {
    const int64_t words = self->counts->size;
    hm_layer_update update = hm_batch_plain_update(&self->batch, self->above);
    update.rows = words;
    update.lengths = NULL;
    hm_own_blend(&self->scaled, 0, &self->hidden->own, LENGTH);
    update.base = self->scaled.terms;
    update.known_fields = hm_weights_matrix(self->weights);
    update.beta = LENGTH;
    update.scratch = &self->scratch;
    update.tally = (hm_tally){self->word_totals, HM_NORMALISER, 1.0 / LENGTH};
    hm_kernel_update(&update);
    hm_buffer_read(self->counts->own.terms, (hm_range){0, 1}, self->row);
    for (int64_t k = 0; k < words; k++) self->promises[k] = self->row[k];
    hm_totals_drain(self->word_totals, words, self->promises);
}

/* The best of those that are dealt to it. Each round of the deal starts `skew` scouts further on. */
static int64_t word_of(const hm_scouts *self, int64_t scout, int64_t skew) {
    const int64_t words = self->counts->size;
    int64_t best = scout % words;
    for (int64_t round = 1; round * self->count < words; round++) {
        const int64_t word = round * self->count + (scout + round * skew) % self->count;
        if (word < words && self->promises[word] > self->promises[best]) best = word;
    }
    return best;
}

static void climb(hm_scouts *self, hm_key key) {
    hm_batch *batch = &self->batch;
    const int64_t skew = (int64_t)(key.low % (uint64_t)self->count);
    for (int i = 0; i < batch->model->layer_count; i++)
        if (i != self->counted) hm_buffer_fill(&batch->layers[i].state, 0);
    hm_buffer_fill(&batch->lengths, LENGTH);
    for (int64_t k = 0; k < self->counts->size; k++) self->row[k] = 0;
    for (int64_t r = 0; r < batch->rows.count; r++) {
        float *word = &self->row[word_of(self, batch->rows.first + r, skew)];
        *word = LENGTH;
        hm_buffer_write(&batch->layers[self->counted].state, (hm_range){r, 1}, self->row);
        *word = 0;
    }
    hm_batch_update(batch, HM_HIDDEN, &(hm_pass){.draws = true, .key = hm_key_at(key, 0)});
    hm_batch_sweep(batch, HM_HIDDEN, SWEEPS, hm_key_at(key, 1), false);
}

static void weigh_states(hm_scouts *self, hm_batch *batch) {
    const int64_t rows = batch->rows.count;
    const hm_buffer *states = &batch->layers[self->above].state;
    for (int64_t r = 0; r < rows; r++) self->values[r] = self->slopes[r] = 0;
    hm_totals_add_own(self->totals, self->hidden->units->formula, states, self->hidden->own.terms, 1);
    hm_totals_drain(self->totals, rows, self->slopes);
    if (self->hidden->units->have_ways) hm_totals_add_ways(self->totals, states, self->hidden->states, 1);
    hm_totals_drain(self->totals, rows, self->values);
    hm_buffer_fill(&self->ones, 1);
    for (int i = 0; i < self->above; i++) {
        hm_layer_update update = hm_batch_plain_update(batch, i);
        update.inputs = batch->layers[i].inputs;
        update.input_count = batch->layers[i].input_count;
        if (i == self->counted) update.lengths = &self->ones;
        update.tally = (hm_tally){self->totals, HM_NORMALISER, 1};
        hm_kernel_update(&update);
        hm_totals_drain(self->totals, rows, i == self->counted ? self->slopes : self->values);
    }
}

static line line_of(const hm_scouts *self, int64_t row) { return (line){self->values[row], self->slopes[row]}; }

static double height(line state, double length) { return state.value + length * state.slope; }

static bool is_higher(const hm_scouts *self, line state, line other) {
    return height(state, self->counts->mean_length) > height(other, self->counts->mean_length);
}

/* Collective. Weighs the batch, and lets its highest state take the summit. The first of equals wins, on any ranks. */
static void challenge_summit(hm_scouts *self, hm_batch *batch) {
    const int64_t units = self->hidden->size, ranks = self->cluster->size;
    line offer = NOWHERE;
    weigh_states(self, batch);
    for (int64_t r = 0; r < batch->rows.count; r++) {
        if (!is_higher(self, line_of(self, r), offer)) continue;
        offer = line_of(self, r);
        hm_buffer_read(&batch->layers[self->above].state, (hm_range){r, 1}, self->row);
    }
    hm_cluster_join(self->cluster, &offer, self->offers, ranks, sizeof offer);
    hm_cluster_join(self->cluster, self->row, self->offered_states, ranks, (size_t)units * sizeof *self->row);
    for (int64_t rank = 0; rank < ranks; rank++) {
        if (!is_higher(self, self->offers[rank], self->summit)) continue;
        self->summit = self->offers[rank];
        for (int64_t j = 0; j < units; j++) self->summit_state[j] = self->offered_states[rank * units + j];
    }
}

/* However many states lie over the margin below the summit, together they have under MOST_MOVED of its weight. */
static void move_chains(hm_scouts *self, hm_batch *chains) {
    const hm_layer *hidden = self->hidden;
    const int64_t sites = hidden->size / hm_layer_site_size(hidden);
    const double margin = (double)sites * hm_log(hidden->units->radix(hidden->states)) - hm_log(MOST_MOVED);
    float *lengths = self->row;
    hm_buffer_read(&chains->lengths, (hm_range){0, 1}, lengths);
    for (int64_t r = 0; r < chains->rows.count; r++)
        if (height(line_of(self, r), lengths[r]) + margin < height(self->summit, lengths[r]))
            hm_buffer_write(&chains->layers[self->above].state, (hm_range){r, 1}, self->summit_state);
}

void hm_scouts_search(hm_scouts *self, hm_batch *chains, const hm_batch *rows, hm_key key) {
    hm_batch data = *rows;
    hm_batch_update(&data, HM_HIDDEN, &(hm_pass){.draws = true, .key = hm_key_at(key, 2)});
    self->summit = NOWHERE;
    weigh_words(self);
    climb(self, key);
    challenge_summit(self, &self->batch);
    challenge_summit(self, &data);
    challenge_summit(self, chains);
    move_chains(self, chains);
}
