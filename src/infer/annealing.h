/* Moving chains between a model of independent units, the base, and the full model. Every call is local. */
#pragma once
#include "infer/batch.h"

typedef struct {
    hm_own *terms; /* by layer */
    hm_own *gaps;  /* the model's terms less those */
    double log_z;  /* with the model's constants, which annealing leaves out */
} hm_base;

/* Only allocates. Its units have learnt nothing. */
hm_base hm_base_new(hm_arena *arena, const hm_model *model);
/* Keeps up with a model in training: takes the terms of the inputs whose training rows it knows, and finds the gaps.
 * So the base depends on the present parameters alone. Leaves log Z as it was. */
void hm_base_follow(hm_base *base, const hm_model *model);
/* Fits the visible units to the training rows if the model knows them, else to `data` if that has rows, else to
 * the model's own samples. A model without weights is its own base. The same on every rank. */
HM_MUST_CHECK hm_status hm_base_fit(hm_arena *arena, const hm_model *model, const hm_dataset *data, hm_key key,
                                    hm_base *base, hm_error *error);

/* Adds factor * (the kept layers' energy among themselves in the base, less that in the model). */
void hm_add_gap_from_base(hm_batch *chains, const hm_base *base, double factor, hm_totals *totals);
/* Draws the kept states from the base. */
void hm_anneal_start(hm_batch *chains, const hm_base *base, hm_key key);
/* Weighs the kept states, adding log f_to - log f_from to `totals` unless that is NULL, where f is their
 * unnormalised probability at that beta. Then moves them by one sweep at `to`. */
void hm_anneal_step(hm_batch *chains, const hm_base *base, float from, float to, hm_key key, hm_totals *totals);
/* From the base to the model in even steps, without weights. */
void hm_anneal(hm_batch *chains, const hm_base *base, int64_t steps, hm_key key);
