/* From the chains' weights to an estimate of log Z, and whether to believe it. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t chains, steps;
    int models;       /* on the path that the chains took; 0 for plain AIS */
    double value;     /* from the forward chains */
    double low, high; /* log(Z -+ 3 standard errors); `low` is NaN where that is the log of a negative number */
    double effective_chains;
    double reverse, reverse_effective_chains;
    double unexplained; /* the share of reverse chains that start where no forward chain could have ended */
    bool misses_a_mode; /* some rows or reverse chains are where annealing does not go */
    const char *doubt;  /* NULL if the estimate has converged */
} hm_estimate;

/* Each chain's own estimate of log Z: exp(forward) has the mean Z, and exp(-reverse) the mean 1 / Z.
 * `least` is a value that log Z is known to exceed, such as the log weight of one state. */
hm_estimate hm_judge_chains(const double *forward, const double *reverse, int64_t chains, int64_t steps, double least);
