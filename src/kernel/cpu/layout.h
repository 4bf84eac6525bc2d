/* The CPU's layout. A buffer is cut into panels of TILE columns and stored as [panel][row][TILE], so one row of a panel
 * of bits is one word. Columns past the last are kept at zero. */
#pragma once
#include "kernel/kernel.h"

enum {
    TILE = 64,
    CHUNK_ROWS = 256, /* rows of one panel that a thread takes at a time */
    SLICE_ROWS = 32,  /* rows whose fields are in the first-level cache together */
};

static inline int64_t hm_tiles(int64_t count) { return hm_divide_up(count, TILE); }

/* The columns of a panel that exist. */
static inline int hm_live_columns(int64_t columns, int64_t panel) { return (int)hm_min(TILE, columns - panel * TILE); }

static inline size_t hm_row_bytes(hm_form form) {
    return hm_is_bits(form) ? 8 : form == HM_COUNTS || form == HM_FRACTIONS ? 128 : 256;
}

/* NULL for a NULL buffer. */
static inline void *hm_at(const hm_buffer *buffer, int64_t panel, int64_t row) {
    if (!buffer) return NULL;
    return (char *)buffer->data + (size_t)(panel * buffer->capacity + row) * hm_row_bytes(buffer->form);
}

/* One row of reals that has a value for each row of a batch. */
static inline const float *hm_by_row(const hm_buffer *values) { return values->data; }

/* An int16 matrix whose rows are to be summed, in panels too. Each TILE rows are followed by a row of zeros, which
 * pads lists to whole groups. No entry exceeds HM_ONE in magnitude, so 16 of them sum within an int16. */
typedef struct {
    int16_t *data;
    int64_t row_tiles, columns;
} hm_table;

enum { TABLE_TILE_ROWS = TILE + 1 };
/* A table of remainders, each at most 1/2, counts in this many steps to the unit. */
enum { FINE_STEPS = 2 * HM_ONE - 2 };

static inline hm_table hm_table_new(hm_arena *arena, int64_t rows, int64_t columns) {
    return (hm_table){HM_NEW(arena, int16_t, hm_tiles(columns) * hm_tiles(rows) * TABLE_TILE_ROWS * TILE),
                      hm_tiles(rows), columns};
}

static inline int16_t *hm_table_tile(const hm_table *table, int64_t panel, int64_t row_tile) {
    return table->data + (panel * table->row_tiles + row_tile) * TABLE_TILE_ROWS * TILE;
}

/* Each panel adds to a total of its own, so threads never share one. */
struct hm_totals {
    double *data; /* [panel][row] */
    int64_t panels, capacity;
};
