#include "base/numbers.h"

#include <math.h>

enum { TERMS = 20, NEGLIGIBLE = -60 };

double hm_exp(double x) {
    const double bounded = fmax(-800, fmin(x, 800)), twos = round(bounded / M_LN2), rest = bounded - twos * M_LN2;
    double sum = 1;
    for (int n = TERMS; n > 0; n--) sum = 1 + sum * rest / n;
    return ldexp(sum, (int)twos);
}

/* log m = 2 atanh((m - 1) / (m + 1)) */
double hm_log(double x) {
    int twos = 0;
    const double mantissa = frexp(x, &twos), ratio = (mantissa - 1) / (mantissa + 1);
    double sum = 0;
    for (int n = TERMS; n >= 0; n--) sum = sum * ratio * ratio + 1.0 / (2 * n + 1);
    return 2 * ratio * sum + twos * M_LN2;
}

double hm_cos_pi(double x) {
    const double square = M_PI * x * M_PI * x;
    double sum = 1;
    for (int n = TERMS; n > 0; n--) sum = 1 - sum * square / (2 * n * (2 * n - 1));
    return sum;
}

double hm_log_sum_exp(const double *values, int64_t count) {
    double largest = -INFINITY, sum = 0;
    for (int64_t i = 0; i < count; i++) largest = values[i] > largest ? values[i] : largest;
    if (isinf(largest)) return largest;
    for (int64_t i = 0; i < count; i++)
        if (!(values[i] - largest < NEGLIGIBLE)) sum += exp(values[i] - largest);
    return largest + log(sum);
}

hm_average hm_average_of(const double *values, const double *weights, int64_t count) {
    double sum = 0, total = 0, squares = 0, largest = -INFINITY;
    for (int64_t i = 0; i < count; i++) {
        sum += values[i] * (weights ? weights[i] : 1);
        total += weights ? weights[i] : 1;
        largest = values[i] > largest ? values[i] : largest;
    }
    const double mean = sum / total, n = (double)count;
    for (int64_t i = 0; i < count; i++) squares += pow((values[i] - mean) * (weights ? weights[i] : 1), 2);
    return (hm_average){mean, count > 1 ? sqrt(squares * n / (n - 1)) / total : NAN, largest, count};
}

int64_t hm_find_largest(const float *values, int64_t count, int64_t top, int64_t *places) {
    int64_t found = 0;
    for (int64_t i = 0; i < count; i++) {
        if (isnan(values[i]) || (found == top && values[i] <= values[places[top - 1]])) continue;
        int64_t at = found < top ? found++ : top - 1;
        for (; at > 0 && values[places[at - 1]] < values[i]; at--) places[at] = places[at - 1];
        places[at] = i;
    }
    return found;
}
