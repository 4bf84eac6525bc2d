/* Two small layers of any unit types, and their mathematics by summing or integrating the energy that the manual
 * gives. None of it shares code with src/. */
#pragma once
#include "support/oracle.h"

enum { MOST_IN_LAYER = 6, MOST_SITE_STATES = 64 };

/* `bias` is that of what a unit shows: for units with a variance, the stored one over the deviation. */
typedef struct {
    const char *units;
    int sites, states; /* `states` is also the trials of a binomial, or the length of a document */
    bool learns_variance;
    double bias[MOST_IN_LAYER], log_variance[MOST_IN_LAYER], threshold[MOST_IN_LAYER], asymmetry[MOST_IN_LAYER];
} family_layer;

typedef struct {
    family_layer layers[2]; /* by hm_side */
    double weight[MOST_IN_LAYER][MOST_IN_LAYER];
} family;

int family_size(const family_layer *layer);
/* Fills in random parameters. */
family random_family(family_layer visible, family_layer hidden, double spread);
/* Points to those that training moves, and returns how many they are. */
int family_parameters(family *model, double **parameters);

double family_log_weight(const family *model, const double *visible);
double family_log_z(const family *model);

/* The means of each unit's value, of its square and of its fourth power. */
typedef struct {
    double powers[3][MOST_IN_LAYER];
} family_moments;

/* Of one side, given values of the other. */
family_moments family_given(const family *model, hm_side side, const double *other);
/* Of the visible side; and the means of visible value times hidden mean. */
family_moments family_marginal(const family *model, double pairs[MOST_IN_LAYER][MOST_IN_LAYER]);
/* Some values that a side can have. */
void family_some_values(const family_layer *layer, double *values);

/* Between those and the library's types, in the tests' arena. */
hm_model *model_of_family(const family *plain);
family family_of_model(const family *like, const hm_model *model);
/* `rows` rows of visible values, over and over until there are `count`. */
hm_dataset dataset_of_family(const hm_model *model, const double (*values)[MOST_IN_LAYER], int rows, int count);
