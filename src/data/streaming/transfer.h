/* A read from a file that goes on while its caller computes. It bypasses the page cache, which takes a third of the
 * processor time and leaves others' pages alone; where the file system cannot, what was read is evicted. */
#pragma once
#include <linux/aio_abi.h>

#include "base/arena.h"
#include "data/readers/placement.h"

/* The kernel's queue, which the transfers of one thread share. Starts as {0}. Without one, they use the cache. */
typedef struct {
    aio_context_t context;
    bool is_refused;
} hm_read_queue;

enum { HM_MOST_TRANSFERS = 8 }; /* on a queue */

/* Once its transfers are closed. */
void hm_read_queue_close(hm_read_queue *queue);

/* Must not move while a read is pending. */
typedef struct {
    hm_read_queue *queue;
    const hm_part *part; /* whose file is open, or NULL */
    int file;
    bool is_cached, is_pending;
    char *buffer;
    hm_range bytes, pages; /* in the file: those that are wanted, and the whole pages round them */
    int64_t arrived;
} hm_transfer;

hm_transfer hm_transfer_new(hm_arena *arena, hm_read_queue *queue, int64_t most_bytes);
/* Goes to a part's file. A read that was pending is dropped. */
HM_MUST_CHECK hm_status hm_transfer_open(hm_transfer *transfer, const hm_part *part, hm_error *error);
void hm_transfer_begin(hm_transfer *transfer, hm_range bytes);
/* The bytes last until the next read begins. */
HM_MUST_CHECK hm_status hm_transfer_finish(hm_transfer *transfer, const char **bytes, hm_error *error);
/* Fails if the open file is not as it was when its rows were placed. Finishing a read includes this. */
HM_MUST_CHECK hm_status hm_transfer_check_unchanged(const hm_transfer *transfer, hm_error *error);
/* Drops the whole open file from the page cache. */
void hm_transfer_evict(const hm_transfer *transfer);
/* It may be opened again. */
void hm_transfer_close(hm_transfer *transfer);
