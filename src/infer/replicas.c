#include "infer/replicas.h"

hm_range hm_replicas_span(const hm_ladder *ladder) {
    const hm_range held = ladder->held;
    const int64_t first = held.first / ladder->rungs;
    return (hm_range){ladder->ladders.first + first,
                      held.count ? hm_divide_up(held.first + held.count, ladder->rungs) - first : 0};
}

int64_t hm_replicas_row(const hm_ladder *ladder, int64_t global_ladder, int rung) {
    return ladder->replica_on[(global_ladder - ladder->ladders.first) * ladder->rungs + rung] - ladder->held.first;
}

static void copy_kept(hm_batch *to, int64_t to_row, const hm_batch *from, int64_t from_row) {
    for (int i = 0; i < from->model->layer_count; i++) {
        if (from->model->layers[i].summed) continue;
        const hm_buffer source = hm_buffer_rows(&from->layers[i].state, (hm_range){from_row, 1});
        hm_buffer target = hm_buffer_rows(&to->layers[i].state, (hm_range){to_row, 1});
        hm_buffer_copy(&target, &source);
    }
}

/* Only the first and last ladders of the span can be partly elsewhere. */
void hm_replicas_gather(const hm_ladder *ladder, int rung, hm_batch *batch) {
    hm_range rows = hm_replicas_span(ladder);
    if (rows.count && hm_replicas_row(ladder, rows.first, rung) < 0) rows = (hm_range){rows.first + 1, rows.count - 1};
    if (rows.count && hm_replicas_row(ladder, rows.first + rows.count - 1, rung) >= ladder->held.count) rows.count--;
    hm_batch_move(batch, rows);
    for (int64_t r = 0; r < rows.count; r++)
        copy_kept(batch, r, &ladder->replicas, hm_replicas_row(ladder, rows.first + r, rung));
    if (batch->lengths.data) hm_buffer_fill(&batch->lengths, 0); /* statistics total those of unused rows too */
    hm_batch_measure_lengths(batch);
}

void hm_replicas_scatter(hm_ladder *ladder, int rung, const hm_batch *batch) {
    for (int64_t r = 0; r < batch->rows.count; r++)
        copy_kept(&ladder->replicas, hm_replicas_row(ladder, batch->rows.first + r, rung), batch, r);
}

void hm_replicas_fill(hm_ladder *ladder, const hm_batch *batch) {
    const hm_range rows = ladder->replicas.rows;
    for (int64_t r = 0; r < rows.count; r++)
        copy_kept(&ladder->replicas, r, batch, (rows.first + r) / ladder->rungs - batch->rows.first);
    hm_batch_measure_lengths(&ladder->replicas);
}
