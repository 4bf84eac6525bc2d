/* A model is a graph of layers joined by connections. Every rank holds all of it, and every call is local. */
#pragma once
#include "model/connections/connections.h"
#include "model/layer.h"

typedef struct {
    const hm_connection_type *type;
    int lower, upper; /* lower < upper, or the same layer for a lateral one */
    /* Set by hm_model_allocate: */
    const char *name; /* LOWER-UPPER */
    hm_weights *weights;
} hm_connection;

static inline bool hm_is_lateral(const hm_connection *connection) { return connection->lower == connection->upper; }

enum { HM_MOST_LAYERS = 256 };

typedef struct hm_model {
    hm_layer *layers; /* the inputs first */
    hm_connection *connections;
    int layer_count, connection_count;
    bool knows_data;
    hm_registry arrays; /* everything that a file holds of the model */
    /* A belief network: only the last layer's connections are undirected, and `top` is its view. */
    bool directed;
    struct hm_model *top;
    /* If it `recognises`: weights and hidden biases that add to the first pass of mean field. */
    bool recognises;
    struct hm_model *recognition;
    /* Of a view: */
    const struct hm_model *source;
    struct hm_model **below; /* by layer: the view whose hidden layer it is, or NULL */
    int *origins;            /* by layer, its number there */
    bool by_means;           /* rows of data come up as means, not as draws */
} hm_model;

/* Gives a described graph its parameters, with no weights. Refresh it once they are set. */
void hm_model_allocate(hm_arena *arena, hm_model *model);
/* Gives a connection small random weights, unless it is lateral: those need none to start learning. */
void hm_model_randomise(const hm_model *model, int connection, int64_t seed);
/* Call after writing parameters. Returns whether they are all valid. */
bool hm_model_refresh(hm_model *model);

/* -1 if there is none. */
int hm_model_find_layer(const hm_model *model, const char *name);
/* A layer's connection to itself; NULL if it has none. */
const hm_connection *hm_model_lateral(const hm_model *model, int layer);
/* Whether connections lead up from one layer to the other. */
bool hm_model_is_beneath(const hm_model *model, int lower, int upper);
/* The part of it that has a Z. */
static inline const hm_model *hm_model_machine(const hm_model *model) { return model->top ? model->top : model; }
/* Of a layer: its number in the data. */
static inline int hm_model_origin(const hm_model *model, int layer) {
    return model->source ? model->origins[layer] : layer;
}
/* Whether a connection has both ends on the side, and whether any has. */
bool hm_is_inner(const hm_model *model, const hm_connection *connection, hm_side side);
bool hm_model_has_inner(const hm_model *model, hm_side side);
static inline bool hm_joins_reals(const hm_model *model, const hm_connection *connection) {
    return model->layers[connection->lower].units->form == HM_REALS &&
           model->layers[connection->upper].units->form == HM_REALS;
}
/* Whether the hidden units are independent given the inputs, and so can be summed out. */
static inline bool hm_model_has_free_energy(const hm_model *model) { return !hm_model_has_inner(model, HM_HIDDEN); }
/* Whether the inputs are also independent given those. */
static inline bool hm_model_is_restricted(const hm_model *model) {
    return hm_model_has_free_energy(model) && !hm_model_has_inner(model, HM_VISIBLE);
}
int64_t hm_model_side_size(const hm_model *model, hm_side side);
int64_t hm_model_widest_layer(const hm_model *model);
float hm_model_largest_weight(const hm_model *model);
int64_t hm_model_parameter_count(const hm_model *model);
/* Equal for models whose parameters have the same bits. */
HM_MUST_CHECK hm_status hm_model_digest(const hm_model *model, uint64_t *digest, hm_error *error);

/* Whether some layer of the side has real states. */
bool hm_model_is_continuous(const hm_model *model, hm_side side);
/* Kernels weigh states by their terms alone. These complete the log weight of a row of values, and log Z. */
double hm_model_log_weight_offset(const hm_model *model);
double hm_model_log_z_offset(const hm_model *model);
/* Turns a log density of the inputs' values into one in their files' units. NaN if preprocessing cannot be inverted. */
double hm_model_log_jacobian(const hm_model *model);
/* The layer whose rows have lengths, of which there is at most one; or -1. */
int hm_model_layer_with_lengths(const hm_model *model);
/* HM_BAD_INPUT, saying that `what` needs one, if some units have no energy. */
HM_MUST_CHECK hm_status hm_model_needs_energy(const hm_model *model, const char *what, hm_error *error);
