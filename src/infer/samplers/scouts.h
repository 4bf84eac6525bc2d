/* Keeps persistent chains of word counts from missing a peak of the model.
 *
 * Words come in bursts, so training builds hidden states that favour a few words very strongly. Gibbs sweeps seldom
 * enter or leave one, and a peak that no chain visits is never pushed down: it grows until it holds nearly all of Z.
 * So scouts climb from single words, and chains that are far below the highest scout, row of data or chain move there.
 * Nothing is kept from one search to the next. */
#pragma once
#include "cluster/cluster.h"
#include "infer/batch.h"
#include "job/job.h"

typedef struct hm_scouts hm_scouts;

/* Whether the model has counts, and its only connections are from the inputs to one discrete hidden layer. */
bool hm_scouts_suit(const hm_model *model);
/* Local. Only allocates. NULL where there are to be none. `most_rows` bounds the chains and the rows of an update, over
 * all ranks. */
hm_scouts *hm_scouts_new(hm_arena *arena, const hm_cluster *cluster, const hm_model *model,
                         const hm_job_sampler *settings, int64_t most_rows);
/* Collective. It may change the chains' hidden states, from which the inputs must next be drawn. It draws those of
 * the rows, and leaves their means. */
void hm_scouts_search(hm_scouts *self, hm_batch *chains, const hm_batch *rows, hm_key key);
