#include "evaluate/exact.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "evaluate/enumeration.h"
#include "evaluate/quadratic.h"

/* A state is a low part plus a high part, and so are its own energy and the fields that it gives the other side.
 * Connections within the side also join the two parts. The low parts' sums are found once. A block is every low part
 * with each of a few high parts. Ranks take whole blocks, whose sums are added in order, so the result does not depend
 * on the ranks. With counts, the log weight of a hidden state is a value plus a slope times the length. */
enum { LOW_STATES = 256, BLOCK_HIGHS = 64, BLOCK_STATES = LOW_STATES * BLOCK_HIGHS };
enum { COST_OF_LENGTHS = 4096 }; /* of a state at some hundreds of lengths, in unit updates */

typedef struct {
    hm_batch batch;
    hm_digits digits;
    const hm_own *terms, *slopes; /* by layer: the model's, and those of them that a length multiplies */
    hm_own *crossing;             /* by layer: what one of its states brings to the other part's units */
    float *row;
    hm_buffer *fields; /* by layer */
    double own_terms[LOW_STATES], own_slopes[LOW_STATES];
} part;

/* Of those whose other side can be summed out. */
static hm_side smaller_side(const hm_model *model) {
    static const hm_side SIDES[] = {HM_SUMMED, HM_HIDDEN};
    hm_side smaller = HM_KEPT;
    for (const hm_side *side = SIDES; side < SIDES + HM_COUNT(SIDES); side++)
        if (!hm_model_has_inner(model, hm_other_side(*side)) &&
            hm_log2_states(model, *side) <= hm_log2_states(model, smaller))
            smaller = *side;
    return smaller;
}

double hm_exact_log2_cost(const hm_model *model) {
    if (hm_is_all_gaussian(model)) return 0; /* a formula, which AIS would need too, to know that Z is finite */
    const hm_side side = smaller_side(model);
    const int64_t for_lengths = hm_model_layer_with_lengths(model) >= 0 ? COST_OF_LENGTHS : 0;
    return hm_log2_states(model, side) +
           log2(fmax(64, (double)(hm_model_side_size(model, hm_other_side(side)) + for_lengths)));
}

hm_status hm_exact_check(const hm_model *model, hm_error *error) {
    if (hm_exact_log2_cost(model) <= HM_EXACT_LIMIT) return HM_OK;
    if (isinf(hm_exact_log2_cost(model)))
        return hm_fail(error, HM_BAD_INPUT, "neither side has states that an exact sum could list; use the method ais");
    return hm_fail(error, HM_BAD_INPUT, "an exact sum over 2^%.0f states is out of reach; use the method ais",
                   hm_log2_states(model, smaller_side(model)));
}

static part part_new(hm_arena *arena, const hm_model *model, hm_digits digits, const hm_own *terms,
                     const hm_own *slopes, int64_t rows) {
    part made = {hm_batch_new(arena, model, NULL, HM_FOR_SPELLING, (hm_range){0, rows}),
                 digits,
                 terms,
                 slopes,
                 HM_NEW(arena, hm_own, model->layer_count),
                 HM_NEW(arena, float, hm_model_widest_layer(model)),
                 .fields = HM_NEW(arena, hm_buffer, model->layer_count)};
    for (int i = 0; made.fields && i < model->layer_count; i++)
        made.fields[i] = hm_buffer_new(arena, HM_REALS, rows, model->layers[i].size);
    if (made.batch.lengths.data) hm_buffer_fill(&made.batch.lengths, 1);
    return made;
}

/* A base of the model's own terms leaves them out of the fields. */
static void take_states(part *self, hm_range rows, const hm_heat *heat, hm_totals *totals) {
    const hm_side side = smaller_side(self->batch.model);
    hm_batch_move(&self->batch, rows);
    hm_spell_states(&self->batch, side, self->digits, self->row);
    hm_batch_update(&self->batch, hm_other_side(side),
                    &(hm_pass){.heat = heat, .unrounded = true, .fields = self->fields});
    memset(self->own_terms, 0, sizeof self->own_terms);
    hm_batch_add_own_terms(&self->batch, side, NULL, 1, totals);
    hm_batch_add_inner(&self->batch, side, true, 1, totals);
    if (hm_model_has_inner(self->batch.model, side))
        hm_batch_update(
            &self->batch, side,
            &(hm_pass){.heat = &(hm_heat){1, .base = self->terms}, .unrounded = true, .fields = self->fields});
    hm_totals_drain(totals, rows.count, self->own_terms);
    if (!self->batch.lengths.data) return;
    memset(self->own_slopes, 0, sizeof self->own_slopes);
    hm_batch_add_own_terms(&self->batch, side, self->slopes, 1, totals);
    hm_totals_drain(totals, rows.count, self->own_slopes);
    for (int64_t r = 0; r < rows.count; r++) self->own_terms[r] -= self->own_slopes[r];
}

typedef struct {
    double values[BLOCK_STATES], slopes[BLOCK_STATES], at_length[BLOCK_STATES];
} block;

static void add_crossing(const part *low, part *high, int64_t row, hm_totals *totals, double *values) {
    const hm_model *model = low->batch.model;
    for (int i = 0; i < model->layer_count; i++)
        high->crossing[i].terms[0] = hm_buffer_rows(&high->fields[i], (hm_range){row, 1});
    hm_batch_add_own_terms(&low->batch, smaller_side(model), high->crossing, 1, totals);
    hm_totals_drain(totals, low->batch.rows.count, values);
}

static void weigh_block(part *low, part *high, hm_range highs, hm_totals *totals, block *out) {
    const hm_model *model = low->batch.model;
    const hm_side summed = hm_other_side(smaller_side(model));
    const bool crosses = hm_model_has_inner(model, smaller_side(model));
    const int64_t lows = low->batch.rows.count;
    take_states(high, highs, NULL, totals);
    for (int64_t h = 0; h < highs.count; h++) {
        double *values = out->values + h * lows, *slopes = out->slopes + h * lows;
        for (int64_t l = 0; l < lows; l++) values[l] = low->own_terms[l] + high->own_terms[h];
        for (int64_t l = 0; l < lows; l++) slopes[l] = low->own_slopes[l] + high->own_slopes[h];
        if (crosses) add_crossing(low, high, h, totals, values);
        for (int i = 0; i < model->layer_count; i++) {
            if (!hm_layer_is_on(&model->layers[i], summed)) continue;
            hm_layer_update update = hm_batch_plain_update(&low->batch, i);
            update.tally = (hm_tally){totals, HM_NORMALISER, 1};
            hm_kernel_update_shifted(&update, &low->fields[i], &high->fields[i], h);
            hm_totals_drain(totals, lows, model->layers[i].units->have_lengths ? slopes : values);
        }
    }
}

static double log_sum_at(block *self, int64_t states, int32_t length) {
    for (int64_t i = 0; length && i < states; i++) self->at_length[i] = self->values[i] + length * self->slopes[i];
    return hm_log_sum_exp(length ? self->at_length : self->values, states);
}

static hm_status enumerate(hm_arena *arena, const hm_cluster *cluster, const hm_model *model, const hm_lengths *lengths,
                           hm_supervisor *supervisor, double *log_z, hm_error *error) {
    const hm_digits lows = hm_digits_from(model, smaller_side(model), 0, LOW_STATES);
    const hm_digits highs = hm_digits_from(model, smaller_side(model), lows.sites.count, INT64_MAX);
    const int64_t blocks = hm_divide_up(highs.states, BLOCK_HIGHS), width = lengths->count;
    hm_own *terms = HM_NEW(arena, hm_own, model->layer_count), *slopes = HM_NEW(arena, hm_own, model->layer_count);
    for (int i = 0; terms && slopes && i < model->layer_count; i++) {
        terms[i] = model->layers[i].own;
        slopes[i] = model->layers[i].follows_length ? terms[i] : hm_own_new(arena, &model->layers[i]);
    }
    part low = part_new(arena, model, lows, terms, slopes, lows.states),
         high = part_new(arena, model, highs, terms, slopes, BLOCK_HIGHS);
    hm_totals *totals = hm_totals_new(arena, LOW_STATES, hm_model_widest_layer(model));
    block *weights = HM_NEW(arena, block, 1);
    double *my_sums = HM_NEW(arena, double, width), *sums = HM_NEW(arena, double, (cluster->size * width));
    int64_t done = 0;
    hm_registry state = {.arena = arena};
    for (int64_t k = 0; k < width; k++) log_z[k] = -INFINITY;
    hm_register_counter(&state, "/exact/blocks_done", &done);
    hm_register(&state, (hm_entry){"/exact/log_sum", hm_vector_shape(width), .values = log_z, .type = HM_FLOAT64});
    HM_TRY(hm_cluster_agree(cluster, hm_arena_check(arena, error), error));
    if (supervisor) HM_TRY(supervisor->restore(supervisor, &state, error));

    take_states(&low, (hm_range){0, lows.states}, &(hm_heat){1, .base = terms}, totals);
    while (done < blocks) {
        const int64_t count = hm_min(cluster->size, blocks - done), first = (done + cluster->rank) * BLOCK_HIGHS;
        const hm_range mine = {first, hm_min(BLOCK_HIGHS, highs.states - first)};
        if (mine.count > 0) weigh_block(&low, &high, mine, totals, weights);
        for (int64_t k = 0; mine.count > 0 && k < width; k++)
            my_sums[k] = log_sum_at(weights, mine.count * lows.states, lengths->values[k]);
        hm_cluster_join(cluster, my_sums, sums, count, (size_t)width * sizeof *sums);
        for (int64_t i = 0; i < count * width; i++)
            log_z[i % width] = hm_log_sum_exp((double[]){log_z[i % width], sums[i]}, 2);
        done += count;
        if (supervisor)
            HM_TRY(supervisor->pause(supervisor, &state, &(hm_progress){"exact sum", done, blocks, ""}, error));
    }
    for (int64_t k = 0; k < width; k++) log_z[k] += hm_model_log_z_offset(model);
    return HM_OK;
}

hm_status hm_exact_log_z_by_length(const hm_cluster *cluster, const hm_model *model, const hm_lengths *lengths,
                                   hm_supervisor *supervisor, double *log_z, hm_error *error) {
    HM_TRY(hm_exact_check(model, error));
    hm_arena arena = {0};
    const hm_status status = enumerate(&arena, cluster, model, lengths, supervisor, log_z, error);
    hm_arena_free(&arena);
    return status;
}

hm_status hm_exact_log_z(const hm_cluster *cluster, const hm_model *model, hm_supervisor *supervisor, double *log_z,
                         hm_error *error) {
    if (hm_is_all_gaussian(model)) return hm_cluster_agree(cluster, hm_integrate_quadratic(model, log_z, error), error);
    const int counted = hm_model_layer_with_lengths(model);
    int32_t length = counted < 0 ? 0 : hm_layer_median_length(&model->layers[counted]);
    return hm_exact_log_z_by_length(cluster, model, &(hm_lengths){1, .values = &length}, supervisor, log_z, error);
}
