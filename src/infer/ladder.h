/* Ladders of replicas, and the swaps between them. Rung 0 is the base, and the top rung is the model itself.
 * Replicas lie ladder by ladder, and are shared out as rows are, so one ladder may span any number of ranks. A replica
 * stays where it is and changes its rung. Every rank knows every replica's rung. Calls are local, but for the swap. */
#pragma once
#include "cluster/cluster.h"
#include "infer/batch.h"

/* Swaps tried and taken, by the lower rung of their pair. */
typedef struct {
    int64_t tried, taken;
} hm_swap_count;

typedef struct {
    const hm_cluster *cluster;
    int rungs;
    hm_range ladders;  /* global ones, which choose the random numbers */
    hm_range held;     /* this rank's replicas, counted from the first of those ladders */
    hm_batch replicas; /* those; only their visible states last */
    /* By row of those: the log weight on the partner's rung less that on its own. A swap leaves them at 0. */
    double *gains;
    double *all_gains;

    int64_t round;                  /* of swaps, so far */
    int32_t *rung_of, *replica_on;  /* by replica; by ladder and rung */
    int64_t *ends_reached;          /* by replica: the bottom, then the top, and so on in turn */
    hm_swap_count *recent, *unread; /* since it adapted; since it was read */
    float *betas;                   /* by rung */
    int64_t *taken_at;              /* by rung, if those are models of their own: the round that each is from */
    double *distances, *swap_rates; /* by pair: room for what is worked out */
} hm_ladder;

/* Only allocates: then reset it, or restore it. */
hm_ladder *hm_ladder_new(hm_arena *arena, const hm_cluster *cluster, const hm_model *model, hm_batch_use use,
                         int64_t ladders, int rungs);
void hm_ladder_register(hm_ladder *ladder, hm_registry *state);
/* Call after restoring what it registered. */
HM_MUST_CHECK hm_status hm_ladder_restore(hm_ladder *ladder, hm_error *error);
/* Puts each replica on a rung, with nothing counted. No more ladders than it was made with. The betas stay. */
void hm_ladder_reset(hm_ladder *ladder, hm_range ladders);
/* Counts swaps and round trips afresh. */
void hm_ladder_forget(hm_ladder *ladder);
void hm_ladder_space_evenly(hm_ladder *ladder);

/* The rung with which this round offers a swap; or the same one. Even and odd pairs take turns. */
int hm_ladder_partner(const hm_ladder *ladder, int rung);
/* Collective. One round of swaps, by the gains. */
void hm_ladder_swap(hm_ladder *ladder, hm_key key);

/* NULL but every so many `rounds`, an even number, and until enough swaps have been tried since it last answered. Then
 * the distance between each pair of rungs, such that distances add up and equal ones have equal acceptance. */
const double *hm_ladder_measure(hm_ladder *ladder, int rounds);
/* From the bottom to the top and back. */
int64_t hm_ladder_round_trips(const hm_ladder *ladder, int64_t replica);

typedef struct {
    int rungs;
    const float *betas;
    const int64_t *taken_at;  /* or NULL */
    const double *swap_rates; /* by pair, since the last reading; NaN where none was tried */
    int64_t round_trips;      /* of all replicas, so far */
} hm_ladder_reading;

hm_ladder_reading hm_ladder_read(hm_ladder *ladder);
