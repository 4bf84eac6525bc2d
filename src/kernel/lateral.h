/* Layers whose units are joined to each other, and so are drawn one site at a time. kernel.h's rules hold here too. */
#pragma once
#include "kernel/kernel.h"

/* Makes a square matrix the mean of itself and its transpose, with zeros within each site, and refreshes it. */
void hm_weights_tie(hm_weights *weights, int64_t site_size);

/* What a sweep of this many rows needs as its `room`. */
hm_buffer hm_sweep_room_new(hm_arena *arena, int64_t rows, int64_t units);

/* For bernoulli, spin and softmax units. */
typedef struct {
    /* One of its inputs brings `weights` from its `draws`, which the sweep changes. It has `fields`, as scratch. */
    const hm_layer_update *update;
    const hm_weights *weights;
    const hm_buffer *movable; /* bits; or NULL for every unit */
    bool descends;            /* each site takes its likeliest state, and in a tie stays as it is */
    hm_buffer *room;
} hm_site_sweep;

/* Draws each site in turn, given all the rest. Returns how many changed. */
int64_t hm_kernel_sweep_sites(const hm_site_sweep *sweep);

/* Adds factor * (each row of states, of any form, times its row of fields). */
void hm_totals_add_products(hm_totals *totals, const hm_buffer *states, const hm_buffer *fields, double factor);
