/* Passes that go one way through a graph: up by the recognising biases, and down by the generating ones. They give a
 * view its rows, and a belief network its inference. Every call is local. */
#pragma once
#include "infer/batch.h"

/* After the inputs beneath a layer were loaded: a middle layer beneath it lacks the rows that lack all of its inputs.
 */
void hm_mark_absent(hm_batch *batch, int top);
/* Updates the middle layers beneath a layer, each from below, but for their gaps unless it `fills` those too. */
void hm_ascend(hm_batch *batch, int top, bool fills, hm_key key);

/* The rest is for a belief network. */

/* One sweep given the rows that were loaded, which leaves the layer's means. */
void hm_belief_sweep(hm_batch *batch, hm_side given, int layer, hm_key key);
/* From the top layer's states in a batch of its view, draws all the rest in that batch's source, with their means. */
void hm_belief_generate(hm_batch *top, hm_key key);
/* For the inputs that were loaded into a batch of the top view: an estimate, from HM_BOUND_DRAWS upward draws, of the
 * variational bound on each row's log weight. */
enum { HM_BOUND_DRAWS = 16 };
void hm_belief_bounds(hm_batch *top, hm_key key, hm_totals *totals, double *values);
