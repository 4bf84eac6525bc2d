#include "data/shuffle.h"

/* Trained models depend on these. */
enum { WINDOW_VALUES = 1 << 26, MOST_WINDOW_ROWS = 1 << 18, MOST_BLOCK_ROWS = 64, FEWEST_BLOCKS = 1024 };

hm_order hm_order_new(hm_key key, int64_t rows, int64_t width) {
    const int64_t window_rows = hm_max(1, hm_min(MOST_WINDOW_ROWS, WINDOW_VALUES / hm_max(1, width)));
    const int64_t block_rows = hm_max(1, hm_min(MOST_BLOCK_ROWS, window_rows / FEWEST_BLOCKS));
    return (hm_order){key, rows, block_rows, window_rows / block_rows * block_rows, NULL};
}

hm_window hm_window_at(const hm_order *order, int64_t position) {
    const int64_t epoch = position / order->rows, index = position % order->rows / order->window_rows;
    const int64_t start = index * order->window_rows;
    const hm_key block_key = hm_key_at(order->key, epoch);
    const hm_range positions = {epoch * order->rows + start, hm_min(order->window_rows, order->rows - start)};
    return (hm_window){positions, block_key, hm_key_at(block_key, index),
                       (double)(hm_key_at(block_key, -1).high >> 11) * 0x1p-53};
}

int64_t hm_window_slot(const hm_window *window, int64_t position) {
    return hm_permute(window->slot_key, window->positions.count, position - window->positions.first);
}

int64_t hm_window_place(const hm_order *order, const hm_window *window, int64_t slot) {
    const int64_t size = order->block_rows, whole_blocks = order->rows / size;
    const int64_t place = window->positions.first % order->rows + slot, block = place / size;
    const bool moves = order->rows > order->window_rows && block < whole_blocks;
    return moves ? hm_permute(window->block_key, whole_blocks, block) * size + place % size : place;
}

int64_t hm_row_at_place(const hm_order *order, const hm_window *window, int64_t place) {
    const double *before = order->weights_before;
    if (!before) return place;
    const double point = ((double)place + window->start) / (double)order->rows * before[order->rows];
    int64_t row = 0;
    for (int64_t end = order->rows; end - row > 1;) { /* rounding must not reach rows of no weight at the end */
        const int64_t middle = (row + end) / 2;
        *(before[middle] <= point && before[middle] < before[order->rows] ? &row : &end) = middle;
    }
    return row;
}

void hm_order_rows(const hm_order *order, hm_range positions, int64_t *rows) {
    hm_window window = {0};
    for (int64_t i = 0; i < positions.count; i++) {
        const int64_t position = positions.first + i;
        if (position >= window.positions.first + window.positions.count) window = hm_window_at(order, position);
        rows[i] = hm_row_at_place(order, &window, hm_window_place(order, &window, hm_window_slot(&window, position)));
    }
}

void hm_shuffle(hm_key key, int64_t row_count, const double *weights_before, hm_range positions, int64_t *rows) {
    hm_order order = hm_order_new(key, row_count, 1);
    order.weights_before = weights_before;
    hm_order_rows(&order, positions, rows);
}
