#include "data/streaming/disk.h"

#include <math.h>

enum { SAMPLED_ROWS = 16 };

hm_disk *hm_disk_new(hm_arena *arena, const hm_cluster *cluster, const hm_placement *placement) {
    hm_disk *disk = HM_NEW(arena, hm_disk, 1);
    if (disk)
        *disk = (hm_disk){cluster, placement, .cursor.seeker = hm_seeker_new(arena, placement),
                          .background.seeker = hm_seeker_new(arena, placement)};
    return disk;
}

hm_status hm_disk_sample(const hm_disk *disk, uint64_t *hash, hm_error *error) {
    const hm_placement *placement = disk->placement;
    hm_arena scratch = {0};
    hm_seeker *seeker = disk->cursor.seeker;
    float *row = HM_NEW(&scratch, float, placement->columns);
    int64_t rows[SAMPLED_ROWS];
    for (int i = 0; i < SAMPLED_ROWS; i++) rows[i] = i * (placement->rows - 1) / (SAMPLED_ROWS - 1);
    hm_fingerprint print = {0};
    hm_status status = hm_arena_check(&scratch, error);
    hm_seeker_plan(seeker, rows, (hm_range){0, SAMPLED_ROWS});
    for (int i = 0; status == HM_OK && i < SAMPLED_ROWS; i++) {
        status = hm_seeker_next(seeker, row, 1, error);
        hm_fingerprint_rows(&print, row, (hm_range){rows[i], 1}, placement->columns);
    }
    hm_arena_free(&scratch);
    *hash = print.hash;
    return status;
}

static void count_gaps(const float *values, int64_t rows, int64_t columns, int32_t *gaps) {
    for (int64_t r = 0; r < rows; r++) {
        int32_t count = 0;
        for (int64_t i = 0; i < columns; i++) count += isnan(values[r * columns + i]) != 0;
        gaps[r] = count;
    }
}

static hm_status survey_share(hm_cursor *cursor, hm_range share, int32_t *gaps, hm_error *error) {
    hm_intake *intake = &cursor->intake;
    hm_slab slab = cursor->slab;
    hm_seeker_plan(cursor->seeker, NULL, share);
    for (int64_t done = 0; done < share.count; done += slab.rows.count) {
        const float *values = NULL;
        slab.rows = (hm_range){share.first + done, hm_min(intake->most_rows, share.count - done)};
        HM_TRY(hm_seeker_next(cursor->seeker, slab.values, slab.rows.count, error));
        if (hm_intake_rows(intake, &slab, &values, error) != HM_OK) {
            hm_error_prefix(error, "%s", cursor->matrix->path);
            return error->status;
        }
        if (intake->encoding.has_gaps)
            count_gaps(values, slab.rows.count * intake->patches, intake->encoding.columns,
                       gaps + done * intake->patches);
    }
    return HM_OK;
}

typedef struct {
    hm_fingerprint print;
    hm_encoding encoding;
} finding;

static hm_status survey(hm_arena *scratch, hm_matrix *matrix, const hm_expectation *expected, hm_fingerprint *print,
                        hm_error *error) {
    hm_disk *disk = matrix->disk;
    const hm_cluster *cluster = disk->cluster;
    const hm_range share = hm_cluster_share(cluster, matrix->file_rows);
    int32_t *own_gaps = HM_NEW(scratch, int32_t, (share.count * matrix->patches));
    finding *findings = HM_NEW(scratch, finding, cluster->size);
    matrix->encoding = (hm_encoding){0};
    hm_status status = hm_arena_check(scratch, error);
    if (status == HM_OK) status = hm_cursor_prepare(&disk->cursor, matrix, expected, true, error);
    if (status == HM_OK) status = survey_share(&disk->cursor, share, own_gaps, error);
    if (status != HM_OK && matrix->source.place) hm_error_prefix(error, "%s", matrix->source.place);
    HM_TRY(hm_cluster_agree(cluster, status, error));

    hm_intake *intake = &disk->cursor.intake;
    hm_cluster_join(cluster, &(finding){intake->print, intake->encoding}, findings, cluster->size, sizeof *findings);
    *print = (hm_fingerprint){0};
    for (int rank = 0; rank < cluster->size; rank++) {
        *print = hm_fingerprint_sum(*print, findings[rank].print);
        intake->encoding = hm_wider_encoding(intake->encoding, findings[rank].encoding);
    }
    matrix->encoding = intake->encoding;
    matrix->domain = intake->domain;

    hm_arena_free(&disk->arena);
    disk->gaps = matrix->encoding.has_gaps ? HM_NEW(&disk->arena, int32_t, matrix->rows) : NULL;
    status = hm_cursor_prepare(&disk->background, matrix, expected, false, error);
    HM_TRY(hm_cluster_agree(cluster, status == HM_OK ? hm_arena_check(&disk->arena, error) : status, error));
    if (disk->gaps)
        hm_cluster_join(cluster, own_gaps, disk->gaps, matrix->file_rows, (size_t)matrix->patches * sizeof *own_gaps);
    return HM_OK;
}

hm_status hm_disk_survey(hm_matrix *matrix, const hm_expectation *expected, hm_fingerprint *print, hm_error *error) {
    hm_arena scratch = {0};
    const hm_status status = survey(&scratch, matrix, expected, print, error);
    hm_arena_free(&scratch);
    return status;
}

double hm_disk_waste(const hm_disk *disk, int64_t block_rows) {
    const hm_placement *placement = disk->placement;
    double rows_read = 0;
    for (const hm_part *part = placement->parts; part < placement->parts + placement->count; part++)
        rows_read += (double)part->rows.count * (double)(block_rows + part->chunk_rows - 1) / (double)block_rows;
    return rows_read / (double)placement->rows;
}

size_t hm_disk_bytes(const hm_disk *disk) {
    return disk->cursor.arena.bytes + disk->background.arena.bytes + disk->arena.bytes;
}

void hm_disk_close(hm_disk *disk) {
    hm_cursor_close(&disk->cursor);
    hm_cursor_close(&disk->background);
    hm_arena_free(&disk->arena);
}
