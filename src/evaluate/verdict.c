#include "evaluate/verdict.h"

#include <math.h>
#include <stddef.h>

static const double FEWEST_EFFECTIVE_CHAINS = 50; /* with this many, the interval is within about +-0.45 nats */
static const double LARGEST_GAP = 0.3;
static const double MOST_UNEXPLAINED = 0.01, FAR_BEYOND = 4;

typedef struct {
    double log_mean, effective;
} weighing;

/* Of the weights exp(sign * values). */
static weighing weigh(const double *values, int64_t count, double sign) {
    double largest = -INFINITY, sum = 0, squares = 0;
    for (int64_t i = 0; i < count; i++) largest = fmax(largest, sign * values[i]);
    for (int64_t i = 0; i < count; i++) {
        const double weight = exp(sign * values[i] - largest);
        sum += weight;
        squares += weight * weight;
    }
    return (weighing){largest + log(sum / (double)count), sum * sum / squares};
}

hm_estimate hm_judge_chains(const double *forward, const double *reverse, int64_t chains, int64_t steps, double least) {
    const double count = (double)chains;
    const weighing up = weigh(forward, chains, 1), down = weigh(reverse, chains, -1);
    const double spread = 3 * sqrt(fmax(0, count / up.effective - 1) / (count - 1)); /* relative to Z */
    hm_estimate estimate = {
        .chains = chains,
        .steps = steps,
        .value = up.log_mean,
        .low = spread < 1 ? up.log_mean + log1p(-spread) : NAN,
        .high = up.log_mean + log1p(spread),
        .effective_chains = up.effective,
        .reverse = -down.log_mean,
        .reverse_effective_chains = down.effective,
    };
    /* The reverse estimate hardly notices chains that start in a mode which annealing misses, since their weights are
     * tiny. But such a chain's own estimate is above what any forward chain gave, even one with all of the weight. */
    const double reach = up.log_mean + log(count);
    for (int64_t i = 0; i < chains; i++) {
        estimate.unexplained += (reverse[i] > reach) / count;
        estimate.misses_a_mode |= reverse[i] > reach + FAR_BEYOND;
    }
    estimate.misses_a_mode |= estimate.unexplained > MOST_UNEXPLAINED || least > estimate.high + LARGEST_GAP;

    if (!(up.effective >= FEWEST_EFFECTIVE_CHAINS && down.effective >= FEWEST_EFFECTIVE_CHAINS))
        estimate.doubt = "fewer than 50 chains carry the weight";
    else if (!(fabs(estimate.reverse - estimate.value) <= LARGEST_GAP))
        estimate.doubt = "the forward and reverse estimates differ by more than 0.3";
    else if (estimate.misses_a_mode)
        estimate.doubt = "some rows or reverse chains are in a mode that annealing does not reach";
    return estimate;
}
