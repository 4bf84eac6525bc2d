#include "data/streaming/transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { PAGE = 4096 }; /* O_DIRECT wants the buffer, the offset and the size aligned */

hm_transfer hm_transfer_new(hm_arena *arena, int64_t most_bytes) {
    char *room = HM_NEW(arena, char, most_bytes + INT64_C(3) * PAGE);
    return (hm_transfer){.buffer = room ? room + (-(uintptr_t)room & (PAGE - 1)) : NULL};
}

static hm_status cannot_read(const hm_part *part, int reason, hm_error *error) {
    return hm_fail(error, HM_FAILED, "%s: cannot read: %s", part->path, strerror(reason));
}

static hm_status changed(const hm_part *part, hm_error *error) {
    return hm_fail(error, HM_FAILED, "%s: it changed while it was being read", part->path);
}

/* The bytes that arrived. */
static int64_t wait_for(hm_transfer *transfer) {
    if (!transfer->is_pending) return 0;
    const struct aiocb *request = &transfer->request;
    while (aio_error(request) == EINPROGRESS) aio_suspend(&request, 1, NULL);
    transfer->is_pending = false;
    return hm_max(0, aio_return(&transfer->request));
}

void hm_transfer_close(hm_transfer *transfer) {
    wait_for(transfer);
    if (transfer->part) close(transfer->file);
    transfer->part = NULL;
}

static void use_cache(hm_transfer *transfer) {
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

hm_status hm_transfer_begin(hm_transfer *transfer, hm_range bytes, hm_error *error) {
    const int64_t start = bytes.first / PAGE * PAGE, end = hm_divide_up(bytes.first + bytes.count, PAGE) * PAGE;
    transfer->bytes = bytes;
    transfer->request = (struct aiocb){.aio_fildes = transfer->file,
                                       .aio_buf = transfer->buffer,
                                       .aio_offset = start,
                                       .aio_nbytes = (size_t)(end - start),
                                       .aio_sigevent.sigev_notify = SIGEV_NONE};
    transfer->is_pending = aio_read(&transfer->request) == 0;
    return transfer->is_pending ? HM_OK : cannot_read(transfer->part, errno, error);
}

/* Whatever did not arrive is read in the plain way, which also finds the reason. */
hm_status hm_transfer_finish(hm_transfer *transfer, const char **bytes, hm_error *error) {
    const int64_t start = transfer->request.aio_offset, wanted = transfer->bytes.first + transfer->bytes.count - start;
    for (int64_t got = wait_for(transfer), more = 0; got < wanted; got += more) {
        use_cache(transfer);
        more = TEMP_FAILURE_RETRY(pread(transfer->file, transfer->buffer + got, (size_t)(wanted - got), start + got));
        if (more <= 0) return more ? cannot_read(transfer->part, errno, error) : changed(transfer->part, error);
    }
    if (transfer->is_cached)
        posix_fadvise(transfer->file, start, (off_t)transfer->request.aio_nbytes, POSIX_FADV_DONTNEED);
    *bytes = transfer->buffer + (transfer->bytes.first - start);
    return hm_transfer_check_unchanged(transfer, error);
}

void hm_transfer_evict(const hm_transfer *transfer) {
    if (transfer->part) posix_fadvise(transfer->file, 0, 0, POSIX_FADV_DONTNEED);
}
