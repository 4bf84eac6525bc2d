/* Annealing through any sequence of models of one graph. The chains belong to one model, whose parameters the caller
 * changes between calls. A chain's total is its log weight less the log weight of its state under the model that last
 * moved it, so it belongs to no model: adding the state's log weight under one gives an estimate of that one's log Z.
 * Every call is local. */
#pragma once
#include "infer/batch.h"

/* Turns a model that knows its data into one of independent units like that data, where a path can start. */
void hm_path_make_origin(hm_model *model);
/* Under such a model: draws the kept states and adds minus their log-probability; or adds their log-probability. */
void hm_path_leave_origin(hm_batch *chains, hm_key key, hm_totals *totals);
void hm_path_reach_origin(hm_batch *chains, hm_totals *totals);
/* Weighs the states under the model as it is now, and moves them by one sweep. */
void hm_path_visit(hm_batch *chains, hm_key key, hm_totals *totals);
