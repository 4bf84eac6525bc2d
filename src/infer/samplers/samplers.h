/* The table of samplers: the ways to get the model's own states for the negative phase. Every call is local. */
#pragma once
#include "infer/batch.h"

typedef struct {
    const char *name;
    bool persists; /* its chains outlive an update, so they start from data and are part of a checkpoint */
    /* Leaves draws on the visible side of the chains and means on the hidden side.
     * `rows` is this update's data, with its hidden means and, unless the chains persist, draws. */
    void (*advance)(hm_batch *chains, const hm_batch *rows, int64_t sweeps, hm_key key);
} hm_sampler_type;

/* Ends with NULL. */
extern const hm_sampler_type *const hm_sampler_types[];
