#include "data/matrix_read.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "data/column_names.h"
#include "data/streaming/disk.h"

#define SHARE(matrix, field) hm_cluster_broadcast(&(matrix)->sharers, &(matrix)->field, sizeof(matrix)->field)

static hm_status agree(const hm_matrix *matrix, hm_status status, hm_error *error) {
    if (status != HM_OK && matrix->source.place) hm_error_prefix(error, "%s", matrix->source.place);
    return hm_cluster_agree(&matrix->sharers, status, error);
}

/* For a message that does not name the file yet. */
static hm_status in_file(const hm_matrix *matrix, hm_status status, hm_error *error) {
    if (status != HM_OK) hm_error_prefix(error, "%s", matrix->path);
    return status;
}

/* The node; or each rank for itself, where a variable gives them different paths. */
static hm_cluster sharers_of(const hm_cluster *cluster, const char *path) {
    const hm_cluster node = hm_cluster_node(cluster);
    const uint64_t own = XXH3_64bits(path, strlen(path));
    uint64_t first = own;
    hm_cluster_broadcast(&node, &first, sizeof first);
    int32_t others = first != own;
    hm_cluster_sum(&node, &others, 1);
    hm_cluster alone = hm_cluster_alone();
    alone.threads = cluster->threads;
    return others ? alone : node;
}

/* The columns' names, the words and each id, end to end. */
static hm_status pack_texts(hm_arena *scratch, hm_matrix *matrix, hm_error *error) {
    const char *names = hm_join_column_names(scratch, hm_reader_column_names(matrix->reader));
    const char *words = hm_join_column_names(scratch, hm_reader_words(matrix->reader));
    const char *const lists[] = {names ? names : "", words ? words : ""};
    const hm_strings ids = matrix->ids = hm_reader_ids(matrix->reader);
    size_t size = strlen(lists[0]) + strlen(lists[1]) + 2;
    for (int i = 0; i < ids.count; i++) size += strlen(ids.items[i]) + 1;
    char *end = hm_pool_allocate(&matrix->texts, size, 1);
    if (!end || scratch->failed) return hm_out_of_memory(error);
    for (size_t i = 0; i < HM_COUNT(lists); i++) end = stpcpy(end, lists[i]) + 1;
    for (int i = 0; i < ids.count; i++) end = stpcpy(end, ids.items[i]) + 1;
    return HM_OK;
}

static const char *next_text(const char **at) {
    const char *text = *at;
    *at += strlen(text) + 1;
    return text;
}

static hm_status unpack_texts(hm_arena *arena, hm_matrix *matrix, hm_error *error) {
    const char *at = matrix->texts.bytes, *names = next_text(&at), *words = next_text(&at);
    const char **ids = HM_NEW(arena, const char *, matrix->ids.count);
    if (!ids) return hm_out_of_memory(error);
    for (int i = 0; i < matrix->ids.count; i++) ids[i] = next_text(&at);
    matrix->ids.items = ids;
    matrix->column_names = *names ? names : NULL;
    matrix->words = *words ? words : NULL;
    return HM_OK;
}

static hm_status open_file(hm_arena *arena, const hm_source *source, hm_reading reading, hm_matrix *matrix,
                           hm_error *error) {
    HM_TRY(hm_source_open_as(arena, source, reading, &matrix->reader, error));
    matrix->file_rows = hm_reader_shape(matrix->reader)->size[0];
    matrix->row_shape = hm_reader_row_shape(matrix->reader, 0);
    hm_arena scratch = {0};
    const hm_status status = pack_texts(&scratch, matrix, error);
    hm_arena_free(&scratch);
    return status;
}

hm_status hm_matrix_open(hm_arena *arena, const hm_cluster *cluster, const hm_source *source, hm_reading reading,
                         hm_matrix *matrix, hm_error *error) {
    hm_status status = hm_source_path(arena, source, &matrix->path, error);
    matrix->source = *source;
    matrix->sharers = sharers_of(cluster, status == HM_OK ? matrix->path : "");
    if (status == HM_OK && matrix->sharers.rank == 0) status = open_file(arena, source, reading, matrix, error);
    HM_TRY(hm_cluster_agree(&matrix->sharers, status, error));
    SHARE(matrix, file_rows);
    SHARE(matrix, row_shape);
    SHARE(matrix, ids.count);
    HM_TRY(hm_pool_join(&matrix->sharers, &matrix->texts, error));
    return agree(matrix, unpack_texts(arena, matrix, error), error);
}

hm_status hm_matrix_leave_on_disk(hm_arena *arena, const hm_cluster *cluster, hm_reading reading, hm_matrix *matrix,
                                  hm_error *error) {
    if (!matrix->reader) HM_TRY(hm_source_open_as(arena, &matrix->source, reading, &matrix->reader, error));
    const hm_placement *placement = hm_reader_placement(matrix->reader);
    if (!placement) return hm_fail(error, HM_FAILED, "%s: it changed while it was being read", matrix->path);
    matrix->disk = hm_disk_new(arena, cluster, placement);
    return hm_arena_check(arena, error);
}

static hm_status read_entries(hm_arena *scratch, hm_matrix *matrix, hm_intake *intake, hm_error *error) {
    const hm_sparse *file = hm_reader_sparse(matrix->reader);
    hm_sparse made = *file;
    made.values = HM_NEW(scratch, float, file->starts[file->rows]);
    HM_TRY(hm_arena_check(scratch, error));
    for (int64_t r = 0; r < file->rows; r++)
        HM_TRY(hm_intake_entries(intake, hm_sparse_row(file, r), r, made.values + file->starts[r], error));
    return hm_matrix_take_entries(matrix, intake->encoding, &made, error);
}

/* `first` is the row of all that is the first of this matrix. */
static hm_status take_slab(hm_matrix *matrix, int64_t first, hm_intake *intake, const hm_slab *slab, hm_error *error) {
    const float *values = NULL;
    HM_TRY(hm_intake_rows(intake, slab, &values, error));
    const hm_range rows = {(slab->rows.first - first) * intake->patches, slab->rows.count * intake->patches};
    return hm_matrix_append(matrix, intake->encoding, values, rows, error);
}

static int64_t widest_row(const hm_matrix *matrix) {
    int64_t widest = 0;
    for (int64_t r = 0; r < matrix->file_rows; r++) {
        const hm_shape shape = hm_reader_row_shape(matrix->reader, r);
        widest = hm_max(widest, hm_shape_product(&shape, 0));
    }
    return widest;
}

static hm_status read_slabs(hm_arena *scratch, hm_matrix *matrix, hm_intake *intake, hm_error *error) {
    const bool any_shape = intake->steps.count && hm_pipeline_takes_any_shape(intake->expected.pipeline);
    const int64_t most_rows = any_shape ? 1 : intake->most_rows;
    float *raw =
        HM_NEW(scratch, float, any_shape ? widest_row(matrix) : most_rows *hm_shape_product(&matrix->row_shape, 0));
    HM_TRY(hm_arena_check(scratch, error));
    for (int64_t first = 0; first < matrix->file_rows; first += most_rows) {
        const hm_shape shape = hm_reader_row_shape(matrix->reader, first);
        const hm_slab slab = {raw,
                              {first, hm_min(most_rows, matrix->file_rows - first)},
                              hm_shape_product(&shape, 0),
                              any_shape ? &shape : NULL,
                              matrix->ids.count ? matrix->ids.items : NULL,
                              NULL};
        HM_TRY(hm_reader_next(matrix->reader, raw, slab.rows.count, error));
        HM_TRY(in_file(matrix, take_slab(matrix, 0, intake, &slab, error), error));
    }
    return HM_OK;
}

/* Rows with the same values are other data where they skip the steps, or where other ids place their patches. */
static hm_status take_fingerprint(hm_matrix *matrix, const hm_expectation *expected, hm_fingerprint print,
                                  hm_error *error) {
    uint64_t hash = print.hash + (expected->pipeline && hm_pipeline_length(expected->pipeline));
    for (int i = 0; expected->cuts_patches && i < matrix->ids.count; i++)
        hash = XXH3_64bits_withSeed(matrix->ids.items[i], strlen(matrix->ids.items[i]), hash);
    matrix->fingerprint = hash;
    return in_file(matrix, hm_refuse_scaling_twice(expected, print, error), error);
}

static hm_status read_file(hm_arena *scratch, hm_matrix *matrix, const hm_expectation *expected, hm_error *error) {
    hm_intake intake =
        hm_intake_new(scratch, expected, (hm_range){0, matrix->steps}, hm_shape_product(&matrix->row_shape, 0), true);
    if (hm_reader_sparse(matrix->reader) && hm_intake_keeps_zeros(&intake))
        HM_TRY(in_file(matrix, read_entries(scratch, matrix, &intake, error), error));
    else
        HM_TRY(read_slabs(scratch, matrix, &intake, error));
    matrix->domain = intake.domain;
    return take_fingerprint(matrix, expected, intake.print, error);
}

static void note_draws(hm_matrix *matrix, const hm_pipeline *pipeline) {
    matrix->draws = pipeline && hm_pipeline_draws(pipeline) && matrix->encoding.storage != HM_PACKED_BITS;
}

static hm_status survey_disk(hm_matrix *matrix, const hm_expectation *expected, hm_error *error) {
    hm_fingerprint print;
    if (expected->pipeline) matrix->steps = hm_pipeline_ready(expected->pipeline);
    HM_TRY(hm_disk_survey(matrix, expected, &print, error));
    note_draws(matrix, expected->pipeline);
    return agree(matrix, take_fingerprint(matrix, expected, print, error), error);
}

hm_status hm_matrix_read(hm_matrix *matrix, const hm_expectation *expected, hm_error *error) {
    const hm_pipeline *pipeline = expected->pipeline;
    if (pipeline) matrix->steps = matrix->sharers.size > 1 ? expected->unfitted : hm_pipeline_ready(pipeline);
    matrix->patches = pipeline ? hm_pipeline_patches(pipeline) : 1;
    matrix->rows = matrix->file_rows * matrix->patches;
    if (matrix->rows > HM_MAX_ROWS)
        return hm_fail(error, HM_BAD_INPUT, "%s: %s: its patches are more than the limit of 2^31 - 1 rows",
                       matrix->source.place, matrix->path);
    if (matrix->disk) return survey_disk(matrix, expected, error);
    hm_arena scratch = {0};
    const hm_status status = matrix->reader ? read_file(&scratch, matrix, expected, error) : HM_OK;
    hm_arena_free(&scratch);
    hm_reader_close(matrix->reader);
    matrix->reader = NULL;
    HM_TRY(agree(matrix, status, error));
    SHARE(matrix, fingerprint);
    SHARE(matrix, encoding);
    SHARE(matrix, domain);
    SHARE(matrix, is_sparse);
    SHARE(matrix, entries);
    note_draws(matrix, pipeline);
    return hm_pool_join(&matrix->sharers, &matrix->values, error);
}

static hm_status finish_share(hm_arena *scratch, const hm_matrix *matrix, hm_intake *intake, hm_range share,
                              hm_matrix *part, hm_error *error) {
    const int64_t columns = matrix->encoding.columns;
    hm_slab slab = {HM_NEW(scratch, float, intake->most_rows *columns), .columns = columns};
    HM_TRY(hm_arena_check(scratch, error));
    const size_t row_bytes = matrix->is_sparse ? 0 : hm_encoded_bytes(matrix->encoding);
    size_t kept = (size_t)share.first * row_bytes;
    for (int64_t done = 0; done < share.count; done += intake->most_rows) {
        slab.rows = (hm_range){share.first + done, hm_min(intake->most_rows, share.count - done)};
        for (int64_t r = 0; r < slab.rows.count; r++)
            hm_row_values(matrix->encoding, hm_matrix_row(matrix, slab.rows.first + r), NAN, slab.values + r * columns);
        kept = hm_pool_release(&matrix->values, kept, (size_t)(slab.rows.first + slab.rows.count) * row_bytes);
        HM_TRY(take_slab(part, share.first, intake, &slab, error));
    }
    return HM_OK;
}

static hm_encoding widest_encoding(const hm_cluster *ranks, hm_encoding own) {
    int32_t needs[] = {own.storage == HM_FLOATS, own.storage == HM_BYTES, own.has_gaps};
    hm_cluster_sum(ranks, needs, HM_COUNT(needs));
    return (hm_encoding){own.columns, needs[0] ? HM_FLOATS : needs[1] ? HM_BYTES : HM_PACKED_BITS, needs[2] > 0};
}

static hm_status finish_part(hm_arena *scratch, hm_matrix *matrix, const hm_expectation *expected, hm_matrix *part,
                             hm_error *error) {
    const hm_range steps = {matrix->steps, hm_pipeline_length(expected->pipeline) - matrix->steps};
    const hm_range share = hm_cluster_share(&matrix->sharers, matrix->rows);
    hm_intake intake = hm_intake_new(scratch, expected, steps, matrix->encoding.columns, true);
    part->rows = share.count;
    HM_TRY(agree(matrix, in_file(matrix, finish_share(scratch, matrix, &intake, share, part, error), error), error));
    hm_pool_free(&matrix->values);
    const hm_encoding encoding = widest_encoding(&matrix->sharers, intake.encoding);
    return agree(matrix, in_file(matrix, hm_matrix_recode(part, encoding, part->rows, error), error), error);
}

hm_status hm_matrix_finish(hm_matrix *matrix, const hm_expectation *expected, hm_error *error) {
    if (!expected->pipeline || matrix->steps == hm_pipeline_length(expected->pipeline)) return HM_OK;
    if (matrix->disk) return survey_disk(matrix, expected, error);
    hm_arena scratch = {0};
    hm_matrix part = {0};
    const hm_status status = finish_part(&scratch, matrix, expected, &part, error);
    hm_arena_free(&scratch);
    if (status != HM_OK) {
        hm_matrix_free(&part);
        return status;
    }
    matrix->steps = hm_pipeline_length(expected->pipeline);
    matrix->encoding = part.encoding;
    matrix->domain = expected->domain;
    matrix->values = part.values;
    matrix->is_sparse = false;
    note_draws(matrix, expected->pipeline);
    return hm_pool_join(&matrix->sharers, &matrix->values, error);
}
