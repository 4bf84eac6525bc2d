#include "data/readers/stream.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/arena.h"
#include "base/shape.h"
#include "store/input_file.h"

enum { BUFFER_BYTES = 32 << 10, LARGEST_READ = 1 << 30 };

static hm_status system_failure(const hm_stream *stream, hm_error *error) {
    return hm_fail(error, HM_FAILED, "%s: cannot read: %s", stream->path, strerror(errno));
}

static hm_status cut_off(const hm_stream *stream, hm_error *error) {
    return hm_fail(error, HM_BAD_INPUT, "%s: the file is cut off", stream->path);
}

static hm_status read_up_to(hm_stream *stream, void *bytes, size_t size, size_t *got, hm_error *error) {
    if (stream->member) return stream->member->read_up_to(stream->member->owner, bytes, size, got, error);
    *got = (size_t)hm_max(0, gzread(stream->file, bytes, (unsigned)size));
    int code = Z_OK;
    const char *reason = strrchr(gzerror(stream->file, &code), ':'); /* "PATH: REASON" */
    switch (code) {
    case Z_OK: return HM_OK;
    case Z_ERRNO: return hm_fail(error, HM_FAILED, "%s: cannot read%s", stream->path, reason ? reason : "");
    case Z_MEM_ERROR: return hm_out_of_memory(error);
    case Z_BUF_ERROR: return cut_off(stream, error);
    default: return hm_fail(error, HM_BAD_INPUT, "%s: the gzip data is damaged%s", stream->path, reason ? reason : "");
    }
}

hm_status hm_stream_open(hm_stream *stream, const char *path, hm_error *error) {
    stream->path = path;
    HM_TRY(hm_input_file_size(path, &stream->file_bytes, error));
    stream->file = gzopen(path, "rbe");
    if (!stream->file || gzbuffer(stream->file, BUFFER_BYTES) != 0) return system_failure(stream, error);
    HM_TRY(read_up_to(stream, stream->head, sizeof stream->head, &stream->head_size, error));
    if (stream->head_size == 0) return hm_fail(error, HM_BAD_INPUT, "%s: the file is empty once unpacked", path);
    stream->gzipped = !gzdirect(stream->file);
    return gzrewind(stream->file) == 0 ? HM_OK : system_failure(stream, error);
}

bool hm_stream_holds(const hm_stream *stream, size_t offset, const char *signature) {
    const size_t length = strlen(signature);
    return offset + length <= stream->head_size && memcmp(stream->head + offset, signature, length) == 0;
}

hm_status hm_stream_read_up_to(hm_stream *stream, void *bytes, size_t size, size_t *got, hm_error *error) {
    *got = 0;
    for (size_t more = 1; *got < size && more; *got += more) {
        const size_t part = size - *got < LARGEST_READ ? size - *got : LARGEST_READ;
        HM_TRY(read_up_to(stream, (char *)bytes + *got, part, &more, error));
    }
    return HM_OK;
}

hm_status hm_stream_read(hm_stream *stream, void *bytes, size_t size, hm_error *error) {
    size_t got = 0;
    HM_TRY(hm_stream_read_up_to(stream, bytes, size, &got, error));
    return got == size ? HM_OK : cut_off(stream, error);
}

hm_status hm_stream_expect(const hm_stream *stream, int64_t size, hm_error *error) {
    if (stream->gzipped) {
        if (size / HM_DEFLATE_BEST_RATIO <= stream->file_bytes) return HM_OK;
        return hm_fail(error, HM_BAD_INPUT,
                       "%s: the file is cut off or its header is wrong: %" PRId64 " bytes of gzip cannot hold %" PRId64
                       " bytes of values",
                       stream->path, stream->file_bytes, size);
    }
    const int64_t left = stream->member ? stream->member->left : stream->file_bytes - gztell(stream->file);
    if (left == size) return HM_OK;
    return hm_fail(error, HM_BAD_INPUT,
                   "%s: the file %s: its header claims %" PRId64 " bytes of values, and %" PRId64 " follow",
                   stream->path, left < size ? "is cut off" : "has trailing bytes", size, left);
}

hm_status hm_stream_end(hm_stream *stream, hm_error *error) {
    char extra = 0;
    size_t got = 0;
    gzclearerr(stream->file); /* once zlib has seen the file's end, it would not miss a checksum that is cut off */
    HM_TRY(read_up_to(stream, &extra, 1, &got, error));
    if (got == 0) return HM_OK;
    return hm_fail(error, HM_BAD_INPUT, "%s: the file has trailing bytes after the values that its header claims",
                   stream->path);
}

void hm_stream_close(hm_stream *stream) {
    if (stream->file) gzclose(stream->file);
    stream->file = NULL;
}
