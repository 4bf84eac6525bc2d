/* The mean of rows that are spread over the ranks, and the eigenvectors of their covariance. */
#pragma once
#include "cluster/cluster.h"
#include "data/preprocess/supply.h"

/* The caller sets `count`, from 1 to the number of columns, and allocates the arrays. */
typedef struct {
    int64_t count;
    double *mean;      /* [column] */
    double *variances; /* [count], largest first, divided by `rows`; exactly 0 where rounding cannot tell one from 0 */
    float *axes;       /* [count][column], orthonormal */
    int64_t rows;      /* of all ranks */
} hm_principal_axes;

/* Collective, and fails on all ranks alike. Every rank gets the same bits; other numbers of ranks or threads change
 * only their rounding, except among axes of equal variance. A value that is not finite is an error. */
HM_MUST_CHECK hm_status hm_find_principal_axes(const hm_cluster *cluster, hm_supply *supply, hm_principal_axes *found,
                                               hm_error *error);
