/* A layer of units, with its parameters. Every call is local. */
#pragma once
#include "base/registry.h"
#include "model/units/units.h"

/* Two ways to part the layers. The first is into inputs and the rest. The second is into those that a chain must keep,
 * the inputs among them, and those that can be summed out, since none of their units are joined to each other.
 * In a restricted machine the two ways are the same. */
typedef enum { HM_VISIBLE, HM_HIDDEN, HM_KEPT, HM_SUMMED } hm_side;

static inline hm_side hm_other_side(hm_side side) { return side ^ 1U; }

typedef struct {
    const char *name;
    const hm_unit_type *units;
    hm_shape shape;
    hm_side side; /* visible or hidden */
    int states;   /* see units.h; 0 where it has no meaning */
    bool learns_variance;
    bool lateral;                 /* it has a connection to itself */
    const char *unit_names;       /* a line for each, from the training data; or NULL */
    const char *words;            /* likewise, what the numbers of the training data stand for */
    struct hm_pipeline *pipeline; /* the preprocessing of an input; NULL for a hidden layer */

    /* Set by hm_layer_allocate. First what a file holds: */
    int64_t size;
    hm_buffer bias;
    hm_buffer log_variance;             /* of units that `have_deviation` */
    hm_buffer asymmetry;                /* likewise; their threshold is their second term */
    hm_buffer data_mean, data_variance; /* of the training rows; without `data` where those are not known */
    int32_t *lengths;                   /* likewise their quantiles, for units that `have_lengths` */
    /* What follows from that. Units that have a deviation keep value / deviation as their state. */
    hm_buffer deviation;
    hm_own own;         /* the bias is its first term, unless there is a deviation */
    hm_own independent; /* of units on their own that are like the training rows, if those are known*/
    float mean_length;  /* of the training rows, for units that `have_lengths` */
    float *scratch;
    /* Set by hm_model_allocate: */
    bool summed;
    bool is_middle;        /* it is hidden, and has a layer above it */
    hm_buffer upward_bias; /* of such a one: its first term when it sees only the layers below; see views.h */
    hm_buffer typical;     /* of a hidden one, unless all are summed: a running mean over the training rows */
    bool doubled;          /* in a view, its field counts twice */
    bool follows_length;   /* it is just above units that `have_lengths`, which multiply its bias */
} hm_layer;

static inline bool hm_layer_is_on(const hm_layer *layer, hm_side side) {
    return side == layer->side || side == (layer->summed ? HM_SUMMED : HM_KEPT);
}

/* Lengths are kept at the middles of this many equal shares of the rows. */
enum { HM_LENGTH_QUANTILES = 1001 };

static inline int32_t hm_layer_median_length(const hm_layer *layer) { return layer->lengths[HM_LENGTH_QUANTILES / 2]; }

/* How many of its terms' features a gradient needs. */
static inline int hm_layer_learnt_terms(const hm_layer *layer) {
    return layer->units->have_asymmetry ? 4 : layer->learns_variance ? 2 : 1;
}

/* Of units that `are_grouped`. */
static inline int64_t hm_layer_sites(const hm_layer *layer) { return layer->size / layer->states; }

static inline int64_t hm_layer_site_size(const hm_layer *layer) {
    return layer->units->are_grouped ? layer->states : 1;
}

static inline hm_domain hm_layer_domain(const hm_layer *layer) {
    return layer->units->have_ways ? (hm_domain){0, (float)layer->states, true} : layer->units->domain;
}

/* The layer as it was described, before it had parameters. */
hm_layer hm_layer_description(const hm_layer *layer);
/* Gives a described layer its parameters, and registers those that a file holds. */
void hm_layer_allocate(hm_arena *arena, hm_layer *layer, bool knows_data, hm_registry *arrays);
/* Notes the training rows' columns, and sets the parameters to those of independent units fitted to them. */
void hm_layer_fit(hm_layer *layer, const hm_column *columns);
/* Notes their lengths, from a tally of the rows of each. */
void hm_layer_fit_lengths(hm_layer *layer, const int64_t *tally);
/* Sets `own` to that of independent units fitted to columns of the layer's values. */
void hm_layer_fit_own(const hm_layer *layer, const hm_column *columns, hm_own *own);
/* Call after writing what a file holds. Returns whether that is all valid. */
bool hm_layer_refresh(hm_layer *layer);
/* Raises variances that have fallen under a hundredth of the data's, and refreshes the layer. */
void hm_layer_limit_variance(hm_layer *layer);
/* Call after changing `own` or the asymmetry. Returns the same. */
bool hm_layer_commit(hm_layer *layer);

/* Minus the part of the own energy that does not depend on the state. */
double hm_layer_constant(const hm_layer *layer);
/* The log of the volume of values that a unit of volume of states stands for. */
double hm_layer_log_volume(const hm_layer *layer);
/* Rows of the layer's states or means, as values. */
void hm_layer_read(const hm_layer *layer, const hm_buffer *states, hm_range rows, float *values);

/* With the terms of units that have learnt nothing. */
hm_own hm_own_new(hm_arena *arena, const hm_layer *layer);
/* out = keep * out + factor * in */
void hm_own_blend(hm_own *out, float keep, const hm_own *in, float factor);
