/* A symmetric matrix of doubles, dealt out to the ranks in blocks, and its eigenvectors. */
#pragma once
#include "base/arena.h"
#include "cluster/cluster.h"

typedef struct hm_symmetric hm_symmetric;

/* Collective. A matrix of zeros, to which at most `most_rows` are added at a time. It is refused if the nodes could not
 * decompose it into `count` vectors. Close it even on failure. */
HM_MUST_CHECK hm_status hm_symmetric_open(const hm_cluster *cluster, int64_t order, int64_t count, int64_t most_rows,
                                          hm_symmetric **out, hm_error *error);
/* Local. Accepts NULL. */
void hm_symmetric_close(hm_symmetric *m);

/* Local, but all ranks must add the same. Adds (x - centre) (x - centre)' for each of the `count` rows x. */
void hm_symmetric_add_rows(hm_symmetric *m, const float *rows, int64_t count, const double *centre);
/* Likewise, factor x x'. */
void hm_symmetric_add_square(hm_symmetric *m, const double *x, double factor);

/* Collective, and only once. All ranks get the largest eigenvalues, descending, and their vectors as [count][order]. */
HM_MUST_CHECK hm_status hm_symmetric_decompose(hm_symmetric *m, double *values, float *vectors, hm_error *error);
