/* How to multiply a batch of states by a matrix: for each row of the batch, a sum of rows of the matrix. */
#pragma once
#include "kernel/cpu/layout.h"

/* The first three are for bits. They give the same integers, so the choice among them changes no result. */
typedef enum {
    HM_BY_LISTS,     /* add the rows of the units that are on */
    HM_BY_CHANGES,   /* correct the previous sums by the units that flipped */
    HM_BY_NIBBLES,   /* tabulate the 16 sums of every four rows, and look them up: the cost ignores density */
    HM_BY_PRODUCTS,  /* multiply rows exactly, by counts, fractions, or reals rounded to int16 */
    HM_BY_FRACTIONS, /* multiply rows by fractions, rounding each product */
    HM_BY_REALS,     /* multiply rows of floats by floats */
} hm_method;

enum {
    GROUP = 8,        /* lists over a table are padded to a multiple of this */
    BLOCK_TILES = 24, /* a list covers this many tiles of units: under 256 groups, see `struct wide` */
    BAND_ROWS = 16,   /* rows whose lists are made together, and lie end to end */
    INDEX_SCALE = 16, /* lists hold 16 times the row number, which an x86 address can scale to bytes */
    /* In the methods that multiply, each row of the matrix is loaded once for this many rows of the batch. By fractions
     * or reals they share a list: of the units that are not 0 in all of them. */
    TEAM_ROWS = 4,
    RUN_TILES = 4, /* the products of a run of this many tiles of units sum within an int32 */
    RUN_UNITS = RUN_TILES * TILE,
    RUN_NORM = 30000, /* of a run of rounded reals: so none of them is larger, and their products too fit an int32 */
};

/* Offsets into a band: [start, split) is to be added, [split, end) subtracted. */
typedef struct {
    uint32_t start, split, end;
} hm_span;

typedef union {
    int32_t pair; /* -32768 * fraction, in both halves */
    float real;
} hm_factor;

/* One row's run of int16 values, in pairs. */
typedef struct {
    uint64_t used[RUN_TILES / 2]; /* the pairs that are not 0 */
    uint32_t crossed;             /* each even pair times the next */
    float step;                   /* what a 1 stands for */
    bool dense;                   /* many are used, and none is too large to add an entry of a table to */
} hm_run;

typedef struct {
    const hm_buffer *from;
    hm_method method;
    int64_t tiles, blocks, band_size, runs;
    hm_buffer previous;    /* the bits whose sums the caller has kept */
    uint16_t *indices;     /* [band][band_size] */
    hm_span *spans;        /* [row][block]; a team's are those of its first row */
    hm_factor *factors;    /* see hm_plan_factors */
    hm_buffer rounded;     /* states that are reals, each run in steps of its own */
    hm_run *by_run;        /* see hm_plan_run */
    const hm_buffer *idle; /* as in a layer update */
} hm_plan;

/* A team's factors for a block: [tile][unit, and one of zeros][row of the team], so that a list's indices serve. */
static inline hm_factor *hm_plan_factors(const hm_plan *plan, int64_t row, int64_t tile) {
    return plan->factors + (row / TEAM_ROWS * plan->tiles + tile) * TABLE_TILE_ROWS * TEAM_ROWS;
}

static inline hm_run *hm_plan_run(const hm_plan *plan, int64_t row, int64_t run) {
    return plan->by_run + run * plan->from->capacity + row;
}

static inline bool hm_plan_skips(const hm_plan *plan, int64_t row) {
    return plan->idle && hm_by_row(plan->idle)[row] < 0;
}

/* What limits the choice of a method. */
typedef struct {
    bool reals;             /* the matrix is floats */
    float largest_to_round; /* and is also, if reals have a run whose root mean square is more than this */
    bool warm;              /* the caller still holds the sums of `previous` */
    bool any_split;         /* the sums must be integers that any split of the units adds up to */
} hm_limits;

hm_plan hm_plan_new(hm_arena *arena, const hm_buffer *from);
/* Picks the cheapest method for the present states. */
void hm_plan_make(hm_plan *plan, hm_limits limits);
/* Notes the present states as `previous`. */
void hm_plan_remember(hm_plan *plan);
