/* The part of a matrix that stands in for its values, where they stay on disk. Each rank opens the file for itself.
 * Calls are local unless they say otherwise. */
#pragma once
#include "data/streaming/cursor.h"

typedef struct hm_disk {
    const hm_cluster *cluster;
    const hm_placement *placement; /* of the matrix's reader, which stays open */
    hm_cursor cursor, background;  /* for the main thread, and for one other */
    int32_t *gaps;                 /* how many values each row lacks; NULL if none does */
    hm_arena arena;                /* holds `gaps` alone */
} hm_disk;

/* Only allocates. Close it before the arena is freed. */
hm_disk *hm_disk_new(hm_arena *arena, const hm_cluster *cluster, const hm_placement *placement);
/* A hash of the file's size and a few of its rows, since no rank sees them all. */
HM_MUST_CHECK hm_status hm_disk_sample(const hm_disk *disk, uint64_t *hash, hm_error *error);
/* Collective. Checks every row through the matrix's steps, with each rank reading a share. Sets the matrix's encoding
 * and domain, and leaves the cursors ready. */
HM_MUST_CHECK hm_status hm_disk_survey(hm_matrix *matrix, const hm_expectation *expected, hm_fingerprint *print,
                                       hm_error *error);
/* How many rows are read for each that is wanted, in blocks of this many. */
double hm_disk_waste(const hm_disk *disk, int64_t block_rows);
/* Besides those in the arena that it was made in. */
size_t hm_disk_bytes(const hm_disk *disk);
void hm_disk_close(hm_disk *disk);
