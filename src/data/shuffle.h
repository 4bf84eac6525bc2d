/* The order of training rows: epoch after epoch, each a fresh permutation. It is a pure function of the position, so
 * a rank finds its own rows, and a resumed run its place, with no state.
 *
 * Blocks of rows are permuted over the whole data and cut into windows, and then the rows of each window are permuted.
 * A window is thus a thousand or more runs of consecutive rows from all over the file: batches are well mixed even if
 * the file is sorted, and a window can be read quickly.
 *
 * Rows that have weights are laid end to end, each as long as its weight. An epoch takes them at as many even steps as
 * there are rows, from a random start, and shuffles those places instead. */
#pragma once
#include "base/random.h"
#include "base/shape.h"

typedef struct {
    hm_key key;
    int64_t rows;
    int64_t block_rows, window_rows; /* a window is whole blocks, but for the last of an epoch */
    const double *weights_before;    /* as in hm_dataset; the caller may set it */
} hm_order;

/* `width` counts the values of a row over all inputs. */
hm_order hm_order_new(hm_key key, int64_t rows, int64_t width);
/* The rows at these positions of the endless order. */
void hm_order_rows(const hm_order *order, hm_range positions, int64_t *rows);
/* The same, for rows that are not read by the window. */
void hm_shuffle(hm_key key, int64_t row_count, const double *weights_before, hm_range positions, int64_t *rows);

/* A window has a slot for each of its rows. The slots of a block hold consecutive places. */
typedef struct {
    hm_range positions;
    hm_key block_key, slot_key;
    double start; /* of the even steps, from 0 to 1 */
} hm_window;

hm_window hm_window_at(const hm_order *order, int64_t position);
int64_t hm_window_slot(const hm_window *window, int64_t position);
int64_t hm_window_place(const hm_order *order, const hm_window *window, int64_t slot);
/* It never falls as the place rises. */
int64_t hm_row_at_place(const hm_order *order, const hm_window *window, int64_t place);
