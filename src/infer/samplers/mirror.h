/* Lets persistent chains pass between two clusters that are each other's mirror image, as a magnet's two phases are.
 *
 * Sweeps never cross such a gap. The gradient then pushes at the clusters' weights without moving the chains, until
 * they all fall into one cluster and the model has nearly all of its mass there. So each chain is offered a jump, by
 * Metropolis's rule: all the bits in which the clusters differ flip together. That leaves the model's distribution as
 * it is, whatever the clusters are, and the chains weigh them as the model does. Every call is local. */
#pragma once
#include "infer/batch.h"

typedef struct hm_mirror hm_mirror;

/* Only allocates. NULL unless the model has an energy, and an input of bits or spins: the first such is flipped. */
hm_mirror *hm_mirror_new(hm_arena *arena, hm_batch *chains, const hm_dataset *data);
/* Looks for the clusters in a sample of the data. The same on every rank, so there is nothing to save. */
HM_MUST_CHECK hm_status hm_mirror_fit(hm_mirror *self, hm_key key, hm_error *error);
/* Leaves hidden draws and means, as a sampler does. It does nothing if there are no two clusters. */
void hm_mirror_jump(hm_mirror *self, hm_key key);
