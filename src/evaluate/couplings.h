/* The couplings between the sites of a softmax input that summing out the hidden layer gives, to second order
 * (Tubiana, Cocco and Monasson 2019):  J = W C W',  where each site's weights sum to 0 over its states, and C is the
 * data's mean of Cov(h | v). Lateral weights, centred likewise, add to that. */
#pragma once
#include "cluster/cluster.h"
#include "data/dataset.h"
#include "model/model.h"

typedef struct {
    int64_t sites, states, hidden;
    double *weights, *weighted; /* W and W C */
    double *lateral;            /* their blocks, by pair; or NULL */
    double *norms;              /* Frobenius's, by pair */
    double *site_means, mean;   /* of the norms */
} hm_couplings;

/* Pairs have first < second, and are in the order of those. */
typedef struct {
    int64_t first, second;
} hm_site_pair;

static inline int64_t hm_pair_count(int64_t sites) { return sites * (sites - 1) / 2; }
hm_site_pair hm_pair_at(int64_t sites, int64_t number);

/* Collective. For a layer of at least two sites, under at most one hidden layer. The couplings live in the arena. */
HM_MUST_CHECK hm_status hm_couplings_find(hm_arena *arena, const hm_cluster *cluster, const hm_model *model, int layer,
                                          const hm_dataset *data, hm_key key, hm_couplings *self, hm_error *error);
/* Local. The first site's states x the second's. */
void hm_couplings_block(const hm_couplings *self, hm_site_pair pair, double *block);
/* Local. The part of a pair's norm that its sites have with every other. */
double hm_couplings_average_product(const hm_couplings *self, hm_site_pair pair);
