/* Small binary machines as plain arrays, and their mathematics by summing the energy over every state.
 * None of it shares code with src/. A state is a number whose bit i is unit i. */
#pragma once
#include "infer/batch.h"
#include "support/testing.h"

enum { MOST_UNITS = 12 };

typedef struct {
    int visible, hidden;
    int first_input; /* the visible units are one input layer of this size and, if any are left, a second */
    double weight[MOST_UNITS][MOST_UNITS], visible_bias[MOST_UNITS], hidden_bias[MOST_UNITS];
} machine;

/* Uniform in [0, 1), from a generator that `seed_numbers` restarts. */
void seed_numbers(unsigned seed);
double next_number(void);

/* Parameters uniform in +-spread. Odd seeds have two input layers. */
machine random_machine(int seed, int visible, int hidden, double spread);
double energy(const machine *m, const double *visible, unsigned hidden);
/* log of the sum over hidden states of exp(-energy). */
double log_weight_of_values(const machine *m, const double *visible);
double log_weight(const machine *m, unsigned visible);
double log_z(const machine *m);
/* P(hidden | visible) and P(visible | hidden). */
double hidden_given(const machine *m, unsigned hidden, unsigned visible);
double visible_given(const machine *m, unsigned visible, unsigned hidden);
unsigned draw_visible(const machine *m);

/* Between those and the library's types, in the tests' arena. The hidden layer is the model's last. */
/* Copies between a row of a buffer and doubles, in either direction. */
void copy_row(hm_buffer *buffer, int64_t row, double *values, bool to_buffer);
hm_model *model_of(const machine *m);
machine machine_of(const hm_model *model);
/* `values` is rows x visible units. */
hm_dataset dataset_of(const hm_model *model, const float *values, int64_t rows);
hm_dataset dataset_of_states(const hm_model *model, const unsigned *states, int64_t rows);
unsigned visible_state(const hm_batch *batch, int64_t row);

/* Pearson's test at about 5 standard deviations. Rare outcomes are pooled. */
bool counts_match(const int *counts, const double *probabilities, int outcomes);
