/* A Markov chain over the two-state hidden units of a model of counts, with the words summed out:
 *   P(h | M) is in proportion to exp(M f(h)),   f(h) = b.h + log sum_k exp(a_k + W_k.h)
 * So the length M is an inverse temperature, and need not be whole. Every call is local and safe from any thread. */
#pragma once
#include "model/model.h"

typedef struct {
    int64_t units, words; /* the words are padded with some that have no mass */
    double *start_mass;   /* exp(a_k + W_k.h), scaled, with every unit off */
    double start_offset;  /* f less the log of their sum */
    double *rises;        /* of b.h, as each unit turns on */
    float *factors[2];    /* [unit][word]: what a flip does to the masses, from off and from on */
} hm_flip_model;

typedef struct {
    const hm_flip_model *model;
    uint8_t *on;
    double *mass, log_total, offset;
    double *changes; /* of f, if each unit flipped; NaN where not known */
} hm_flip_chain;

/* Leaves `units` 0 unless the counts are the only input, the hidden units have two states, and doubles can hold the
 * masses. */
HM_MUST_CHECK hm_status hm_flip_model_of(hm_arena *arena, const hm_model *model, hm_flip_model *flips, hm_error *error);

hm_flip_chain hm_flip_chain_new(hm_arena *arena, const hm_flip_model *model);
/* Call after writing `on`. */
void hm_flip_chain_start(hm_flip_chain *chain);
/* What flipping a unit would add to f. */
double hm_flip_change(hm_flip_chain *chain, int64_t unit);
/* Draws each unit in turn, given the others. */
void hm_flip_sweep(hm_flip_chain *chain, double length, hm_key key);

/* f(h) */
static inline double hm_flip_log_weight(const hm_flip_chain *chain) { return chain->offset + chain->log_total; }
