/* Passes through the batch of a view and those beneath it, one machine at a time. They give a view its rows, and a
 * belief network its inference. Layers are numbered as in the source. Every call is local. */
#pragma once
#include "infer/batch.h"

/* The batch that has a layer's states, and their place in it: the batch itself, unless it is that of a view. */
typedef struct {
    hm_batch *batch; /* NULL if the layer is not there */
    int index;
} hm_place_in_batch;
hm_place_in_batch hm_batch_find(hm_batch *batch, int layer);

/* Updates the hidden layer of the machine beneath one of the view's inputs, and gives that input the result. Rows that
 * it lacks stay as they are. */
void hm_take_from_below(hm_batch *batch, int index, hm_key key);
/* From now on no value is given beneath the batch's hidden layer. */
void hm_forget_inputs(hm_batch *batch);

/* One sweep of a belief network. What the rows give goes up, and the top layer is drawn, unless it is `given`. Then
 * what they lack comes down. It leaves the layer's means, which for a value that was given are that value. */
void hm_belief_sweep(hm_batch *top, hm_side given, int layer, hm_key key);
/* Draws all that is beneath the top machine from the states of its inputs, and leaves the layer's means too. */
void hm_belief_generate(hm_batch *top, int layer, hm_key key);
/* For whole rows: an estimate, from HM_BOUND_DRAWS upward draws, of the variational bound on each one's log weight. */
enum { HM_BOUND_DRAWS = 16 };
void hm_belief_bounds(hm_batch *top, hm_key key, hm_totals *totals, double *values);
