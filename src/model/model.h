/* A model is a graph of layers joined by connections. Every rank holds all of it, and every call is local. */
#pragma once
#include "base/registry.h"
#include "model/connections/connections.h"
#include "model/units/units.h"

/* The graph's two colours. No connection joins two layers of one side, so a side is independent given the other. */
typedef enum { HM_VISIBLE, HM_HIDDEN } hm_side;

static inline hm_side hm_other_side(hm_side side) { return side == HM_VISIBLE ? HM_HIDDEN : HM_VISIBLE; }

typedef struct {
    const char *name;
    const hm_unit_type *units;
    hm_shape shape;
    hm_side side;
    const char *unit_names;       /* a line for each, from the training data; or NULL */
    const char *words;            /* likewise, what the numbers of the training data stand for */
    struct hm_pipeline *pipeline; /* the preprocessing of an input; NULL for a hidden layer */
    /* Set by hm_model_allocate: */
    int64_t size;
    hm_buffer bias;
    hm_buffer data_mean; /* of the training rows, for a visible layer of a model that `knows_data` */
} hm_layer;

typedef struct {
    const hm_connection_type *type;
    int lower, upper;
    /* Set by hm_model_allocate: */
    const char *name; /* LOWER-UPPER */
    hm_weights *weights;
} hm_connection;

typedef struct {
    hm_layer *layers;
    hm_connection *connections;
    int layer_count, connection_count;
    bool knows_data;
    hm_registry arrays; /* everything that a file holds of the model */
} hm_model;

/* Gives a described graph its parameters, all zero. Refresh it once they are set. */
void hm_model_allocate(hm_arena *arena, hm_model *model);
/* Gives a connection small random weights. */
void hm_model_randomise(const hm_model *model, int connection, int64_t seed);
/* Call after writing parameters. Returns whether they are all finite. */
bool hm_model_refresh(hm_model *model);

/* -1 if there is none. */
int hm_model_find_layer(const hm_model *model, const char *name);
int64_t hm_model_side_size(const hm_model *model, hm_side side);
int64_t hm_model_widest_layer(const hm_model *model);
int64_t hm_model_parameter_count(const hm_model *model);
/* Equal for models whose parameters have the same bits. */
HM_MUST_CHECK hm_status hm_model_digest(const hm_model *model, uint64_t *digest, hm_error *error);
/* Sets `bias` to that of independent units with these means, which are overwritten. */
void hm_layer_bias_for_means(const hm_layer *layer, float *means, hm_buffer *bias);
