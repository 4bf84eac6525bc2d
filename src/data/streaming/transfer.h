/* A read from a file that goes on while its caller computes. It bypasses the page cache, which takes a third of the
 * processor time and leaves others' pages alone; where the file system cannot, what was read is evicted. */
#pragma once
#include <aio.h>

#include "base/arena.h"
#include "data/readers/placement.h"

typedef struct {
    const hm_part *part; /* whose file is open, or NULL */
    int file;
    bool is_cached, is_pending;
    char *buffer;
    hm_range bytes;
    struct aiocb request;
} hm_transfer;

hm_transfer hm_transfer_new(hm_arena *arena, int64_t most_bytes);
/* Goes to a part's file. A read that was pending is dropped. */
HM_MUST_CHECK hm_status hm_transfer_open(hm_transfer *transfer, const hm_part *part, hm_error *error);
HM_MUST_CHECK hm_status hm_transfer_begin(hm_transfer *transfer, hm_range bytes, hm_error *error);
/* The bytes last until the next read begins. */
HM_MUST_CHECK hm_status hm_transfer_finish(hm_transfer *transfer, const char **bytes, hm_error *error);
/* Fails if the open file is not as it was when its rows were placed. Finishing a read includes this. */
HM_MUST_CHECK hm_status hm_transfer_check_unchanged(const hm_transfer *transfer, hm_error *error);
/* Drops the whole open file from the page cache. */
void hm_transfer_evict(const hm_transfer *transfer);
/* It may be opened again. */
void hm_transfer_close(hm_transfer *transfer);
