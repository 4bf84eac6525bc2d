/* What the activations of all units share. */
#pragma once
#include "kernel/cpu/isa/noise.h"

/* Which units of the panel exist, as bits and as 1s and 0s. */
HM_INLINE uint64_t live_units(const hm_activation *activation, lanes exists[VECTORS]) {
    const uint64_t live =
        UINT64_MAX >> (TILE - hm_live_columns(activation->update->own->columns, activation->task.panel));
    for (int v = 0; v < VECTORS; v++) exists[v] = where_set(live >> v * LANES, splat(1));
    return live;
}

HM_INLINE double *totals_of(const hm_activation *activation) {
    const hm_totals *totals = activation->update->tally.totals;
    return totals ? totals->data + activation->task.panel * totals->capacity + activation->task.first : NULL;
}

HM_INLINE lanes beta_of(const hm_activation *activation, int r) {
    const hm_layer_update *update = activation->update;
    return splat(update->betas ? hm_by_row(update->betas)[activation->task.first + r] : update->beta);
}

HM_INLINE lanes field_at(const hm_activation *activation, lanes beta, int r, int v) {
    return fused(beta, finish(activation->gap, r, v), ((const lanes *)activation->base)[v]);
}

/* The sum of a row of a panel, in float64 and in the same order at any width. */
HM_INLINE double add_precisely(const lanes row[VECTORS]) {
    double parts[8] = {0};
    for (int i = 0; i < TILE; i += 8)
        for (int k = 0; k < 8; k++) parts[k] += ((const float *)row)[i + k];
    return (parts[0] + parts[4]) + (parts[2] + parts[6]) + ((parts[1] + parts[5]) + (parts[3] + parts[7]));
}
