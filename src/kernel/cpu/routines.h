/* The inner loops, which isa/ compiles once for each instruction set. Each works on rows of one panel, on one thread.
 */
#pragma once
#include "kernel/cpu/plan.h"
#include "kernel/cpu/tasks.h"
#include "kernel/lateral.h"

_Alignas(64) static const float HM_ZEROS[TILE];

/* Rows of a panel whose last addition is still to be done:  start[row * start_stride] + factor * sums[row]. */
typedef struct {
    const float *start;
    int start_stride;    /* TILE, or 0 if all rows start alike */
    const int32_t *sums; /* [row][TILE], or NULL */
    float factor;
} hm_partial;

static inline hm_partial hm_partial_from(hm_partial partial, int row) {
    partial.start += row * partial.start_stride;
    if (partial.sums) partial.sums += row * TILE;
    return partial;
}

/* Part of a layer update. The field is base + beta * gap. */
typedef struct {
    const hm_layer_update *update;
    hm_task task;
    hm_partial gap;
    const float *base; /* [TILE] */
} hm_activation;

/* At most TILE rows of a step. Pointers to matrices are at the first of those rows. */
typedef struct {
    hm_step_rule rule;
    float decay, scale;
    int rows;
    hm_partial terms;
    const float *lower_offset, *lower_gradient; /* [row] */
    const float *upper_offset, *upper_gradient; /* [TILE] */
    float *weights, *first, *second;            /* [row][TILE] */
    int16_t *rounded;                           /* [row][TILE]: scale * weights */
    float *lower_shift, *upper_shift;           /* [row] and [TILE]: the step times the other side's offset */
    const float *decays, *shrinks;              /* [TILE], or NULL */
    float *pull;                                /* [row], or NULL */
} hm_tile_step;

typedef struct {
    const char *name;
    /* The bits that are on, or that differ from `other`. */
    int64_t (*count_bits)(const hm_buffer *bits, const hm_buffer *other);
    void (*count_neighbours)(const hm_likeness *asked, hm_range rows, int32_t *counts);
    void (*clear)(hm_buffer *values, const uint64_t *mask, hm_task task);
    void (*list_band)(const hm_plan *plan, int64_t band);
    void (*survey_band)(const hm_plan *plan, int64_t band);
    /* sums[row][TILE] = the plan's rows times a panel of the table; += if it `adds`, as it does by changes. */
    void (*sum_table)(const hm_plan *plan, const hm_table *table, hm_task task, bool adds, int32_t *sums);
    /* From the sums of the rows whose bits are on, to those less the rest. It may work in place. */
    void (*sums_for_spins)(const hm_table *table, hm_task task, const int32_t *of_bits, int32_t *out);
    /* out[row][TILE] += factor * the plan's rows times a panel: of a table, by products, or of reals. */
    void (*multiply_table)(const hm_plan *plan, const hm_table *table, hm_task task, float factor, float *out);
    void (*sum_reals)(const hm_plan *plan, const hm_buffer *matrix, hm_task task, float factor, float *out);
    void (*add_up)(float *out, hm_partial partial, int rows);
    /* out += factor * in */
    void (*add_scaled)(float *out, const float *in, float factor, int rows);
    void (*activate[HM_FORMULA_SOFTMAX])(const hm_activation *activation);
    /* For all panels of the task's rows, which start at a multiple of BAND_ROWS. The scratch holds their gaps. */
    void (*activate_groups)(const hm_layer_update *update, hm_task task);
    /* These two are for all panels of the task's rows. */
    int64_t (*sweep_sites)(const hm_site_sweep *sweep, hm_task task);
    void (*relax)(hm_buffer *values, const hm_buffer *target, float share, const hm_buffer *movable, hm_task task,
                  float *distances);
    void (*add_products)(const hm_buffer *states, const hm_buffer *fields, double factor, hm_task task, double *totals);
    void (*uniforms)(hm_noise noise, hm_task task, float *out);
    void (*draw)(const hm_buffer *from, hm_noise noise, hm_task task, uint64_t *bits);
    void (*toss)(float probability, hm_noise noise, hm_task task, hm_buffer *bits);
    void (*add_dot)(const hm_buffer *states, const float *vector, double factor, hm_task task, double *totals);
    void (*add_real_terms)(hm_formula formula, const hm_buffer *states, const hm_buffer *terms, double factor,
                           hm_task task, double *totals);
    void (*sum_columns)(const hm_column_sum *asked, int64_t panel, int32_t *sums);
    void (*sum_features)(const hm_column_sum *asked, int64_t panel, float *sums);
    void (*copy_as_reals)(float *to, const hm_buffer *from, int64_t panel, float sign);
    void (*copy_fractions)(int16_t *to, const int16_t *from, int rows, int16_t sign);
    /* scale * from, rounded; or FINE_STEPS times what that rounding leaves over. */
    void (*round_tile)(int16_t *to, const float *from, int rows, float scale, bool remainder);
    void (*transpose_tile)(int16_t *to, const int16_t *from);
    void (*transpose_reals)(float *to, const float *from, int rows, int columns);
    void (*transpose_bits)(uint64_t words[TILE]);
    void (*step_row)(float *values, const float *gradient, float *first, float *second, hm_step_rule rule);
    void (*step_tile)(const hm_tile_step *step);
    void (*add_fast)(float *sum, const float *slow, float *memory, int rows, hm_fast_rule rule);
    void (*add_norms)(const float *weights, int64_t rows, int power, float factor, float *norms);
    /* The bits of the largest magnitude in [row][TILE]. As integers they order finite < infinite < NaN. */
    uint32_t (*largest)(const float *values, int64_t rows);
} hm_routines;

/* The set in use. */
extern const hm_routines *hm_cpu;
