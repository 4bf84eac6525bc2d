/* How to multiply a batch of states by a matrix: for each row of the batch, a sum of rows of the matrix. */
#pragma once
#include "kernel/cpu/layout.h"

/* The first three are for bits. They give the same integers, so the choice among them changes no result. */
typedef enum {
    HM_BY_LISTS,     /* add the rows of the units that are on */
    HM_BY_CHANGES,   /* correct the previous sums by the units that flipped */
    HM_BY_NIBBLES,   /* tabulate the 16 sums of every four rows, and look them up: the cost ignores density */
    HM_BY_COUNTS,    /* multiply rows by whole numbers */
    HM_BY_FRACTIONS, /* multiply rows by fractions, rounding each product */
    HM_BY_REALS,     /* multiply rows of floats by floats */
} hm_method;

enum {
    GROUP = 8,        /* lists over a table are padded to a multiple of this */
    BLOCK_TILES = 24, /* a list covers this many tiles of units: under 256 groups, see `struct wide` */
    BAND_ROWS = 16,   /* rows whose lists are made together, and lie end to end */
    INDEX_SCALE = 16, /* lists hold 16 times the row number, which an x86 address can scale to bytes */
    /* In the methods that multiply, this many rows of the batch share a list: of the units that are not 0 in all of
     * them. Each row of the matrix is then loaded once for all. */
    TEAM_ROWS = 4,
};

/* Offsets into a band: [start, split) is to be added, [split, end) subtracted. */
typedef struct {
    uint32_t start, split, end;
} hm_span;

typedef union {
    int32_t pair; /* -32768 * fraction, in both halves */
    float real;
} hm_factor;

typedef struct {
    const hm_buffer *from;
    hm_method method;
    int64_t tiles, blocks, band_size;
    hm_buffer previous; /* the bits whose sums the caller has kept */
    uint16_t *indices;  /* [band][band_size] */
    hm_span *spans;     /* [row][block]; a team's are those of its first row */
    hm_factor *factors; /* see hm_plan_factors */
} hm_plan;

/* A team's factors for a block: [tile][unit, and one of zeros][row of the team], so that a list's indices serve. */
static inline hm_factor *hm_plan_factors(const hm_plan *plan, int64_t row, int64_t tile) {
    return plan->factors + (row / TEAM_ROWS * plan->tiles + tile) * TABLE_TILE_ROWS * TEAM_ROWS;
}

hm_plan hm_plan_new(hm_arena *arena, const hm_buffer *from);
/* Picks the cheapest method for the present states. `reals`: the matrix is floats.
 * `warm`: the caller still holds the sums of `previous`. */
void hm_plan_make(hm_plan *plan, bool reals, bool warm);
/* Notes the present states as `previous`. */
void hm_plan_remember(hm_plan *plan);
