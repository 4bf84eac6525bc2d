#include "data/streaming/transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PAGE = 4096 }; /* O_DIRECT wants the buffer, the offset and the size aligned */

hm_transfer hm_transfer_new(hm_arena *arena, hm_read_queue *queue, int64_t most_bytes) {
    char *room = HM_NEW(arena, char, most_bytes + INT64_C(3) * PAGE);
    return (hm_transfer){.queue = queue, .buffer = room ? room + (-(uintptr_t)room & (PAGE - 1)) : NULL};
}

static hm_status cannot_read(const hm_part *part, int reason, hm_error *error) {
    return hm_fail(error, HM_FAILED, "%s: cannot read: %s", part->path, strerror(reason));
}

static hm_status changed(const hm_part *part, hm_error *error) {
    return hm_fail(error, HM_FAILED, "%s: it changed while it was being read", part->path);
}

/* Reads end in any order, so this may settle others on the way. */
static void wait_for(hm_transfer *transfer) {
    while (transfer->is_pending) {
        struct io_event events[HM_MOST_TRANSFERS] = {0};
        const long count =
            syscall(SYS_io_getevents, transfer->queue->context, 1L, (long)HM_MOST_TRANSFERS, events, NULL);
        if (count < 0 && errno != EINTR) transfer->is_pending = false;
        for (long i = 0; i < count; i++) {
            hm_transfer *ended = (hm_transfer *)(uintptr_t)events[i].data; // NOLINT(performance-no-int-to-ptr)
            ended->arrived = hm_max(0, events[i].res);
            ended->is_pending = false;
        }
    }
}

void hm_read_queue_close(hm_read_queue *queue) {
    if (queue->context) syscall(SYS_io_destroy, queue->context);
    *queue = (hm_read_queue){0};
}

void hm_transfer_close(hm_transfer *transfer) {
    wait_for(transfer);
    if (transfer->part) close(transfer->file);
    transfer->part = NULL;
}

static void use_cache(hm_transfer *transfer) {
    if (transfer->is_cached) return;
    fcntl(transfer->file, F_SETFL, 0);
    posix_fadvise(transfer->file, 0, 0, POSIX_FADV_RANDOM);
    transfer->is_cached = true;
}

hm_status hm_transfer_open(hm_transfer *transfer, const hm_part *part, hm_error *error) {
    wait_for(transfer);
    if (transfer->part == part) return HM_OK;
    hm_transfer_close(transfer);
    transfer->file = open(part->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe in its place must not block */
    if (transfer->file < 0) return cannot_read(part, errno, error);
    transfer->part = part;
    transfer->is_cached = false;
    if (fcntl(transfer->file, F_SETFL, O_DIRECT) != 0) use_cache(transfer);
    return hm_transfer_check_unchanged(transfer, error);
}

hm_status hm_transfer_check_unchanged(const hm_transfer *transfer, hm_error *error) {
    const struct stat *was = &transfer->part->state;
    struct stat is;
    if (fstat(transfer->file, &is) != 0) return cannot_read(transfer->part, errno, error);
    const bool same = is.st_size == was->st_size && is.st_mtim.tv_sec == was->st_mtim.tv_sec &&
                      is.st_mtim.tv_nsec == was->st_mtim.tv_nsec;
    return same ? HM_OK : changed(transfer->part, error);
}

/* POSIX's aio_read starts a thread for one read in ten, and Linux's own calls have no wrappers. */
void hm_transfer_begin(hm_transfer *transfer, hm_range bytes) {
    const int64_t start = bytes.first / PAGE * PAGE, end = hm_divide_up(bytes.first + bytes.count, PAGE) * PAGE;
    hm_read_queue *queue = transfer->queue;
    transfer->bytes = bytes;
    transfer->pages = (hm_range){start, end - start};
    transfer->arrived = 0;
    if (!transfer->is_cached && !queue->context && !queue->is_refused)
        queue->is_refused = syscall(SYS_io_setup, HM_MOST_TRANSFERS, &queue->context) != 0;
    struct iocb request = {.aio_data = (uintptr_t)transfer,
                           .aio_lio_opcode = IOCB_CMD_PREAD,
                           .aio_fildes = (uint32_t)transfer->file,
                           .aio_buf = (uintptr_t)transfer->buffer,
                           .aio_nbytes = (uint64_t)transfer->pages.count,
                           .aio_offset = start};
    transfer->is_pending = !transfer->is_cached && !queue->is_refused &&
                           syscall(SYS_io_submit, queue->context, 1L, (struct iocb *[]){&request}) == 1;
    if (transfer->is_pending) return;
    use_cache(transfer);
    posix_fadvise(transfer->file, start, transfer->pages.count, POSIX_FADV_WILLNEED);
}

/* Whatever did not arrive is read in the plain way, which also finds the reason. */
hm_status hm_transfer_finish(hm_transfer *transfer, const char **bytes, hm_error *error) {
    const int64_t start = transfer->pages.first, wanted = transfer->bytes.first + transfer->bytes.count - start;
    wait_for(transfer);
    for (int64_t got = transfer->arrived, more = 0; got < wanted; got += more) {
        use_cache(transfer);
        more = TEMP_FAILURE_RETRY(pread(transfer->file, transfer->buffer + got, (size_t)(wanted - got), start + got));
        if (more <= 0) return more ? cannot_read(transfer->part, errno, error) : changed(transfer->part, error);
    }
    if (transfer->is_cached) posix_fadvise(transfer->file, start, transfer->pages.count, POSIX_FADV_DONTNEED);
    *bytes = transfer->buffer + (transfer->bytes.first - start);
    return hm_transfer_check_unchanged(transfer, error);
}

void hm_transfer_evict(const hm_transfer *transfer) {
    if (transfer->part) posix_fadvise(transfer->file, 0, 0, POSIX_FADV_DONTNEED);
}
