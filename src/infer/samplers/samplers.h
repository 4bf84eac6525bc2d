/* The table of samplers: the ways to get the model's own states for the negative phase. */
#pragma once
#include "infer/ladder.h"
#include "infer/samplers/scouts.h"
#include "job/job.h"

typedef struct hm_sampler hm_sampler;

typedef struct {
    const char *name;
    /* Local. Only allocates: the chains and whatever else it keeps, and registers all that a checkpoint must hold. */
    void (*allocate)(hm_arena *arena, hm_sampler *sampler, hm_registry *state);
    /* Local. Starts a stage, where no state is restored. The loader has room for the chains.
     * NULL if the chains do not outlive an update. */
    hm_status (*start)(hm_sampler *sampler, hm_loader *loader, hm_key key, hm_error *error);
    /* Local. Called after what it registered was restored, unless it is NULL. */
    hm_status (*restore)(hm_sampler *sampler, hm_error *error);
    /* Collective. Leaves the hidden layers of the chains with means, each given the draws of the layers below it.
     * `rows` is this update's data, with its hidden means and, unless the chains persist, draws. */
    void (*advance)(hm_sampler *sampler, const hm_batch *rows, int64_t sweeps, hm_key key);
} hm_sampler_type;

struct hm_sampler {
    const hm_sampler_type *type;
    const hm_cluster *cluster;
    const hm_model *model;
    const hm_job_sampler *settings;
    int64_t count;     /* chains that give the gradient, over all ranks */
    hm_batch chains;   /* those of them that this rank has; their number may change with each update */
    double rate;       /* the optimiser's, in this update */
    hm_ladder *ladder; /* NULL unless it tempers */
    hm_scouts *scouts; /* NULL unless they search for the chains */
    void *own;         /* whatever else the type keeps */
};

/* Ends with NULL. */
extern const hm_sampler_type *const hm_sampler_types[];

static inline bool hm_sampler_persists(const hm_sampler_type *type) { return type->start; }

/* Local. Only allocates. `batch` is the rows of an update, over all ranks. */
hm_sampler hm_sampler_new(hm_arena *arena, const hm_cluster *cluster, const hm_model *model,
                          const hm_job_sampler *settings, int64_t batch, hm_registry *state);

/* Parts for the types. */

extern const hm_sampler_type hm_sampler_pcd;

/* Makes this rank's share of the chains, on the sampler's model, and registers their states if they persist. */
void hm_sampler_allocate_chains(hm_arena *arena, hm_sampler *sampler, hm_registry *state);
/* Starts each chain at a row of the data. Chains of counts then take lengths that stand for all rows. */
HM_MUST_CHECK hm_status hm_sampler_start_at_data(hm_sampler *sampler, hm_loader *loader, hm_key key, hm_error *error);
