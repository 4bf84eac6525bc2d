/* Moving kept states between a ladder's replicas and a batch that has a row for each ladder. Every call is local. */
#pragma once
#include "infer/ladder.h"

/* The ladders that have any replica on this rank. */
hm_range hm_replicas_span(const hm_ladder *ladder);
/* The row among this rank's replicas of the one that is on a rung of a global ladder. */
int64_t hm_replicas_row(const hm_ladder *ladder, int64_t global_ladder, int rung);
/* Moves the batch to the ladders whose replica on that rung is this rank's, and copies those into it. */
void hm_replicas_gather(const hm_ladder *ladder, int rung, hm_batch *batch);
/* Copies them back. */
void hm_replicas_scatter(hm_ladder *ladder, int rung, const hm_batch *batch);
/* Copies each row of a batch of the span to all replicas of its ladder. */
void hm_replicas_fill(hm_ladder *ladder, const hm_batch *batch);
