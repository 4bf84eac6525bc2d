/* Scalar mathematics. */
#pragma once
#include <stdint.h>

/* The C library's exp, log and cos differ in their last bit between processors and versions. These use only IEEE
 * arithmetic, so they serve wherever a result reaches the trained model. They are good to about 1e-14. */
double hm_exp(double x);
double hm_log(double x);    /* x > 0 */
double hm_cos_pi(double x); /* cos(pi x), for x in [0, 1] */

/* log(sum of exp(values)), without overflow. */
double hm_log_sum_exp(const double *values, int64_t count);

typedef struct {
    double value, standard_error; /* the error is NaN for a single value */
    double largest;
    int64_t count;
} hm_average;

/* `weights` may be NULL. */
hm_average hm_average_of(const double *values, const double *weights, int64_t count);

/* Sets the places of the `top` largest values that are not NaN, largest and earliest first. Returns how many. */
int64_t hm_find_largest(const float *values, int64_t count, int64_t top, int64_t *places);
