/* Sums over a panel: of a table's rows by any method, along each row, and down each column. */
#pragma once
#include "kernel/cpu/isa/by_factors.h"
#include "kernel/cpu/isa/by_lists.h"
#include "kernel/cpu/isa/by_nibbles.h"
#include "kernel/cpu/isa/by_products.h"
#include "kernel/cpu/isa/lists.h"

static void sum_table(const hm_plan *plan, const hm_table *table, hm_task task, bool adds, int32_t *sums) {
    if (plan->method == HM_BY_NIBBLES)
        sum_by_nibbles(plan, table, task, adds, (int_lanes *)sums);
    else if (plan->method == HM_BY_PRODUCTS)
        sum_by_products(plan, table, task, adds, (int_lanes *)sums);
    else if (plan->method == HM_BY_FRACTIONS)
        sum_by_fractions(plan, table, task, adds, (int_lanes *)sums);
    else
        sum_by_lists(plan, table, task, adds || plan->method == HM_BY_CHANGES, (int_lanes *)sums);
}

static void sums_for_spins(const hm_table *table, hm_task task, const int32_t *of_bits, int32_t *out) {
    enum { FIT_INT16 = INT16_MAX / HM_ONE };
    word_lanes total[VECTORS] = {0}; /* unsigned, since only the result need fit */
    for (int64_t row = 0; row < table->row_tiles * TILE; row += FIT_INT16) {
        const short_lanes *rows =
            (const short_lanes *)hm_table_tile(table, task.panel, row / TILE) + row % TILE * SHORT_VECTORS;
        short_lanes part[SHORT_VECTORS] = {0};
        for (int r = 0; r < FIT_INT16; r++)
            for (int v = 0; v < SHORT_VECTORS; v++) part[v] += rows[r * SHORT_VECTORS + v];
        HM_UNROLL
        for (int v = 0; v < VECTORS; v++) total[v] += (word_lanes)widen(part[v / 2], v % 2);
    }
    for (int r = 0; r < task.rows; r++)
        for (int v = 0; v < VECTORS; v++)
            ((word_lanes *)out)[r * VECTORS + v] = 2 * ((const word_lanes *)of_bits)[r * VECTORS + v] - total[v];
}

static void add_up(float *out, hm_partial partial, int rows) {
    for (int r = 0; r < rows; r++) {
        HM_UNROLL
        for (int v = 0; v < VECTORS; v++) ((lanes *)out)[r * VECTORS + v] = finish(partial, r, v);
    }
}

static void add_scaled(float *out, const float *in, float factor, int rows) {
    for (int v = 0; v < rows * VECTORS; v++)
        ((lanes *)out)[v] = fused(((const lanes *)in)[v], splat(factor), ((lanes *)out)[v]);
}

static void copy_as_reals(float *to, const hm_buffer *from, int64_t panel, float sign) {
    for (int64_t r = 0; r < from->rows; r++) {
        lanes row[VECTORS];
        load_reals(from, panel, r, row);
        HM_UNROLL
        for (int v = 0; v < VECTORS; v++) ((lanes *)to)[r * VECTORS + v] = row[v] * sign;
    }
}

static void add_dot(const hm_buffer *states, const float *vector, double factor, hm_task task, double *totals) {
    const lanes *weights = (const lanes *)vector;
    const uint64_t *words = hm_at(states, task.panel, task.first);
    for (int r = 0; r < task.rows; r++) {
        lanes sum[SUM_VECTORS] = {0};
        if (states->form == HM_BITS) {
            HM_UNROLL
            for (int v = 0; v < VECTORS; v++) sum[v % SUM_VECTORS] += where_set(words[r] >> v * LANES, weights[v]);
        } else {
            lanes values[VECTORS];
            load_reals(states, task.panel, task.first + r, values);
            HM_UNROLL
            for (int v = 0; v < VECTORS; v++) sum[v % SUM_VECTORS] += values[v] * weights[v];
        }
        totals[r] += factor * add_16(sum);
    }
}

/* Of counts, or of fractions with weights. */
static void sum_wide_columns(const hm_column_sum *asked, int64_t panel, int32_t *sums) {
    const short_lanes *values = hm_at(asked->states, panel, 0);
    int_lanes total[VECTORS] = {0};
    for (int64_t r = 0; r < asked->states->rows; r++, values += SHORT_VECTORS) {
        const int32_t weight = asked->lengths ? (int32_t)hm_by_row(asked->lengths)[r] : HM_ONE;
        HM_UNROLL
        for (int v = 0; v < VECTORS; v++) total[v] += widen(values[v / 2], v % 2) * weight;
    }
    memcpy(sums, total, sizeof total);
}

static void sum_columns(const hm_column_sum *asked, int64_t panel, int32_t *sums) {
    const hm_buffer *states = asked->states;
    if (states->form == HM_COUNTS || asked->lengths) {
        sum_wide_columns(asked, panel, sums);
        return;
    }
    const bool bits = hm_is_bits(states->form);
    const int64_t fits_int16 = bits ? INT16_MAX : INT16_MAX / HM_ONE;
    const uint64_t *words = hm_at(states, panel, 0);
    const short_lanes *fractions = hm_at(states, panel, 0);
    int_lanes total[VECTORS] = {0};
    for (int64_t first = 0; first < states->rows; first += fits_int16) {
        short_lanes part[SHORT_VECTORS] = {0};
        for (int64_t r = first, end = hm_min(first + fits_int16, states->rows); r < end; r++) {
            HM_UNROLL
            for (int v = 0; v < SHORT_VECTORS; v++)
                part[v] =
                    bits ? count_set(part[v], words[r] >> v * 2 * LANES) : part[v] + fractions[r * SHORT_VECTORS + v];
        }
        HM_UNROLL
        for (int v = 0; v < VECTORS; v++) total[v] += widen(part[v / 2], v % 2) * (bits ? HM_ONE : 1);
    }
    memcpy(sums, total, sizeof total);
    for (int i = 0; states->form == HM_SPINS && i < hm_live_columns(states->columns, panel); i++)
        sums[i] = (int32_t)(2 * (int64_t)sums[i] - states->rows * HM_ONE);
}
