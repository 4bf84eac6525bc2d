#include "run/residence.h"

#include "base/memory.h"
#include "data/shuffle.h"
#include "data/streaming/disk.h"

enum { DEFAULT_SHARE = 4, WASTE_WORTH_A_NOTE = 4 };

static bool holds_integers(const hm_placement *placement) {
    for (int i = 0; placement && i < placement->count; i++)
        if (placement->parts[i].element.kind == HM_REAL) return false;
    return placement;
}

static int64_t values_after(const hm_matrix *matrix, const hm_pipeline *pipeline, int steps) {
    return hm_shape_product(pipeline ? hm_pipeline_shape(pipeline, steps) : &matrix->row_shape, 0);
}

/* Floats, unless the values can only be bits. Rows are held both before the fitted steps and after them. */
static double most_bytes(const hm_matrix *matrix, const hm_expectation *expected) {
    const hm_pipeline *pipeline = expected->pipeline;
    const int steps = pipeline ? hm_pipeline_length(pipeline) : 0;
    const bool are_bits = hm_is_of_probabilities(expected->domain)
                              ? !steps && holds_integers(hm_reader_placement(matrix->reader))
                              : expected->domain.most == 1 && expected->unfitted == steps;
    const int64_t columns =
        hm_max(values_after(matrix, pipeline, expected->unfitted), values_after(matrix, pipeline, steps));
    return (double)matrix->file_rows * (double)(pipeline ? hm_pipeline_patches(pipeline) : 1) *
           (double)hm_encoded_bytes((hm_encoding){columns, are_bits ? HM_PACKED_BITS : HM_FLOATS, false});
}

static void note_waste(const hm_context *context, const hm_matrix *matrix, const hm_pipeline *pipeline) {
    const int64_t width = values_after(matrix, pipeline, pipeline ? hm_pipeline_length(pipeline) : 0);
    const hm_order order = hm_order_new((hm_key){0}, matrix->file_rows, width);
    const double waste = hm_disk_waste(matrix->disk, order.block_rows);
    if (waste >= WASTE_WORTH_A_NOTE && order.rows >= WASTE_WORTH_A_NOTE * order.window_rows)
        hm_note(context,
                "%s: its chunks are so tall that shuffled rows cost up to %.0f times their size to read; `harmonium "
                "convert` writes a file without chunks",
                matrix->path, waste);
}

hm_status hm_choose_residence(const hm_context *context, hm_arena *arena, int64_t memory, hm_reading reading,
                              const hm_expectation *expected, hm_matrix *matrix, hm_error *error) {
    const bool is_dense = matrix->reader && !hm_reader_sparse(matrix->reader); /* known to one rank of a node */
    const double bytes = is_dense ? most_bytes(matrix, expected) : 0;
    int32_t votes[] = {is_dense && bytes > (double)(memory ? memory : hm_usable_memory() / DEFAULT_SHARE),
                       matrix->reader && !hm_reader_placement(matrix->reader)};
    hm_cluster_sum(&context->cluster, votes, HM_COUNT(votes));
    const bool is_large = votes[0], is_sequential = votes[1];
    if (is_large && is_sequential && memory)
        hm_note(context,
                "%s is held in memory despite data.memory, since its format cannot stream; `harmonium "
                "convert` writes one that can",
                matrix->path);
    if (!is_large || is_sequential) return HM_OK;

    uint64_t sample = 0;
    hm_status status = hm_matrix_leave_on_disk(arena, &context->cluster, reading, matrix, error);
    if (status == HM_OK) status = hm_disk_sample(matrix->disk, &sample, error);
    HM_TRY(hm_agree(context, status, error));
    HM_TRY(hm_check_same_everywhere(context, sample, "data", error));
    hm_note(context, "\"%s\" streams from %s, which could take %.3g GB; data.memory sets the limit", expected->layer,
            matrix->path, bytes / 1e9);
    note_waste(context, matrix, expected->pipeline);
    return HM_OK;
}
