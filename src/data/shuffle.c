#include "data/shuffle.h"

/* Blocks are permuted over the whole data, and then rows within a window. A window is thus 4,096 runs of consecutive
 * rows from all over the file: batches are well mixed even if the file is sorted, and a window can be read quickly. */
enum { BLOCK_ROWS = 64, WINDOW_ROWS = 1 << 18 };

void hm_shuffle(hm_key key, int64_t row_count, hm_range positions, int64_t *rows) {
    const int64_t whole_blocks = row_count / BLOCK_ROWS;
    hm_key block_key = {0}, window_key = {0};
    for (int64_t i = 0; i < positions.count; i++) {
        const int64_t epoch = (positions.first + i) / row_count, position = (positions.first + i) % row_count;
        const int64_t window = position / WINDOW_ROWS, start = window * WINDOW_ROWS;
        if (i == 0 || position == start) {
            block_key = hm_key_at(key, epoch);
            window_key = hm_key_at(block_key, window);
        }
        const int64_t slot = start + hm_permute(window_key, hm_min(WINDOW_ROWS, row_count - start), position - start);
        const int64_t block = slot / BLOCK_ROWS;
        const bool moves = row_count > WINDOW_ROWS && block < whole_blocks;
        rows[i] = moves ? hm_permute(block_key, whole_blocks, block) * BLOCK_ROWS + slot % BLOCK_ROWS : slot;
    }
}
