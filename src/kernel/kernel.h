/* Arithmetic on whole batches. Every call is local, accepts a batch of no rows, and allocates nothing.
 * No result depends on the threads or on the instruction set. Each row is computed alone, and sums over rows of bits
 * and fractions are integers, so only sums over rows of reals depend on how the rows are shared out among ranks.
 *
 * Constructors only allocate: after them check the arena once, before any other call. */
#pragma once
#include "base/arena.h"
#include "base/buffer.h"
#include "base/random.h"

/* The back end */

/* Chooses the instruction set ("vnni", "avx512", "avx2" or "base"; NULL for the best) and this process's threads. */
HM_MUST_CHECK hm_status hm_kernel_select(const char *name, int threads, hm_error *error);
const char *hm_kernel_name(void);

/* Buffers */

/* Zeroed, with `rows` equal to the capacity. */
hm_buffer hm_buffer_new(hm_arena *arena, hm_form form, int64_t rows, int64_t columns);
/* Allocates buffers, whose form and sizes are set, end to end in one block. Returns the block and its length. */
void *hm_buffers_join(hm_arena *arena, hm_buffer *const *buffers, int count, size_t *bytes);
/* To and from row-major floats. Sums pass as the integers that they are. */
void hm_buffer_write(hm_buffer *buffer, hm_range rows, const float *values);
void hm_buffer_read(const hm_buffer *buffer, hm_range rows, float *values);
/* Sets one row of bits: unit i is bit i % 64 of word i / 64. Bits past the last unit must be 0. */
void hm_buffer_write_bits(hm_buffer *bits, int64_t row, const uint64_t *words);
/* Some of its rows as a buffer, which shares their values. */
hm_buffer hm_buffer_rows(const hm_buffer *buffer, hm_range rows);
/* Sets every value of the rows in use. */
void hm_buffer_fill(hm_buffer *buffer, float value);
/* The rows in use, between buffers of one form. */
void hm_buffer_copy(hm_buffer *to, const hm_buffer *from);
/* Of one row of reals. */
double hm_buffer_total(const hm_buffer *row);
void hm_buffer_set(hm_buffer *row, int64_t column, float value);
/* Whether a row has any 1, and whether it has no 0. */
bool hm_buffer_any_bit(const hm_buffer *bits, int64_t row);
bool hm_buffer_all_bits(const hm_buffer *bits, int64_t row);

/* Which random numbers a batch uses: its row r takes those of the global row first_row + r. */
typedef struct {
    hm_key key;
    int64_t first_row;
} hm_noise;

/* Each bit is 1 with the probability in `from` (fractions or reals). */
void hm_kernel_draw(const hm_buffer *from, hm_noise noise, hm_buffer *bits);
/* Each bit is 1 with this one probability. */
void hm_kernel_toss(float probability, hm_noise noise, hm_buffer *bits);
/* Uniform reals with mean 0 and this deviation. */
void hm_kernel_fill_uniform(hm_buffer *reals, hm_key key, float deviation);
/* out = keep * out + factor * in, for one row of reals, from reals or sums. */
void hm_kernel_blend(hm_buffer *out, float keep, const hm_buffer *in, float factor);
/* out = (1 - share) * from + share * to, for matrices of reals, any of which may be the same. Exact at both ends. */
void hm_kernel_interpolate(hm_buffer *out, const hm_buffer *from, const hm_buffer *to, float share);
bool hm_kernel_is_finite(const hm_buffer *reals);
/* Multiplies or divides each row of reals by a row of factors. */
void hm_kernel_scale_columns(hm_buffer *reals, const hm_buffer *factors, bool divides);
/* Copies the values where the bit of `mask` is `where`. */
void hm_kernel_merge(hm_buffer *to, const hm_buffer *from, const hm_buffer *mask, bool where);
/* Zeroes the values where `mask` has a 1. */
void hm_kernel_clear(hm_buffer *values, const hm_buffer *mask);

typedef struct {
    const hm_buffer *bits;
    const hm_buffer *gaps;         /* of the same size, if each bit is a site; NULL if a site is a 1 among 0s */
    const int32_t *most_unmatched; /* by row: of its own sites, how many a neighbour may lack or differ in */
} hm_likeness;

/* For each of some rows: how many rows of all, itself included, are its neighbours. */
void hm_kernel_count_neighbours(const hm_likeness *asked, hm_range rows, int32_t *counts);
/* mean += (next - mean) / count, in reals. A mean of equal values is exactly that value. */
void hm_kernel_average(hm_buffer *mean, const hm_buffer *next, int64_t count);

/* Units */

/* Means, draws and log normalisers, given the terms. formulas/ has them. */
typedef enum {
    HM_FORMULA_BERNOULLI,
    HM_FORMULA_SPIN,
    HM_FORMULA_BINOMIAL,
    HM_FORMULA_GAUSSIAN,
    HM_FORMULA_RELU,
    HM_FORMULA_DRELU,
    HM_FORMULA_NRELU,   /* has no log normaliser */
    HM_FORMULA_SOFTMAX, /* from here on, units are in groups */
    HM_FORMULA_REPLICATED,
} hm_formula;

/* A layer's own energy is minus the sum of terms times features of the states. The first feature is the state, whose
 * term the neighbours add to. Each term is one row of reals. */
enum { HM_MOST_TERMS = 4 };
typedef struct {
    hm_buffer terms[HM_MOST_TERMS];
} hm_own;

static inline int hm_formula_terms(hm_formula formula) {
    return formula == HM_FORMULA_DRELU ? 4 : formula == HM_FORMULA_GAUSSIAN || formula == HM_FORMULA_RELU ? 2 : 1;
}

/* What a layer update of this many rows needs as its `scratch`. */
hm_buffer hm_scratch_new(hm_arena *arena, hm_formula formula, int64_t rows, int64_t units);

/* Each column's total of a feature. A vector "by row" is one row of reals, with a value for each row of a batch. */
typedef struct {
    const hm_buffer *states;
    hm_formula formula; /* with `term`, chooses the feature of reals */
    int term;
    const hm_buffer *lengths; /* by row, or NULL: whole numbers that weigh the rows */
} hm_column_sum;

/* Into one row: of reals for states that are, and otherwise of sums. */
void hm_kernel_sum_columns(const hm_column_sum *asked, hm_buffer *sums);
/* By row: its total of counts, or `otherwise` where `gaps`, which may be NULL, has a 1. */
void hm_kernel_sum_rows(const hm_buffer *counts, const hm_buffer *gaps, float otherwise, hm_buffer *lengths);

/* Totals: one running float64 for each row of a batch */

typedef struct hm_totals hm_totals;
hm_totals *hm_totals_new(hm_arena *arena, int64_t rows, int64_t widest_layer);
/* Adds factor * (minus the own energy of each row of states). */
void hm_totals_add_own(hm_totals *totals, hm_formula formula, const hm_buffer *states, const hm_buffer *terms,
                       double factor);
/* Adds factor * (the log of the number of ways in which that many trials give each row of counts). */
void hm_totals_add_ways(hm_totals *totals, const hm_buffer *counts, int trials, double factor);
/* Adds the first `rows` totals to `values`, and starts them again from zero. */
void hm_totals_drain(hm_totals *totals, int64_t rows, double *values);

/* Dense weights */

/* A matrix of reals, lower units x upper units, with the rounded copies that sampling reads. */
typedef struct hm_weights hm_weights;
hm_weights *hm_weights_new(hm_arena *arena, int64_t lower, int64_t upper);
hm_buffer *hm_weights_matrix(hm_weights *weights);
/* Call after writing to the matrix. */
void hm_weights_refresh(hm_weights *weights);
/* The largest magnitude; not finite if any weight is not. */
float hm_weights_largest(const hm_weights *weights);
/* Adds factor * the sum of |weight|^power, which is 1 or 2, to each upper unit's place in a row of reals. */
void hm_weights_add_norms(const hm_weights *weights, int power, float factor, hm_buffer *norms);

/* Layer updates */

/* What one connection brings to a layer from the states `from`, which must outlive it. */
typedef struct hm_input hm_input;
typedef enum { HM_UPWARD, HM_DOWNWARD } hm_direction;
hm_input *hm_input_new(hm_arena *arena, hm_weights *weights, hm_direction direction, const hm_buffer *from);

/* What a layer update adds to each row's total. A(beta) is the log normaliser of the layer's units, given the field. */
typedef struct {
    hm_totals *totals; /* NULL for nothing */
    enum {
        HM_NORMALISER, /* factor * A(beta) */
        HM_RISE,       /* A(beta) - A(beta - factor), accurate however small the factor is */
    } kind;
    double factor;
} hm_tally;

/* A layer's units, given the terms  base + beta * (own + inputs - base). */
typedef struct {
    hm_formula formula;
    int states; /* of a softmax site, or the trials of a binomial unit */
    int64_t rows;
    hm_input *const *inputs;
    int input_count;
    const hm_buffer *own, *base; /* the terms of each; a NULL base is 0 in the first, and `own` in the rest */
    float beta;
    const hm_buffer *betas; /* by row, in place of `beta`; or NULL */
    /* By row, or NULL: how many words a replicated softmax draws. For other units it multiplies the first own term. */
    const hm_buffer *lengths;
    bool unrounded; /* read the weights, and states that are reals, as they are stored */
    bool repeats;   /* a hint: the next update of this layer will have the same weights, and similar states */
    const hm_buffer
        *idle; /* a hint, by row, or NULL: where it is below 0 the results are not wanted, and may be wrong */
    hm_noise noise;
    hm_buffer *draws, *means; /* either may be NULL; means are reals, or fractions (of the trials, if binomial) */
    hm_buffer
        *moments; /* with `means`, or NULL: reals for the means of each further feature of double rectified units */
    hm_buffer *scratch;
    hm_tally tally;
    hm_buffer
        *fields; /* if not NULL, gets the first term's own + inputs - base as reals, and the units are left alone */
    const hm_buffer *known_fields; /* if not NULL, what such an update left, to which the inputs add */
} hm_layer_update;

void hm_kernel_update(const hm_layer_update *update);
/* The same, with rows of fields in place of the inputs, and one row of `shifts` in place of the first own term. */
void hm_kernel_update_shifted(const hm_layer_update *update, const hm_buffer *fields, const hm_buffer *shifts,
                              int64_t shift_row);

/* Statistics of pairs of units */

/* The states on both sides of a connection. `upper` is fractions or reals. */
typedef struct {
    const hm_buffer *lower, *upper;
} hm_phase;

/* The sum over rows of lower' upper in the phase `plus`, less that in `minus`, if that has buffers.
 * It is kept as its factors, so that one rank can step the weights without ever storing it. */
typedef struct hm_pairs hm_pairs;
hm_pairs *hm_pairs_new(hm_arena *arena, hm_phase plus, hm_phase minus);
/* Takes in the phases' present states. */
void hm_pairs_gather(hm_pairs *pairs);
/* Of its result: reals if either side is, and otherwise sums. */
hm_form hm_pairs_form(hm_phase phase);
/* Multiplies it out, lower units x upper units. */
void hm_pairs_expand(const hm_pairs *pairs, hm_buffer *sums);

/* Optimiser steps */

/* Along a gradient g:   first = momentum * first + (1 - momentum) * g,  or g where there is no such moment
 *                       second = beta2 * second + (1 - beta2) * g^2
 *                       step = rate * first,  divided by sqrt(second) + epsilon where there is a second moment */
typedef struct {
    float rate, momentum, beta2, epsilon;
} hm_step_rule;

/* Reals of the parameter's shape, or NULL. */
typedef struct {
    hm_buffer *first, *second;
} hm_moments;

void hm_kernel_step_bias(hm_buffer *bias, const hm_buffer *gradient, hm_moments moments, hm_step_rule rule);

/* fast = memory + last_gain * slow;   sum = slow + fast;   memory = decay * fast - gain * slow.  All are reals of one
 * shape. */
typedef struct {
    float last_gain, decay, gain;
} hm_fast_rule;

void hm_kernel_add_fast(hm_buffer *sum, const hm_buffer *slow, hm_buffer *memory, hm_fast_rule rule);

/* factor * sums, where the sums are `expanded` or, if that is NULL, `pairs`. */
typedef struct {
    const hm_pairs *pairs;
    const hm_buffer *expanded;
    float factor;
} hm_term;

/* A layer at one end of the weights: rows of reals. */
typedef struct {
    const hm_buffer *offset, *gradient;
    hm_buffer *bias;
    hm_buffer *pull; /* below, and unless NULL: loses each unit's sum of  W * (terms - m b'),  before the step */
} hm_centre;

/* With offsets m and n and bias gradients a and b, below and above, the gradient is  terms - m b' - a n' - decay * W.
 * After a step D the biases lose D n and D' m, so the parameters stay those of the plain energy. */
typedef struct {
    hm_term terms[2];
    int term_count;
    hm_centre lower, upper;
    float decay;
    const hm_buffer *decays,
        *shrinks; /* by upper unit, or NULL: the gradient also loses these times W, and times its sign */
} hm_weight_gradient;

/* Leaves the weights refreshed. */
void hm_kernel_step_weights(hm_weights *weights, const hm_weight_gradient *gradient, hm_moments moments,
                            hm_step_rule rule);
