/* What a gradient is made from: sums over the rows of the data and over the chains, for each unit and pair of units.
 * Those of discrete units are integers, so their sum over ranks has the same bits however the rows were shared out. */
#pragma once
#include "cluster/cluster.h"
#include "infer/batch.h"

typedef enum { HM_POSITIVE, HM_NEGATIVE, HM_PHASES } hm_phase_index;

/* What any rank may ask of all. Votes ride on the reduction, so the ranks act on them at the same update. */
typedef struct {
    bool save, stop;
} hm_votes;

typedef struct {
    hm_pairs *pairs[HM_PHASES]; /* the first alone holds both phases if they have equally many rows */
    hm_buffer expanded[HM_PHASES];
    hm_term terms[HM_PHASES];
    int term_count;
} hm_pair_statistics;

typedef struct {
    const hm_cluster *cluster;
    const hm_batch *batches[HM_PHASES];
    int64_t rows[HM_PHASES];         /* over all ranks */
    hm_own (*units)[HM_PHASES];      /* by layer: the features of the terms that it learns */
    hm_pair_statistics *connections; /* by connection */
    /* Where rows have lengths, the chains' differ from the data's. So what grows with the length is a mean over words,
     * scaled to a row of the mean length. */
    int counted;                     /* the layer that has lengths, or -1 */
    hm_buffer words;                 /* each phase's total */
    double lengths_worth[HM_PHASES]; /* those totals, as rows of the mean length */
    hm_buffer votes;
    int32_t *integers; /* these two blocks hold all of the buffers above */
    float *reals;
    size_t integer_bytes, real_bytes;
} hm_statistics;

/* Local. The batches hold this rank's shares of `row_count` rows and `chain_count` chains. */
hm_statistics *hm_statistics_new(hm_arena *arena, const hm_cluster *cluster, const hm_batch *rows, int64_t row_count,
                                 const hm_batch *chains, int64_t chain_count);
/* Local. Takes in the batches' visible states and hidden means. */
void hm_statistics_gather(hm_statistics *statistics);
/* Collective. Sums them over the ranks, and returns what any rank voted for. */
hm_votes hm_statistics_reduce(hm_statistics *statistics, hm_votes votes);
/* Local. out = keep * out + sign * a phase's mean of a layer's feature. */
void hm_statistics_blend(const hm_statistics *statistics, int layer, int term, hm_phase_index phase, float keep,
                         float sign, hm_buffer *out);
