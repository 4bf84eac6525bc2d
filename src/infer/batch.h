/* Rows of states for every layer of a model, and the one routine that updates them. Gibbs sampling, inference,
 * annealing and summing out are schedules over it. Every call is local. */
#pragma once
#include "data/dataset.h"
#include "model/model.h"

typedef struct {
    hm_buffer state; /* data or draws: what the neighbours see */
    hm_buffer mean;
    hm_buffer moments[HM_MOST_TERMS - 1]; /* the means of further features, where a gradient needs them */
    hm_buffer scratch;
    hm_input **inputs;
    int input_count;
    bool shows_means;             /* its state is the means that came from below */
    bool has_gaps;                /* the rows that were loaded may lack values */
    hm_buffer gaps;               /* bits: those values, or the hidden units that are dropped */
    hm_buffer spare;              /* draws, of which only those for the gaps are kept */
    hm_buffer fields;             /* scratch, unless the model is restricted */
    hm_buffer room;               /* for the sweeps of a lateral layer */
    struct hm_batch *below;       /* in a view, of a middle layer: the batch whose hidden layer it is */
    const hm_dataset *gaps_known; /* the data for which `has_gaps` was found */
} hm_batch_layer;

typedef struct hm_batch {
    const hm_model *model;
    hm_range rows; /* global rows, which choose the random numbers */
    hm_batch_layer *layers;
    hm_input **upward; /* by connection: its input to the upper layer */
    hm_buffer lengths; /* by row, if a layer has them: from the rows that were loaded, and otherwise the median */
    float dropout;     /* see hm_batch_drop */
    bool unrounded;    /* reals go up through the stored weights, so a chain must come down through those too */
    struct hm_mean_field *filler; /* NULL unless its inputs can have gaps */
} hm_batch;

/* What a batch is for, which decides how it keeps values that are not draws. */
typedef enum {
    HM_FOR_STATISTICS, /* as fractions, which sum exactly over rows */
    HM_FOR_RESULTS,    /* as reals */
    HM_FOR_FEATURES,   /* as reals, and data that would be binarized by sampling stays as its probabilities */
    HM_FOR_SPELLING,   /* as reals, and so are all states: they are written, and never drawn */
} hm_batch_use;

/* `data` is what will be loaded into it; NULL if every state is a draw. */
hm_batch hm_batch_new(hm_arena *arena, const hm_model *model, const hm_dataset *data, hm_batch_use use, hm_range rows);
/* No more rows than it was made with. */
void hm_batch_move(hm_batch *batch, hm_range rows);
/* Loads the loader's ready rows into a side. What they lack, whole layers too, is drawn from independent units.
 * So is the other side, unless the model is restricted. */
void hm_batch_load(hm_batch *batch, hm_loader *loader, hm_key key);
/* Moves the batch to these rows of the data, and loads them. */
HM_MUST_CHECK hm_status hm_batch_load_range(hm_batch *batch, hm_loader *loader, hm_range rows, hm_key key,
                                            hm_error *error);
/* Loads the rows that a shuffle by `key` puts at the batch's own rows. */
HM_MUST_CHECK hm_status hm_batch_load_any(hm_batch *batch, hm_loader *loader, hm_key key, hm_error *error);

/* From now on, each hidden unit of each row is 0 with this chance, and the others show their value / (1 - dropout): so
 * the stored parameters are the scaled ones. Batches with the same key and global rows drop the same units. */
void hm_batch_drop(hm_batch *batch, float dropout, hm_key key);
/* Finds the lengths again from the states, after those were restored or copied. */
void hm_batch_measure_lengths(hm_batch *batch);
/* Gives each row a length of the training rows', for the next draw of its words. */
void hm_batch_draw_lengths(hm_batch *batch, hm_key key);

/* A model between independent units and the full one:  E = (1 - beta) E_base + beta E_model. */
typedef struct {
    float beta;
    const hm_own *base;     /* by layer */
    const hm_buffer *betas; /* by row, in place of `beta`; or NULL */
} hm_heat;

typedef struct {
    bool draws, means;       /* which of a layer's buffers to fill */
    bool only_gaps;          /* the states that were loaded stay as they are */
    bool descends;           /* lateral layers take their likeliest states, in place of draws */
    hm_key key;              /* for draws */
    const hm_heat *heat;     /* NULL for the model itself */
    bool unrounded, repeats; /* as in hm_layer_update */
    hm_tally tally;
    hm_buffer *fields;             /* by layer; as in hm_layer_update */
    const hm_buffer *known_fields; /* likewise */
} hm_pass;

/* A layer's update under the model itself, with no inputs and no outputs. */
hm_layer_update hm_batch_plain_update(hm_batch *batch, int index);
/* Updates each layer of a side in turn, from the bottom up, from its neighbours' states. A lateral layer's means are
 * those of each site given the rest, after any draws. Returns how many sites of lateral layers changed. */
int64_t hm_batch_update(hm_batch *batch, hm_side side, const hm_pass *pass);
/* Block Gibbs sweeps, each ending on the side `last`. With `means`, the last update of that side leaves them too. */
void hm_batch_sweep(hm_batch *batch, hm_side last, int64_t sweeps, hm_key key, bool means);
/* Brings the hidden states near to draws given the inputs, where one update does not. */
void hm_batch_settle_hidden(hm_batch *batch, hm_key key);
/* Draws the summed layers where the hidden ones that are kept will read them. */
void hm_batch_complete(hm_batch *batch, hm_key key);
/* The columns of a layer's states, as data would give them. `row` has room for one. */
void hm_batch_describe(const hm_batch *batch, int index, float *row, hm_column *columns);
/* Whether a loaded row lacks a value, and whether any does. */
bool hm_batch_row_has_gaps(const hm_batch *batch, int64_t row);
bool hm_batch_has_gaps(const hm_batch *batch);
/* Of a view: whether a row may lack all of its inputs. */
bool hm_all_inputs_have_gaps(const hm_batch *batch);
/* Whether the data may lack any, here or beneath a view. */
bool hm_batch_lacks_values(const hm_batch *batch);
/* Gibbs sweeps over the other side and the gaps in the rows of `given`, ending on those gaps. Gaps in the inputs start
 * from mean field, since noise there could pull a row into a mode that its values speak against. */
void hm_batch_sweep_given(hm_batch *batch, hm_side given, int64_t sweeps, hm_key key);
/* The same given the inputs, if those have any gaps. */
void hm_batch_fill_gaps(hm_batch *batch, int64_t sweeps, hm_key key);
/* Adds factor * (minus the own energy of a side's states), under these terms by layer or, for NULL, the model's.
 * Only the latter counts the ways to a binomial count, which are never tempered. Lengths do not enter. */
void hm_batch_add_own_terms(const hm_batch *batch, hm_side side, const hm_own *terms, double factor, hm_totals *totals);
/* Inputs to a layer, and scratch for their fields. */
typedef struct {
    const hm_layer *layer;
    hm_input *const *inputs;
    int count;
    hm_buffer *fields;
    bool unrounded;
} hm_coupling;
/* Adds factor * (the layer's values times what those inputs bring). */
void hm_add_coupling(const hm_coupling *coupling, const hm_buffer *values, double factor, hm_totals *totals);
/* Adds factor * (minus the energy of the connections within a side). */
void hm_batch_add_inner(hm_batch *batch, hm_side side, bool unrounded, double factor, hm_totals *totals);
/* Adds factor * (minus the free energy of a side's states), which sums the other side out, but for a constant. */
void hm_batch_add_log_weight(hm_batch *batch, hm_side side, bool unrounded, double factor, hm_totals *totals);
/* Sets minus the free energy of each row's visible values, under the weights as they are stored. */
void hm_batch_log_weights(hm_batch *batch, hm_totals *totals, double *values);
